import numpy as np
import pytest

from benchmarks.simulated_designs import build_disjoint_mask
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.report.methods import format_methods
from normstudy.analysis.report.summary import build_findings
from tests.analysis.cleaning.raters import find_excluded, find_flagged, simulate_random_raters
from tests.analysis.tables import simulate_grid, to_long_table


def test_random_raters_are_excluded_even_as_a_third_of_a_pair():
    analysis = analyze(
        to_long_table(np.hstack([simulate_grid(50, 14), simulate_random_raters(50, 7)]))
    )
    assert find_excluded(analysis, "low_agreement") == list(range(14, 21))
    (pair,) = analysis.pairs.itertuples()
    assert pair.reliability_before < pair.reliability - 0.03
    assert pair.camps == ""
    assert "Before any rater was excluded" in " ".join(build_findings(analysis)[0].details)
    assert "weighted mean of the others" in format_methods(analysis)


def test_random_raters_are_excluded_in_overlapping_lists():
    grid = np.hstack([simulate_grid(160, 30), simulate_random_raters(160, 5)])
    grid[np.random.default_rng(2).random(grid.shape) < 0.6] = np.nan
    excluded = find_excluded(analyze(to_long_table(grid)))
    assert min(excluded) >= 30
    assert len(excluded) >= 4


def test_a_short_list_is_flagged_without_exclusions():
    analysis = analyze(
        to_long_table(np.hstack([simulate_grid(6, 12), simulate_random_raters(6, 1)]))
    )
    assert find_excluded(analysis) == []
    assert find_flagged(analysis, "too_few_items") == list(range(13))


def test_a_reversed_rater_is_flagged_and_excluded_only_by_control_items():
    grid = simulate_grid(30, 10)
    grid[:, 3] *= -1
    table = to_long_table(grid)
    assert find_flagged(analyze(table), "reversed") == [3]
    known = {f"item{number:05}": number for number in range(0, 30, 5)}
    checked = analyze(table.assign(control_value=table["item"].map(known)))
    assert find_excluded(checked, "control_items") == [3]


@pytest.mark.parametrize(("items", "raters"), [(12, 6), (50, 24)])
def test_half_reversed_pair_is_two_subgroups_without_exclusions(items, raters):
    grid = simulate_grid(items, raters, noise=0.3)
    grid[:, ::2] *= -1
    analysis = analyze(to_long_table(grid))
    assert f"two subgroups: {raters // 2} of {raters}" in analysis.pairs["reason"][0]
    assert "two subgroups" in " ".join(build_findings(analysis)[0].details)
    assert find_excluded(analysis) == []


def test_an_unrelated_minority_is_kept_and_random_raters_are_excluded():
    minority = simulate_grid(50, 5, seed=1)[np.random.default_rng(3).permutation(50)]
    analysis = analyze(
        to_long_table(np.hstack([simulate_grid(50, 15), minority, simulate_random_raters(50, 2)]))
    )
    assert find_excluded(analysis) == [20, 21]
    assert "share another view" in analysis.pairs["camps"][0]


def test_copies_of_one_random_rater_are_no_minority():
    grid = np.hstack([simulate_grid(50, 12), simulate_random_raters(50, 1).repeat(4, axis=1)])
    assert find_excluded(analyze(to_long_table(grid))) == [12, 13, 14, 15]


def test_speeding_excludes_only_a_rater_with_low_agreement():
    grid = simulate_grid(12, 10, noise=0.8)
    grid[:, 1] = np.arange(12) * 5 % 12
    table = to_long_table(grid)
    assert find_excluded(analyze(table)) == []
    timed = analyze(table.assign(milliseconds=np.where(table["rater"] < "r02", 300, 3000)))
    assert find_excluded(timed, "speeding") == [1]
    assert find_flagged(timed, "fast") == [0]


def test_reason_states_the_rule_with_its_numbers():
    grid = simulate_grid(97, 20, noise=0.4)
    grid[:, 0] = 0.25 * grid[:, 1] + np.random.default_rng(5).normal(size=97)
    analysis = analyze(to_long_table(grid))
    row = analysis.raters.iloc[0]
    assert row["isc"] > 0.2  # significantly above zero
    assert row["reason"].startswith(f"low agreement: r = {row['isc']:.2f} with the others on 97")
    assert f"cutoff of {np.tanh(3 / np.sqrt(94)):.2f}" in row["reason"]
    assert "chance" not in row["reason"] + format_methods(analysis)


def test_raters_of_a_list_without_spread_are_compared_with_one_another():
    grid = np.where(build_disjoint_mask(4, 60, 8), np.tile(simulate_grid(60, 32), (4, 1)), np.nan)
    grid[:60, :8] = np.random.default_rng(1).normal(0, 0.5, (60, 8))
    assert find_excluded(analyze(to_long_table(grid))) == []


def test_insensitive_raters_at_a_floor_are_kept_and_random_ones_are_not():
    rng = np.random.default_rng(0)
    strength = np.where(np.arange(60) < 10, 4, 0)
    sensitivity = np.append(np.linspace(0.7, 1, 14), np.zeros(6))
    honest = np.outer(strength, sensitivity) + rng.normal(0, 0.4, (60, 20))
    grid = np.hstack([honest.round().clip(0, 5), rng.integers(6, size=(60, 2))])
    analysis = analyze(to_long_table(grid))
    assert find_excluded(analysis) == [20, 21]
    assert set(find_flagged(analysis, "at_scale_end")) == set(range(14, 20))
