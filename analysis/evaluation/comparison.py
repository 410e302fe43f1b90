"""Compare prediction methods (models or controls) on the same items."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd
lazy from scipy.special import stdtr, stdtrit

from normstudy.analysis.arrays import FloatArray, divide_or_nan
from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.evaluation import measures
from normstudy.analysis.evaluation.scoring import MIN_ITEMS_FOR_INFERENCE
from normstudy.analysis.evaluation.summary import adjust_p_values
from normstudy.analysis.stats.correlation import compute_ocp, compute_pearson
from normstudy.study.schema import Pair

type Alternative = Literal["two-sided", "greater"]


def score_on_shared_items(
    predictions: Mapping[Pair, Mapping[str, FloatArray]], norms: Mapping[Pair, FloatArray]
) -> pd.DataFrame:
    """Score each method on the items of each pair that every method predicts.

    Parameters
    ----------
    predictions
        Each item's predicted value or NaN, by pair and method.
    norms
        Each item's mean z-score, by pair.

    Returns
    -------
    pandas.DataFrame
        One row per pair and `method`, with `r` and `ocp`. `t` and `p` are Williams's two-sided test
        of the first method's r against the row's; `p` is corrected across pairs.

    Raises
    ------
    UnsuitableStudyError
        If no pair can be scored.
    """
    rows = [
        {**pair._asdict(), **row}
        for pair, methods in predictions.items()
        for row in _score_pair(methods, norms[pair])
    ]
    if not rows:
        raise measures.UnsuitableStudyError(
            f"it needs a kept pair with {MIN_ITEMS_FOR_INFERENCE} items that every method "
            "predicts, with values that vary"
        )
    scores = pd.DataFrame(rows)
    scores["p_uncorrected"] = 2 * stdtr(scores["n_scored"] - 3, -scores["t"].abs())
    return scores.assign(p=scores.groupby("method")["p_uncorrected"].transform(adjust_p_values))


def compare_models(scores: pd.DataFrame) -> pd.DataFrame:
    """Test the first model against each other one, by two-sided paired t-tests.

    Parameters
    ----------
    scores
        The table of `score_on_shared_items`.

    Returns
    -------
    pandas.DataFrame
        The table of `compute_paired_tests`, with `p` corrected across the models.
    """
    tests = compute_paired_tests(scores, alternative="two-sided")
    return tests.assign(p=tests.groupby("measure")["p_uncorrected"].transform(adjust_p_values))


def compute_paired_tests(scores: pd.DataFrame, *, alternative: Alternative) -> pd.DataFrame:
    """Test the first method minus each other one, with pairs as the observations.

    Parameters
    ----------
    scores
        `r` and `ocp` by pair and `method`.
    alternative
        With "greater", the alternative hypothesis is that the first method scores higher.

    Returns
    -------
    pandas.DataFrame
        One row per `method` and `measure`. The 95% interval `low` to `high` is always two-sided.
        The test is NaN if the differences are constant.
    """
    first, *others = scores["method"].unique()
    measures.validate_pair_count(int((scores["method"] == first).sum()), "scored pairs")
    rows = []
    for measure, (column, _) in measures.MEASURES.items():
        wide = scores.pivot(index=PAIR_COLUMNS, columns="method", values=column)
        for other in others:
            samples = measures.transform_measure(measure, wide[[first, other]]).T
            test = _compute_paired_test(samples[0], samples[1], alternative)
            rows.append({"method": other, "against": first, "measure": measure, **test})
    return pd.DataFrame(rows)


def compute_williams_t(r_first: float, r_other: float, r_between: float, item_count: int) -> float:
    """Test two dependent correlations with the same variable (Steiger 1980, equation 7).

    Parameters
    ----------
    r_first, r_other
        Each predictor's correlation with that variable.
    r_between
        The correlation between the predictors.
    item_count
        The number of observations.

    Returns
    -------
    float
        t on `item_count` - 3 degrees of freedom, or NaN if the predictors are collinear.
    """
    if abs(r_between) > 1 - 1e-9:
        return np.nan
    determinant = 1 - r_first**2 - r_other**2 - r_between**2 + 2 * r_first * r_other * r_between
    mean_r = (r_first + r_other) / 2
    denominator = (
        2 * determinant * (item_count - 1) / (item_count - 3) + mean_r**2 * (1 - r_between) ** 3
    )
    inverse_variance = divide_or_nan((item_count - 1) * (1 + r_between), denominator)
    return float((r_first - r_other) * np.sqrt(inverse_variance))


def _score_pair(methods: Mapping[str, FloatArray], norms: FloatArray) -> list[dict[str, object]]:
    predicted = np.column_stack(list(methods.values()))
    is_shared = ~np.isnan(predicted.sum(axis=1) + norms)
    predicted, item_count = predicted[is_shared], int(is_shared.sum())
    observed = np.broadcast_to(norms[is_shared, None], predicted.shape)
    r = compute_pearson(predicted, observed)
    if item_count < MIN_ITEMS_FOR_INFERENCE or np.isnan(r).any():
        return []
    ocp, r_between = compute_ocp(predicted, observed), compute_pearson(predicted, predicted[:, :1])
    t = [compute_williams_t(r[0], r[i], r_between[i], item_count) for i in range(len(r))]
    return [
        {"method": method, "n_scored": item_count, "r": r[i], "ocp": ocp[i], "t": t[i]}
        for i, method in enumerate(methods)
    ]


def _compute_paired_test(
    first: FloatArray, other: FloatArray, alternative: Alternative
) -> dict[str, float]:
    differences, pair_count = first - other, len(first)
    se = differences.std(ddof=1) / np.sqrt(pair_count)
    # With constant differences, t would be a ratio of rounding errors.
    se, df = se if se > 1e-12 else np.nan, pair_count - 1
    t, margin = differences.mean() / se, stdtrit(df, 0.975) * se
    pooled_sd = np.sqrt((first.var(ddof=1) + other.var(ddof=1)) / 2)
    return {
        "n_pairs": pair_count,
        "difference": differences.mean(),
        "d": float(divide_or_nan(differences.mean(), pooled_sd)),
        "d_z": t / np.sqrt(pair_count),
        "low": differences.mean() - margin,
        "high": differences.mean() + margin,
        "t": t,
        "df": df,
        "p_uncorrected": stdtr(df, -t) if alternative == "greater" else 2 * stdtr(df, -abs(t)),
    }
