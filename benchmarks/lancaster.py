"""Serve, analyze, export and clean a simulated study of the size of the Lancaster norms."""

import argparse
import sys
from itertools import repeat
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit
from sqlalchemy import delete, insert, select, update

from benchmarks.measure import create_temporary_directory, run_command, run_program, time_call
from normstudy.server.context.quotas import read_stored_tasks
from normstudy.server.context.study_context import prepare_database
from normstudy.server.db.models import (
    Assignment,
    Consent,
    PairStatus,
    Quota,
    Rater,
    State,
    StoredTask,
    get_utc_now,
)
from normstudy.server.db.storage import open_database, resolve_database_url
from normstudy.server.jobs.live_cleaning import clean_changed_pairs
from normstudy.server.simulation.client import SurveyClient
from normstudy.study.schema import load_study
from normstudy.workflows.planning.simulation import simulate
from tests.support.processes import start_server

RATER_COUNT = 20
MAX_RATING = 5
# The beta distribution of each feature's true values. All but the first are mostly near 0.
FEATURES = {
    "seeing": (2.5, 1.8),
    "hearing": (0.9, 2),
    "touching": (0.8, 2.5),
    "smelling": (0.3, 3),
    "tasting": (0.25, 3.5),
    "sensing": (0.8, 3),
}
SHARED_VALUES = [0.2, 1, 2.5, 4, 4.8]  # of the calibrators, and of the controls
OFFSET_SD, NOISE_SD = 0.35, 0.9
UNKNOWN_PROPORTION = 0.02  # of the words that a participant sees
CARELESS_PROPORTION = 0.03  # of the participants, who answer at random
PILOT_COUNT = 100

_INSERT_ANSWERS = """
    INSERT INTO answers (assignment_id, item, rating, position, milliseconds, revision, author,
    saved_at) VALUES (?, ?, ?, ?, ?, 1, ?, ?)"""


def write_study(directory, word_count, list_size, rng):
    """Write the study file, and return the true values as a table of words by features."""
    shared_count = 2 * len(SHARED_VALUES)
    words = [f"word{index}" for index in range(shared_count + word_count)]
    truth = pd.DataFrame(index=pd.Index(words, name="item"))
    for name, shape in FEATURES.items():
        shared = [*rng.permutation(SHARED_VALUES), *rng.permutation(SHARED_VALUES)]
        truth[name] = [*shared, *MAX_RATING * rng.beta(*shape, word_count)]
    truth[[]].to_csv(directory / "items.csv")
    category = {"features": list(FEATURES), "features_together": True, "items_file": "items.csv"}
    category |= {"list_size": list_size, "calibrators": words[: len(SHARED_VALUES)]}
    category["controls"] = truth.iloc[len(SHARED_VALUES) : shared_count].to_dict()
    study = {
        "title": "Simulated sensorimotor norms",
        "raters": RATER_COUNT,
        "layout": "single",
        "scale": {"kind": "likert", "minimum": 0, "maximum": MAX_RATING, "allow_unknown": True},
        "features": {name: {"low": "not at all", "high": "greatly"} for name in FEATURES},
        "categories": {"words": category},
    }
    (directory / "study.toml").write_text(tomlkit.dumps(study))
    return truth


def open_study_database(study_path):
    return open_database(resolve_database_url(study_path, None), create=True)


def fill_database(study_path, truth, rng):
    """Insert a simulated participant for each slot. Return the careless ones' pseudonyms."""
    careless, now = set(), get_utc_now()
    with open_study_database(study_path) as database:
        prepare_database(load_study(study_path), database, simulated=True)
        with database.begin_exclusive() as connection:
            connection.exec_driver_sql("PRAGMA cache_size = -1000000")
            consent = {"consent_digest": connection.scalar(select(Consent.digest))}
            add_rater = insert(Rater).values(simulated=True, consented_at=now, **consent)
            add_assignment = insert(Assignment).values(
                nth_task=1, swapped=False, state=State.FINISHED, started_at=now, finished_at=now
            )
            signals = dict.fromkeys(["webdriver", "untrusted_events", "copy_events"], 0)
            for task_id, task in read_stored_tasks(connection, StoredTask.simulated).items():
                keys, values = list(task.prompts), truth.loc[[item.id for item in task.items]]
                for _ in range(RATER_COUNT):
                    name, row_id = rng.bytes(6).hex(), int(rng.integers(2**62))
                    if rng.random() < CARELESS_PROPORTION:
                        careless.add(name)
                    rater = {"pseudonym": name, "recruiter_id": name, "owner": row_id}
                    assignment = {"id": row_id, "rater": name, "task_id": task_id, "code": name}
                    connection.execute(add_rater, rater)
                    connection.execute(add_assignment, assignment | signals | {"away_seconds": 0})
                    ratings = simulate_ratings(values.to_numpy(), name in careless, rng)
                    positions = map(task.get_positions(row_id).get, keys)
                    times = rng.lognormal(7.3, 0.5, len(keys)).astype(int).tolist()
                    columns = keys, ratings, positions, times, repeat(row_id), repeat(str(now))
                    connection.exec_driver_sql(_INSERT_ANSWERS, list(zip(repeat(row_id), *columns)))
            connection.execute(update(Quota).where(Quota.simulated).values(taken=RATER_COUNT))
    return careless


def simulate_ratings(values, is_careless, rng):
    """Rate the words-by-features `values`, in the order of `Task.prompts`. None is unknown."""
    errors = rng.normal(0, OFFSET_SD, values.shape[1]) + rng.normal(0, NOISE_SD, values.shape)
    ratings = (values + errors).clip(0, MAX_RATING).round().astype(int)
    if is_careless:
        ratings = rng.integers(MAX_RATING + 1, size=values.shape)
    is_unknown = rng.random((len(values), 1)) < UNKNOWN_PROPORTION
    return np.where(is_unknown, None, ratings).ravel().tolist()


def relabel_as_real(study_path):
    """Make the server count the simulated participants, which it otherwise ignores."""
    with open_study_database(study_path) as database, database.begin_exclusive() as connection:
        for model in (StoredTask, Quota, Rater):
            connection.execute(update(model).values(simulated=False))


def open_first_page(study_path):
    """Start `serve`, consent, and load the task's page. Return the seconds that this took."""

    def load_page(server):
        server.start()
        with server.create_client() as http:
            client = SurveyClient(http, "visitor")
            assert client.start()
            http.get(client.path).raise_for_status()

    server = start_server(study_path)
    try:
        return time_call(load_page, server)[0]
    finally:
        server.__exit__()


def clean_once(study_path):
    with open_study_database(study_path) as database:
        assert len(list(clean_changed_pairs(load_study(study_path), database))) == len(FEATURES)


def describe_recovery(directory, truth, careless):
    norms = pd.read_csv(directory / "norms.csv").pivot(index="item", columns="feature")
    raters = pd.read_csv(directory / "raters.csv")
    is_careless = raters["rater"].str.partition("-")[0].isin(careless)
    rates = raters.groupby([is_careless, "feature"])["excluded"].mean()
    r = norms["mean"].corrwith(truth)
    return (
        f"r of the means with the truth: {r.min():.3f} to {r.max():.3f}. Excluded from a feature: "
        f"{rates[False].min():.2%} to {rates[False].max():.2%} of honest raters, and "
        f"{rates[True].min():.0%} to {rates[True].max():.0%} of careless ones."
    )


def print_usage(label, usage):
    print(
        f"{label}: {usage.seconds:.1f} s ({usage.cpu_seconds:.1f} s CPU), {usage.megabytes:,.0f} MB"
    )


def measure_study(directory, word_count, list_size):
    rng, study_path = np.random.default_rng(word_count), directory / "study.toml"
    truth = write_study(directory, word_count, list_size, rng)
    print(f"{word_count:,} words in lists of {list_size}")
    with create_temporary_directory() as empty:
        write_study(empty, word_count, list_size, rng)
        print(f"First task page, new database: {open_first_page(empty / 'study.toml'):.1f} s")
        seconds, _ = time_call(simulate, empty / "study.toml", PILOT_COUNT)
        print(f"simulate, {PILOT_COUNT} participants: {seconds:.1f} s")
    careless = fill_database(study_path, truth, rng)
    for command in ("analyze --model none --out results", "export --out dataset"):
        usage = run_command(*command.split(), "study.toml", "--simulated", cwd=directory)
        print_usage(command.split()[0], usage)
    print(describe_recovery(directory / "results", truth, careless))
    relabel_as_real(study_path)
    usage = run_program(sys.executable, "-m", __spec__.name, "--clean", study_path)
    print_usage("One pass of live cleaning", usage)
    # The visitor takes a slot that the pass opened, while the server starts to clean again.
    with open_study_database(study_path) as database, database.begin_exclusive() as connection:
        connection.execute(delete(PairStatus))
    print(f"First task page, full database: {open_first_page(study_path):.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, nargs="+", default=[4_000, 40_000])
    parser.add_argument("--list-size", type=int, default=48)
    parser.add_argument("--clean", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.clean:
        clean_once(arguments.clean)
    else:
        for count in arguments.words:
            with create_temporary_directory() as temporary:
                measure_study(temporary, count, arguments.list_size)
