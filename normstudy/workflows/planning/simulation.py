"""Run simulated raters against an in-process server, which stores them apart from real ones."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import httpx
import numpy as np
lazy import pandas as pd

from normstudy import defaults
from normstudy.errors import NormstudyError
from normstudy.server.app import create_app
from normstudy.server.context.quotas import delete_simulation
from normstudy.server.context.study_context import StudyContext, prepare_database
from normstudy.server.db.storage import open_database, resolve_database_url
from normstudy.server.simulation import raters as simulation
from normstudy.server.simulation.demographics import simulate_replies
from normstudy.server.simulation.journey import Outcome, run_direct_journey, run_http_journey
from normstudy.server.simulation.raters import SimulatedRater, Truth
from normstudy.study.schema import Pair, load_study
from normstudy.study.tasks import build_tasks
lazy from normstudy.workflows.planning.simulated_quotas import PairOutcome, SimulatedQuotas

MIN_HTTP_RATERS = 100  # they test the routes and pages, which take most of a rater's time
_BASE_URL = "http://localhost"

type PairOutcomes = dict[Pair, PairOutcome]  # unlike a field's annotation, it is evaluated lazily


@dataclass(frozen=True)
class PilotResult:
    """The number of simulated raters with each outcome, and where each pair stopped."""

    finished: int = 0
    unfinished: int = 0
    rejected: int = 0  # no slot was open
    pairs: PairOutcomes = field(default_factory=dict)  # if the stopping rule applied


def simulate(
    study_path: str | PathLike[str],
    raters: int | None = None,
    *,
    noisy: float = defaults.NOISY_PROPORTION,
    careless: float = defaults.CARELESS_PROPORTION,
    icc: float | None = None,
    truth: Truth | None = None,
    replay: pd.DataFrame | None = None,
    database: str | None = None,
    seed: int = defaults.SEED,
    progress: Callable[[Sequence[SimulatedRater]], Iterable[SimulatedRater]] = iter,
) -> PilotResult:
    """Replace the study's simulated raters with new ones. Real raters are not affected.

    Parameters
    ----------
    study_path
        The study file.
    raters
        The total number of raters. The default is one for each slot, or all those in `replay`.
    noisy
        The proportion of raters whose ratings have extra noise.
    careless
        The proportion of raters who answer at random or straight-line.
    icc
        The mean correlation between two raters who are not careless. With it, slots open as the
        study's stopping rule decides. Without it, raters agree closely and fill every slot.
    truth
        Each item's true value from 0 to 1, as `{(category, feature): {item: value}}`. The default
        is random.
    replay
        A ratings table to submit instead. `noisy`, `careless` and `truth` are then ignored.
    database
        The URL of the study's database. The default is the SQLite file beside `study_path`.
    seed
        The seed of the random number generator.
    progress
        Wraps the sequence of raters to report progress, as `rich.progress.track` does.

    Returns
    -------
    PilotResult
        The number of raters who finished, did not finish, or got no slot.

    Raises
    ------
    NormstudyError
        If `noisy` and `careless` sum to more than 1, `icc` is out of range or is given with
        `replay`, or `replay` does not match the study.
    """
    study_path = Path(study_path)
    study, rng = load_study(study_path), np.random.default_rng(seed)
    rule = None if icc is None else study.stopping_rule
    task_count = len(build_tasks(study))
    if replay is None:
        max_task_slots = study.raters + (rule.replacements if rule else 0)
        count = raters or task_count * max_task_slots
        truth = truth or simulation.generate_truth(study, rng)
        gains = None
        if icc is not None:
            gains = simulation.calibrate_gains(study, truth, icc, noisy=noisy, careless=careless)
        generated = simulation.simulate_raters(
            count, noisy=noisy, careless=careless, truth=truth, rng=rng, gains=gains
        )
    elif icc is not None:
        raise NormstudyError(f"--icc {icc:g} cannot apply to the ratings of --replay. Give one.")
    else:
        generated = simulation.replay_raters(study, replay)
    queue, outcomes = list(generated)[:raters], Counter[Outcome]()
    (reply_rng,) = rng.spawn(1)  # so that a question does not change a seed's ratings
    with open_database(resolve_database_url(study_path, database), create=True) as db:
        with db.begin_exclusive() as connection:
            delete_simulation(connection)
        prepare_database(study, db, simulated=True)
        db.disable_commit_sync()  # a simulation can be run again
        context = StudyContext(study_path, study, db, simulated=True)
        quotas = SimulatedQuotas(context, rule) if rule else None
        admitted = quotas.admit_raters(progress(queue)) if quotas else progress(queue)
        transport = httpx.WSGITransport(app=create_app(context))
        with httpx.Client(transport=transport, base_url=_BASE_URL, trust_env=False) as http:
            # Sequentially, so that a seed always gives each rater the same task.
            for index, rater in enumerate(admitted):
                replies = simulate_replies(study.questions, reply_rng)
                if index < max(MIN_HTTP_RATERS, task_count):
                    outcomes[run_http_journey(context, http, rater, replies)] += 1
                else:
                    outcomes[run_direct_journey(context, rater, replies)] += 1
    return PilotResult(
        finished=outcomes[Outcome.FINISHED],
        unfinished=outcomes[Outcome.UNFINISHED],
        rejected=outcomes[Outcome.REJECTED],
        pairs=quotas.outcomes if quotas else {},
    )
