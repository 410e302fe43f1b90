from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.evaluation.supplementary.fit_and_reliability import (
    correlate_fit_with_reliability,
)
from normstudy.analysis.evaluation.supplementary.sample_size import compute_isc_by_subset_size
from normstudy.analysis.stats.agreement import compute_isc
from normstudy.analysis.stats.correlation import average_correlations
from normstudy.analysis.stats.zscores import compute_z_scores
from tests.analysis.tables import simulate_grid, to_long_table


def compute_curve(grid):
    z = compute_z_scores(RatingMatrix.from_table(to_long_table(grid)), link_lists=True)
    return z, pd.DataFrame(compute_isc_by_subset_size(z, rng=np.random.default_rng(0)))


def test_random_subsets_match_exhaustive_enumeration():
    grid = simulate_grid(25, 6, noise=1)
    z = stats.zscore(grid, ddof=1)
    expected = [
        average_correlations(
            [
                np.corrcoef(z[:, rater], z[:, subset].mean(axis=1))[0, 1]
                for rater in range(6)
                for subset in combinations(set(range(6)) - {rater}, size)
            ]
        )
        for size in range(1, 6)
    ]
    curve = compute_curve(grid)[1]
    assert list(curve["isc"]) == pytest.approx(expected, abs=0.01)
    assert curve["isc"].iloc[-1] == pytest.approx(expected[-1])


def test_shortfall_is_relative_to_full_isc_with_missing_ratings():
    grid = simulate_grid(60, 80, noise=1)
    grid[np.random.default_rng(1).random(grid.shape) < 0.4] = np.nan
    grid[0, 1:] = np.nan
    z, curve = compute_curve(grid)
    full_isc = average_correlations(compute_isc(z))
    np.testing.assert_allclose(curve["isc"] + curve["shortfall"], full_isc)
    assert curve["isc"][0] == pytest.approx(0.5, abs=0.05)  # signal and noise are equal


@pytest.mark.parametrize("slope", [0.3, -0.3])
def test_fit_against_reliability_matches_scipy_on_the_kept_pairs(slope):
    ceilings, noise = np.random.default_rng(0).uniform(0.3, 0.6, (2, 2, 42))
    scores = slope * ceilings + noise
    pairs = pd.DataFrame([*scores, *ceilings], ["r", "ocp", "split_half_r", "split_half_ocp"]).T
    table = correlate_fit_with_reliability(pairs.assign(dropped=pairs.index >= 40), seed=0)
    r, ocp = np.stack([scores, ceilings], axis=1)[..., :40]
    assert list(table["measure"]) == ["r_fisher", "ocp"]
    for row, values in zip(table.itertuples(), [np.arctanh(r), ocp], strict=True):
        test = stats.pearsonr(*values, alternative="greater", method=stats.PermutationMethod(rng=1))
        bootstrap = stats.BootstrapMethod(method="percentile", rng=1)
        interval = stats.pearsonr(*values).confidence_interval(method=bootstrap)
        regression = stats.linregress(*values)
        assert (row.n_pairs, row.df) == (40, 38)
        assert row.correlation == pytest.approx(test.statistic)
        assert row.t == pytest.approx(regression.slope / regression.stderr)
        assert (row.low, row.high, row.p) == pytest.approx([*interval, test.pvalue], abs=0.015)
