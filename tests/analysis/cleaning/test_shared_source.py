from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulated import clean_grid, run_rule, to_matrix
from benchmarks.simulated_designs import build_disjoint_mask, copy_source
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.report.summary import build_findings
from normstudy.analysis.stopping.rule import estimate_reliability, forecast_raters
from normstudy.study.schema import Pair, StoppingRule
from tests.analysis.cleaning.raters import find_excluded, find_flagged, simulate_random_raters
from tests.analysis.tables import simulate_grid, to_long_table


def replace_with_copies(grid, copy_count, relative_noise=0.15):
    """Make the first raters copies of one source, which is as accurate as a rater."""
    copies = copy_source(grid[:, 0], copy_count, relative_noise, np.random.default_rng(7))
    return np.hstack([copies, grid[:, copy_count:]])


@pytest.mark.parametrize("copy_count", [2, 5, 10])
@pytest.mark.parametrize("noise", [0.6, 2.6])
def test_copies_are_excluded_and_change_nothing_else(copy_count, noise):
    grid = replace_with_copies(simulate_grid(50, 25, noise=noise), copy_count)
    mixed, honest = analyze(to_long_table(grid)), analyze(to_long_table(grid[:, copy_count:]))
    assert find_excluded(mixed, "shared_source") == list(range(copy_count))
    np.testing.assert_allclose(mixed.norms["z_mean"], honest.norms["z_mean"])
    assert mixed.pairs["reliability"][0] == pytest.approx(honest.pairs["reliability"][0])


def test_copies_give_noise_no_signal():
    grid = replace_with_copies(simulate_random_raters(50, 25), 5, relative_noise=0)
    assert analyze(to_long_table(grid)).pairs["dropped"][0]


def test_a_loose_group_is_flagged_and_does_not_define_the_consensus():
    grid = replace_with_copies(simulate_grid(80, 25, noise=2.6), 10, relative_noise=0.55)
    analysis = analyze(to_long_table(grid))
    assert find_flagged(analysis, "similar_minority") == list(range(10))
    assert find_excluded(analysis) == []
    assert "may share a source" in " ".join(build_findings(analysis)[0].details)


def test_raters_who_all_agree_closely_are_the_consensus():
    grid = np.hstack([simulate_grid(50, 20, noise=0.14), simulate_random_raters(50, 5)])
    analysis = analyze(to_long_table(grid))
    assert find_excluded(analysis) == find_excluded(analysis, "low_agreement")
    assert min(find_excluded(analysis)) == 20
    assert analysis.pairs["reason"][0] == ""


def test_a_more_precise_minority_is_kept():
    grid = np.hstack([simulate_grid(100, 8, noise=0.2), simulate_grid(100, 17, noise=0.55, seed=1)])
    assert find_excluded(analyze(to_long_table(grid))) == []


def test_a_narrow_majority_is_flagged_and_does_not_stop_a_study():
    result = clean_grid(
        replace_with_copies(simulate_grid(50, 6, noise=2), 4), np.random.default_rng(0)
    )
    assert result.raters["flag_code"][:4].eq("similar_majority").all()
    estimate = replace(estimate_reliability(result, Pair("c", "f")), reliability=0.99)
    assert forecast_raters(estimate, 0.9) is None


def test_copies_do_not_stop_a_study_early():
    grid = replace_with_copies(simulate_grid(50, 25, noise=2.6), 10)
    rule, rng = StoppingRule(0.9, 6, 25, 10), np.random.default_rng(0)
    stops = [run_rule(to_matrix(grid), rule, rng) for _ in range(10)]
    # In about one order in 100, the copies arrive first and are a clear majority.
    detectable = [stop for stop in stops if stop.used[:10].sum() < 0.8 * stop.used.sum()]
    assert len(detectable) >= 8
    assert max(stop.reliability for stop in detectable) < 0.8


@pytest.mark.parametrize("list_count", [3, 60])
def test_copies_are_detected_within_a_list_despite_calibrators(list_count):
    rng = np.random.default_rng(0)
    mask = build_disjoint_mask(list_count, 30, 10, calibrator_count=10)
    truth = np.append(rng.normal(size=30 * list_count), np.linspace(-3, 3, 10))
    grid = replace_with_copies(truth[:, None] + rng.normal(size=mask.shape), 3, 0.1)
    exclusions = clean_grid(np.where(mask, grid, np.nan), rng).screening.exclusions
    assert {name for name, r in exclusions.items() if r.code == "shared_source"} == {0, 1, 2}


def test_copies_are_detected_among_more_raters_than_one_batch():
    grid = replace_with_copies(simulate_grid(40, 1200, noise=1), 100)
    exclusions = clean_grid(grid, np.random.default_rng(0)).screening.exclusions
    assert {name for name, r in exclusions.items() if r.code == "shared_source"} == set(range(100))
