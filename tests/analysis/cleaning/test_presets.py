import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from normstudy.analysis.cleaning import clean
from normstudy.analysis.cleaning.reasons import ReasonCode
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.report.summary import build_findings
from normstudy.analysis.stopping.rule import estimate_reliability, forecast_raters
from normstudy.errors import NormstudyError
from normstudy.study.schema import Pair
from tests.analysis.tables import simulate_grid, to_long_table


def clean_grid(grid, method="standard"):
    (result,) = clean(to_long_table(grid), method=method).values()
    return result


def test_isc_is_pearsons_r_with_the_mean_z_of_the_others():
    grid = simulate_grid() * np.arange(1, 13) + np.arange(12)
    z = stats.zscore(grid, ddof=1)
    expected = [stats.pearsonr(z[:, j], np.delete(z, j, 1).mean(1)).statistic for j in range(12)]
    result = clean_grid(grid)
    assert list(result.raters["isc"]) == pytest.approx(expected)
    assert result.mean_isc == pytest.approx(np.tanh(np.arctanh(expected).mean()))


def test_isc_uses_the_items_that_others_rated_too():
    grid = simulate_grid(8, 3)
    grid[0, 1:] = grid[1, 1] = np.nan
    z = stats.zscore(grid, ddof=1, nan_policy="omit")
    expected = stats.pearsonr(z[1:, 0], np.nanmean(z[1:, 1:], axis=1)).statistic
    assert clean_grid(grid, "grand2022").raters["isc"][0] == pytest.approx(expected)


@pytest.mark.parametrize("method", ["standard", "grand2022"])
@pytest.mark.parametrize("answers", [[50, 50, 50], [0.1, 0.1, 0.1], [0.3, 0.1 + 0.2, 0.3], [0] * 3])
def test_a_constant_rater_is_excluded_with_the_reason(method, answers):
    result = clean_grid(np.column_stack([simulate_grid(3, 5), answers]), method)
    assert list(result.raters["excluded"]) == [False] * 5 + [True]
    assert "same rating" in result.raters["reason"][5]
    assert np.isfinite(result.z.values).all()


@pytest.mark.parametrize(
    ("method", "expected"), [("standard", []), ("grand2022", ["r03"]), ("none", [])]
)
def test_only_the_papers_rule_excludes_a_reversed_rater(method, expected):
    grid = simulate_grid(30, 20)
    grid[:, 3] *= -1
    raters = clean_grid(grid, method).raters
    assert list(raters.loc[raters["excluded"], "rater"]) == expected


def test_raters_who_agree_perfectly_are_all_kept():
    result = clean_grid(np.outer(np.arange(7) / 10, np.arange(1, 21)))
    assert not result.dropped
    assert not result.raters["excluded"].any()


@pytest.mark.parametrize(("items", "raters"), [(3, 2), (4, 2), (3, 3)])
def test_a_pair_too_small_to_test_is_kept_only_if_its_raters_agree_closely(items, raters):
    grid = simulate_grid(items, raters, noise=0.1)
    result = clean_grid(grid)
    assert not result.dropped
    assert result.raters["flag"].str.contains("too few ratings to rule out chance").all()
    # A live study takes more raters.
    estimate = replace(estimate_reliability(result, Pair("c", "f")), reliability=0.999)
    assert forecast_raters(estimate, 0.9) is None
    grid[:2, 0] = grid[1::-1, 0].copy()
    assert clean_grid(grid).dropped


def test_a_pair_too_small_to_test_has_means_and_no_reliability():
    analysis = analyze(to_long_table([[10, 12], [50, 48], [90, 93]]))
    assert list(analysis.norms["mean"]) == [11, 49, 91.5]
    estimates = ["split_half_r", "reliability", "reliability_before", "icc2_k", "alpha"]
    assert analysis.pairs[estimates].isna().all(axis=None)
    assert build_findings(analysis)[0].headline.startswith("0 of 1")


def test_every_reason_code_has_a_label():
    assert all(code.label for code in ReasonCode)


def test_no_rater_is_excluded_from_a_pair_without_signal():
    grid = np.random.default_rng(0).normal(size=(400, 20, 25))
    trimmed = next(g for g in grid if clean_grid(g, "grand2022").raters["excluded"].any())
    result = clean_grid(trimmed)
    assert "agreement was not shown: permutation p = " in result.drop_reason
    assert not result.raters["excluded"].any()


def test_signal_p_matches_the_exact_permutation_test():
    grid = np.array([[1, 2], [2, 1], [3, 7], [5, 3], [9, 8]])
    exact = stats.permutation_test(
        (grid[:, 0],),
        lambda x: stats.pearsonr(x, grid[:, 1]).statistic,
        permutation_type="pairings",
        alternative="greater",
    )
    assert clean_grid(grid).signal_p == pytest.approx(exact.pvalue, abs=0.015)


@pytest.mark.parametrize("missing", [0, 0.4])
def test_pure_noise_is_rarely_kept(missing):
    rng = np.random.default_rng(1)
    grids = rng.exponential(size=(100, 12, 6)) + rng.normal(0, 3, (100, 1, 6))
    grids[rng.random(grids.shape) < missing] = np.nan
    assert sum(not clean_grid(grid).dropped for grid in grids) <= 6  # 2 are expected


def test_a_misspelt_method_is_rejected():
    with pytest.raises(NormstudyError, match='Did you mean "standard"'):
        clean_grid(simulate_grid(), "standrad")


def test_cleaning_loads_no_slow_library():
    code = "import sys, normstudy.analysis.cleaning; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "scipy.stats"} & set(loaded)
