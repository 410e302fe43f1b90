from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from benchmarks import planning
from benchmarks.planning import PAIR, build_study, simulate_ratings
from benchmarks.real_data import HOLDOUT, load_grand_pairs
from normstudy.analysis.stopping.assumptions import estimate_assumptions
from normstudy.analysis.stopping.plan import SampleSize, plan_study
from normstudy.study.schema import load_study
from tests.support.public_data import needs_public_data
from tests.support.studies import edit_study

ITEMS = [f"word{index}" for index in range(40)]


def simulate_pilot(rater_count, icc=0.3, unknown_rates=0.0):
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.normal(size=len(ITEMS)), ITEMS)
    rates = pd.Series(unknown_rates, ITEMS)
    return simulate_ratings(build_study(ITEMS), truth, icc, rater_count, rates, rng)


@pytest.mark.parametrize(
    ("target", "expected"),
    [({"reliability": 0.9}, 21), ({"reliability": 0.8}, 10), ({"standard_error": 0.2}, 18)],
)
def test_single_list_agrees_with_textbook_formulas(target, expected):
    """Spearman-Brown: t / (1 - t) * .7 / .3. Standard error: .7 / .2 ** 2."""
    assert plan_study(build_study(ITEMS), 0.3, **target).raters == expected


def test_cost_includes_replacements_and_fees(study_path):
    edit_study(study_path, append='[recruit]\nservice = "prolific"\nreward = 1.50\n')
    plan = plan_study(load_study(study_path), 0.3, reliability=0.8, exclusion_rate=0.2)
    assert (plan.raters, plan.size) == (10, SampleSize(13, Decimal(26)))


@pytest.mark.parametrize("design", planning.DESIGNS)
def test_planned_raters_reach_target_in_simulation(design):
    rng = np.random.default_rng(0)
    errors = [
        planning.run_simulated_trial(design, basis, 0.45, "reliability", 0.9, rng)["error"]
        for basis in ("icc", "pilot") * 2
    ]
    assert abs(np.mean(errors)) < 0.02


@needs_public_data
def test_planned_raters_reach_target_on_other_raters_of_paper(monkeypatch):
    monkeypatch.setattr(planning, "TARGETS", [("reliability", 0.9)])
    table = planning.run_subsamples(load_grand_pairs(HOLDOUT), np.random.default_rng(0), 1)
    assert table["verified"].item() > 10
    assert abs(table["error"].item()) < 0.02


def test_interval_widens_with_fewer_raters_and_with_unpiloted_items():
    def measure_width(rater_count, items):
        study = build_study(items)
        low, high = estimate_assumptions(simulate_pilot(rater_count), study)[PAIR].icc_interval
        return high - low

    more_items = [*ITEMS, *(f"other{index}" for index in range(400))]
    assert measure_width(5, ITEMS) > 2 * measure_width(40, ITEMS)
    assert measure_width(40, more_items) > 1.5 * measure_width(40, ITEMS)


def test_unknown_answers_count_with_or_without_their_rows():
    pilot = simulate_pilot(12, unknown_rates=[0.8] * 8 + [0.0] * 32)
    study = build_study(ITEMS)
    with_rows, without_rows = (estimate_assumptions(t, study) for t in (pilot, pilot.dropna()))
    assert np.mean(with_rows[PAIR].unknown_rates) == pytest.approx(0.16, abs=0.04)
    assert with_rows == without_rows
    assert plan_study(study, with_rows).raters > plan_study(study, with_rows, unknown_rate=0).raters
