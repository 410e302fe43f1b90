import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.cleaning_designs import measure_linking
from benchmarks.simulated import to_matrix
from benchmarks.simulated_designs import RaterPopulation, build_disjoint_mask
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.stats.intraclass import estimate_variance_components
from normstudy.analysis.stats.linking import LinkingModel
from tests.analysis.tables import simulate_grid, to_long_table


def test_norms_of_a_complete_table_match_scipy():
    grid = simulate_grid() * np.arange(1, 13) + 50
    z = stats.zscore(grid, ddof=1)
    norms = analyze(to_long_table(grid), cleaning="none").norms
    expected = [grid.mean(1), grid.std(1, ddof=1), z.mean(1), stats.sem(z, axis=1)]
    np.testing.assert_allclose(norms[["mean", "sd", "z_mean", "z_se"]].T, expected)


def test_one_missing_answer_barely_changes_the_norms():
    grid = simulate_grid(50, 12) * np.linspace(0.7, 1.4, 12) + np.arange(12)
    complete = analyze(to_long_table(grid)).norms
    grid[0, 0] = np.nan
    linked = analyze(to_long_table(grid)).norms
    np.testing.assert_allclose(linked["z_mean"][1:], complete["z_mean"][1:], atol=0.04)
    assert linked["z_se"].mean() == pytest.approx(complete["z_se"].mean(), rel=0.1)


def test_offsets_match_dense_generalized_least_squares():
    rng = np.random.default_rng(0)
    mask = build_disjoint_mask(4, 12, 5, calibrator_count=3)
    matrix = to_matrix(
        np.where(mask, RaterPopulation(1, 1).simulate(rng.normal(size=51), 20, rng), np.nan)
    )
    _, offset_variance, error_variance = estimate_variance_components(matrix)
    items, raters = np.eye(51)[matrix.item], np.eye(20)[matrix.rater]
    weights = np.linalg.inv(offset_variance * raters @ raters.T + error_variance * np.eye(300))
    expected = np.linalg.solve(items.T @ weights @ items, items.T @ weights @ matrix.rating)
    np.testing.assert_allclose(LinkingModel(matrix).item_effects, expected, atol=0.01)


@pytest.mark.parametrize(("list_sd", "calibrator_count"), [(0, 0), (2, 0), (0.5, 8)])
def test_linked_norms_match_the_better_baseline_and_their_intervals_cover(
    list_sd, calibrator_count
):
    rng, mask = np.random.default_rng(0), build_disjoint_mask(10, 50, 10, calibrator_count)
    trials = []
    for _ in range(12):
        truth = rng.normal(size=len(mask))
        truth[:500] += np.repeat(rng.normal(0, list_sd, 10), 50)
        trials.append(measure_linking(mask, truth, RaterPopulation(noise=0.8, offset_sd=1), rng))
    means = pd.DataFrame(trials).mean()
    assert means["linked"] > max(means["raw"], means["plain"]) - 0.02
    assert 0.92 < means["coverage"] < 0.98


def test_raters_who_gave_one_value_count_in_linked_norms():
    grid = np.where(build_disjoint_mask(2, 3, 4), np.array([1, 2, 3, 7, 7, 7])[:, None], np.nan)
    z_means = analyze(to_long_table(grid)).norms["z_mean"]
    assert np.corrcoef(z_means, [1, 2, 3, 7, 7, 7])[0, 1] == pytest.approx(1)


def test_differences_between_lists_are_preserved():
    grid = simulate_grid(40, 20, noise=0.2)
    grid[:20, :10] = grid[20:, 10:] = np.nan
    linked, plain = (analyze(to_long_table(grid), cleaning=m) for m in ("standard", "grand2022"))
    assert np.corrcoef(linked.norms["z_mean"], np.arange(40))[0, 1] > 0.99
    assert np.corrcoef(plain.norms["z_mean"], np.arange(40))[0, 1] < 0.6
    assert "erase any real differences" in plain.notes[0]


def test_rater_offsets_are_removed_when_lists_overlap():
    rng = np.random.default_rng(2)
    grid = simulate_grid(100, 30, noise=0.3) + rng.normal(0, 2, 30)
    grid[rng.random(grid.shape) < 0.7] = np.nan
    norms = analyze(to_long_table(grid)).norms
    assert np.corrcoef(norms["z_mean"], np.arange(100))[0, 1] > 0.98
    assert np.corrcoef(norms["mean"], np.arange(100))[0, 1] < 0.9


def test_linking_does_not_turn_offsets_into_reliability():
    rng = np.random.default_rng(3)
    grid = rng.normal(size=(400, 240)) + rng.normal(0, 3, 240)
    grid[np.arange(400)[:, None] // 10 != np.arange(240) // 6] = np.nan
    assert analyze(to_long_table(grid), cleaning="none").pairs["split_half_r"][0] < 0.25
