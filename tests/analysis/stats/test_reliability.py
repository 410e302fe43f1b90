from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from normstudy.analysis.pipeline import analyze
from tests.analysis.tables import simulate_grid, to_long_table


@pytest.mark.parametrize(("n_raters", "error"), [(2, 1e-9), (5, 1e-9), (6, 1e-9), (13, 0.006)])
def test_split_half_matches_all_possible_splits(n_raters, error):
    grid = simulate_grid(15, n_raters, noise=1)
    z = stats.zscore(grid, ddof=1)
    halves = [
        (z[:, half].mean(1), np.delete(z, half, 1).mean(1))
        for half in combinations(range(n_raters), n_raters // 2)
    ]
    r = np.tanh(np.mean([np.arctanh(stats.pearsonr(*pair).statistic) for pair in halves]))
    ocp = np.mean([(1 + stats.kendalltau(*pair).statistic) / 2 for pair in halves])
    row = analyze(to_long_table(grid), cleaning="none").pairs.iloc[0]
    assert (row["split_half_r"], row["split_half_ocp"]) == pytest.approx((r, ocp), abs=error)
    assert row["reliability"] == pytest.approx(2 * r / (1 + r), abs=error)


@pytest.mark.parametrize("missing", [0, 0.5])
def test_reliability_is_the_proportion_of_true_variance_in_the_norms(missing):
    grid = simulate_grid(1000, 24, noise=2)
    grid[np.random.default_rng(1).random(grid.shape) < missing] = np.nan
    analysis = analyze(to_long_table(grid), cleaning="none")
    true_proportion = np.corrcoef(analysis.norms["z_mean"], np.arange(1000))[0, 1] ** 2
    assert analysis.pairs["reliability"][0] == pytest.approx(true_proportion, abs=0.03)
