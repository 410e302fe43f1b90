import numpy as np
import pandas as pd
import pytest
from scipy import stats

from normstudy.analysis.evaluation.scoring import compute_adjusted_scores, score_predictions
from normstudy.analysis.stats import inference


def simulate_sample(item_count, slope=0.5):
    x, noise = np.random.default_rng(4).standard_t(8, size=(2, item_count))
    return x, slope * x + noise


def compute_scores(x, y):
    return score_predictions(x, y, seed=0)


def compute_reference_r(x, y, axis=-1):
    return stats.pearsonr(x, y, axis=axis).statistic


def compute_reference_ocp(x, y):
    """If the only ties are resampled duplicates, tau-b omits the same item pairs as OCp."""
    return (1 + stats.kendalltau(x, y).statistic) / 2


@pytest.mark.parametrize(
    ("name", "statistic"), [("r", compute_reference_r), ("ocp", compute_reference_ocp)]
)
def test_scores_and_intervals_match_scipy(name, statistic):
    x, y = simulate_sample(40)
    expected = stats.bootstrap(
        (x, y), statistic, paired=True, method="percentile", n_resamples=3000, rng=1
    ).confidence_interval
    result = vars(compute_scores(x, y))
    assert result[name] == pytest.approx(statistic(x, y))
    assert (result[f"{name}_low"], result[f"{name}_high"]) == pytest.approx(expected, abs=0.02)


def test_p_values_match_scipy():
    x, y = simulate_sample(40, slope=0.25)
    null = stats.permutation_test(
        (x,), lambda v, axis: compute_reference_r(v, y, axis), permutation_type="pairings", rng=1
    ).null_distribution
    expected_z = stats.zmap([np.arctanh(compute_reference_r(x, y))], np.arctanh(null))[0]
    kendall = stats.kendalltau(x, y, method="asymptotic", alternative="greater")
    result = compute_scores(x, y)
    assert stats.norm.isf(result.r_p_uncorrected) == pytest.approx(expected_z, abs=0.06)
    assert result.ocp_p_uncorrected == pytest.approx(kendall.pvalue)


def test_negative_correlation_is_not_significant():
    result = compute_scores(*simulate_sample(40, slope=-2))
    assert min(result.r_p_uncorrected, result.ocp_p_uncorrected) > 0.99


def test_p_value_is_at_least_one_over_the_permutation_count():
    assert compute_scores(np.arange(5.0), np.arange(5.0)).r_p_uncorrected == pytest.approx(1 / 120)


@pytest.mark.parametrize("slope", [0.05, 1])
def test_large_pool_formulas_agree_with_resampling(monkeypatch, slope):
    x, y = simulate_sample(600, slope)
    resampled = vars(compute_scores(x, y))
    monkeypatch.setattr(inference, "MAX_ITEMS_RESAMPLED", 500)
    assert vars(compute_scores(x, y)) == pytest.approx(resampled, abs=0.005)


@pytest.mark.parametrize(
    ("predicted", "reason"),
    [
        ([1, 2, np.nan, np.nan, np.nan], "scores need 3 items"),
        ([0.1] * 5, "all equal"),
        ([1, 2, 4, 3, np.nan], "intervals and p-values need 5"),
    ],
)
def test_undefined_scores_are_nan_with_a_reason(predicted, reason):
    result = compute_scores(np.array(predicted), np.arange(5.0))
    assert reason in result.undefined_reason
    assert np.isnan([result.r_low, result.ocp_p_uncorrected]).all()


def test_adjusted_scores_keep_their_sign_and_are_capped():
    pairs = pd.DataFrame(
        {
            "r": [0.4, -0.9, 0.5, 0.5],
            "split_half_r": [0.8, 0.6, 0, -0.2],
            "reliability": [0.64, 0.81, 0, -0.5],
            "ocp": [0.6, 0.9, 0.5, 0.5],
            "split_half_ocp": [0.8, 0.6, 0.5, 0],
        }
    )
    np.testing.assert_allclose(
        pd.DataFrame(compute_adjusted_scores(pairs))[
            ["r_adjusted", "r_disattenuated", "ocp_adjusted"]
        ],
        [[0.5, 0.5, 0.75], [-1, -1, 1], [np.nan, np.nan, 1], [np.nan] * 3],
    )
