"""The paper's study, with simulated raters who return, time out and answer carelessly."""

import re
from collections import Counter
from decimal import Decimal

import numpy as np
import pytest
import tomlkit

from normstudy.server.db.models import Assignment, Rater, State
from normstudy.server.management.status.summary import read_study_status
from normstudy.server.simulation.raters import generate_truth, simulate_raters
from normstudy.study.responses.slider import Slider
from normstudy.study.schema import Pair
from tests.support.lab import SLOT_COST
from tests.support.public_data import GRAND, needs_public_data
from tests.support.size import FULL

pytestmark = needs_public_data
NOISE_PAIR = Pair("cities", "temperature")
PAIR_COUNT = 56 if FULL else 15


def simulate_participation(lab, rater, simulated, rng):
    if not rater.start():
        return lab.fake.return_submission(rater.submission)
    draw, items = rng.random(), sorted(rater.items)  # the display order is not seeded
    if draw < 0.10:
        return lab.fake.return_submission(rater.submission)
    if rater.pair == NOISE_PAIR:
        rater.save(dict(zip(items, rng.integers(101, size=len(items)).tolist(), strict=True)))
    else:
        rater.save(
            simulated.rate(rater.pair, Slider(), {item: [item] for item in items}),
            milliseconds=simulated.milliseconds,
        )
    if draw < 0.15:
        lab.fake.expire_submission(rater.submission)
        return rater.finish() if draw < 0.12 else None  # some finish after the timeout
    rater.finish()
    return lab.submit(rater)


def run_study(lab, budget):
    """Return the finishers who are listed as owed, and the output of the last `pay`."""
    rng = np.random.default_rng(5)
    lab.restart(("100.00", budget))
    study = lab.context.study
    truth = generate_truth(study, rng)
    simulated_raters = simulate_raters(3000, noisy=0.2, careless=0.08, truth=truth, rng=rng)
    lab.fake.set_random_faults(0.08, seed=5)
    lab.launch()
    for number, simulated in enumerate(simulated_raters, start=1):
        if number % 500 == 0:
            lab.run_background_jobs()
            lab.pay()
        if (rater := lab.recruit_participant()) is None:
            lab.run_background_jobs()
            if (rater := lab.recruit_participant()) is None:
                break
        simulate_participation(lab, rater, simulated, rng)
    output = lab.pay()

    names = dict(lab.query(Rater.pseudonym, Rater.recruiter_id))
    assignments = lab.query(Assignment.rater, Assignment.state)
    owed = re.findall(r"^  (\w+)  TIMED-OUT", output, re.MULTILINE)
    finishers = Counter(names[rater] for rater, state in assignments if state == State.FINISHED)
    assert Counter(name for name, _ in lab.list_payments()) + Counter(owed) == finishers
    assert lab.fake.spent + len(owed) * SLOT_COST <= Decimal(budget)
    return owed, output


@pytest.fixture
def lab(open_lab):
    study = tomlkit.parse((GRAND / "study.toml").read_text())
    for name in set() if FULL else set(study["categories"]) - {"cities", "myth", "weather"}:
        del study["categories"][name]
    with open_lab("prolific", study=tomlkit.dumps(study)) as lab:
        yield lab


def test_every_quota_is_met_and_every_finisher_is_paid_once_or_owed(lab):
    owed, output = run_study(lab, "3500.00")

    pairs = {row.pair: row for row in read_study_status(lab.context).pairs}
    noise = pairs.pop(NOISE_PAIR)
    assert noise.usable_count + noise.excluded_count == 25
    assert (len(pairs), min(row.usable_count for row in pairs.values())) == (PAIR_COUNT - 1, 25)
    assert sum(row.usable_count - 25 for row in pairs.values()) <= PAIR_COUNT / 4  # 1% of the study
    assert owed
    assert "short" not in output


def test_insufficient_budget_stops_recruiting_and_reports_shortfall(lab):
    owed, output = run_study(lab, "501.00")
    assert lab.fake.spent + len(owed) * SLOT_COST == 500
    shortfall = PAIR_COUNT * 25 - 250
    assert f"stops {shortfall:,} slots short, which would cost {2 * shortfall:,}.00 USD" in output
