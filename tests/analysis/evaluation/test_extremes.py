from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.regression.mixed_linear_model import MixedLM

from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.evaluation.measures import UnsuitableStudyError
from normstudy.analysis.evaluation.supplementary.extremes import (
    REMOVED_COUNTS,
    compare_slopes,
    compute_interaction_tests,
    score_without_extremes,
)
from normstudy.analysis.stats.zscores import compute_z_scores
from tests.analysis.tables import to_long_table


def test_each_step_removes_the_highest_and_the_lowest_scored_item():
    rng = np.random.default_rng(0)
    true_values = np.array([40, 30, 20, *[0] * 28])
    grid = true_values[:, None] + rng.normal(size=(31, 10))
    predicted = true_values + rng.normal(size=31)
    predicted[0] = np.nan
    z = compute_z_scores(RatingMatrix.from_table(to_long_table(grid)), link_lists=True)
    curve = score_without_extremes(predicted, z, rng=rng).set_index("removed")
    norms = stats.zscore(grid, ddof=1).mean(axis=1)
    kept = list(range(1, 31))
    for removed in range(0, 11, 2):
        assert curve["r"][removed] == pytest.approx(stats.pearsonr(predicted[kept], norms[kept])[0])
        kept.remove(max(kept, key=norms.__getitem__))
        kept.remove(min(kept, key=norms.__getitem__))
    assert curve["split_half_r"][2] > 0.9  # one of the two scored outliers remains
    assert abs(curve["split_half_r"][4]) < 0.4


def simulate_curves(interaction, category_count=6):
    """Return scores, ceilings and factors, with correlated random intercepts and slopes."""
    rng = np.random.RandomState(0)  # a frozen stream, since lme4's results are pinned
    layout = rng.permutation(list(product(range(category_count), range(7))))[:-5]
    shared = np.zeros((len(layout), len(REMOVED_COUNTS)))
    for codes in layout.T:
        intercepts, noise = rng.normal(0, 0.04, (2, codes.max() + 1))[:, codes, None]
        shared += intercepts + (intercepts + noise) * REMOVED_COUNTS / 10
    scores, ceilings = shared - 0.01 * REMOVED_COUNTS + rng.normal(0, 0.02, (2, *shared.shape))
    return scores + 0.5 + interaction * REMOVED_COUNTS, ceilings + 0.7, list(layout.T)


def build_long_table(scores, ceilings, factors):
    rows = [
        (value, is_score, removed, category, feature)
        for is_score, curves in enumerate([ceilings, scores])
        for curve, category, feature in zip(curves, *factors, strict=True)
        for removed, value in zip(REMOVED_COUNTS, curve, strict=True)
    ]
    return pd.DataFrame(rows, columns=["value", "is_score", "removed", "category", "feature"])


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
@pytest.mark.parametrize("factor_index", [0, 1])
def test_likelihood_ratio_test_matches_statsmodels(factor_index):
    """statsmodels fits correlated intercepts and slopes for only one factor at a time."""
    scores, ceilings, factors = simulate_curves(-0.002)
    table = build_long_table(scores, ceilings, factors)
    groups = ["category", "feature"][factor_index]
    full, reduced = (
        MixedLM.from_formula(formula, table, groups=groups, re_formula="removed").fit(
            reml=False, method="powell"
        )
        for formula in ("value ~ removed * is_score", "value ~ removed + is_score")
    )
    chi_square = 2 * (full.llf - reduced.llf)
    result = compare_slopes(scores, ceilings, [factors[factor_index]])
    assert result["chi_square"] == pytest.approx(chi_square, abs=0.005)
    assert result["p"] == pytest.approx(stats.chi2.sf(chi_square, 1), abs=0.001)
    assert [result[name] for name in ("ceiling_slope", "interaction", "low", "high")] == (
        pytest.approx(
            [*full.fe_params[["removed", "removed:is_score"]], *full.conf_int().iloc[3]], abs=1e-5
        )
    )


def test_crossed_model_matches_lme4():
    # The expected values are from lme4 2.0-6, on build_long_table(*simulate_curves(-0.002)):
    #   full <- lmer(value ~ removed * is_score + (removed | category) + (removed | feature),
    #                table, REML = FALSE)
    #   anova(update(full, . ~ . - removed:is_score), full)
    #   fixef(full); confint(full, method = "Wald")
    expected = {
        "ceiling_slope": -0.00897135,
        "interaction": -0.00220051,
        "low": -0.0033454,
        "high": -0.00105561,
        "chi_square": 13.9561,
        "p": 0.000187128,
    }
    result = compare_slopes(*simulate_curves(-0.002))
    assert {name: result[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def build_extremes_table(scores, ceilings, factors):
    table = build_long_table(scores, ceilings, factors).pivot(
        index=["category", "feature", "removed"], columns="is_score", values="value"
    )
    columns = {"ocp": table[1], "split_half_ocp": table[0]}
    columns |= {"r": np.tanh(table[1]), "split_half_r": np.tanh(table[0])}
    return pd.DataFrame(columns).reset_index()


@pytest.mark.parametrize("interaction", [0, -0.01])
def test_r_is_tested_as_fishers_z_and_only_a_real_interaction_is_significant(interaction):
    tests = compute_interaction_tests(build_extremes_table(*simulate_curves(interaction)))
    assert list(tests["measure"]) == ["r_fisher", "ocp"]
    assert list(tests["interaction"]) == pytest.approx([interaction] * 2, abs=0.001)
    assert tests["chi_square"][0] == pytest.approx(tests["chi_square"][1], abs=0.001)
    assert list(tests["p"] < 0.05) == [interaction != 0] * 2


def test_curves_without_residual_variance_have_no_test():
    scores, _, factors = simulate_curves(0)
    result = compare_slopes(np.ones_like(scores), np.ones_like(scores), factors)
    assert np.isnan([result["chi_square"], result["p"], result["low"]]).all()


def test_interaction_test_requires_five_categories():
    with pytest.raises(UnsuitableStudyError, match="categories: 4"):
        compute_interaction_tests(build_extremes_table(*simulate_curves(0, category_count=4)))
