"""The number of human raters whose mean predicts the other raters as well as a model does.

A rating is the item's true value plus the rater's error. The mean of k raters has the reliability
kT / (kT + E), where T is the variance of the true values and E that of the errors. A predictor
that explains C of T, and leaves U, matches that reliability at k = (E / T) * (C / U).
"""

from collections.abc import Iterator, Mapping
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from normstudy.analysis.arrays import FloatArray, Groups
from normstudy.analysis.cleaning import CleanedPair
from normstudy.analysis.evaluation.norms.external.comparison import ITEMS_FILE
from normstudy.analysis.models.interface import Predictions
from normstudy.analysis.stats.resampling import create_rng
from normstudy.analysis.stats.zscores import ZScores
from normstudy.study.schema import Pair

MODEL_SOURCE = "model"
MIN_ITEMS = 10
_DRAW_COUNT = 4000


class RaterEquivalent(NamedTuple):
    """An estimate with its 95% interval. It is infinite if no number of raters does better."""

    n_items: int
    raters: float = np.nan
    raters_low: float = np.nan
    raters_high: float = np.nan


def build_rater_equivalents(
    kept: Mapping[Pair, CleanedPair],
    models: Mapping[str, Predictions],
    comparison_values: pd.DataFrame,
    seed: int,
) -> pd.DataFrame:
    """Estimate the worth in raters of each model and each comparison variable, for each pair.

    Parameters
    ----------
    kept
        The pairs that were not dropped.
    models
        Predictions by model name, in the order of each pair's items.
    comparison_values
        `source, variable, category, item, value`. A variable may run in either direction.
    seed
        The seed of the intervals.

    Returns
    -------
    pandas.DataFrame
        `category, feature, source, variable` and the fields of `RaterEquivalent`, where defined.
    """
    rows, variables = [], dict(_iter_variables(comparison_values))
    for pair, cleaned in kept.items():
        predictors: list[tuple[Any, ...]] = [
            (MODEL_SOURCE, name, m.values[pair]) for name, m in models.items() if pair in m.values
        ]
        if (table := variables.get(pair.category)) is not None:
            columns = table.reindex(cleaned.z.matrix.items).to_numpy(float).T
            predictors += [
                (*names, column)
                for names, column in zip(table.columns.tolist(), columns, strict=True)
            ]
        for source, name, values in predictors:
            rng, is_reversible = (
                create_rng(seed, "rater equivalents", *pair),
                source != MODEL_SOURCE,
            )
            result = estimate_rater_equivalent(cleaned.z, values, rng, is_reversible=is_reversible)
            if not np.isnan(result.raters):
                rows.append((*pair, source, name, *result))
    return pd.DataFrame(
        rows, columns=[*Pair._fields, "source", "variable", *RaterEquivalent._fields]
    )


def estimate_rater_equivalent(
    z: ZScores, predicted: FloatArray, rng: np.random.Generator, *, is_reversible: bool = False
) -> RaterEquivalent:
    """Estimate how many raters `predicted` is worth.

    Ratings and predictions are centered within each rater, so lists need no linking. The variances
    come from products of two raters' values for one item, in which their errors cancel. The
    interval draws each variance from its sampling distribution, over new items and new raters.

    Parameters
    ----------
    z
        One pair's z-scores.
    predicted
        One value or NaN for each item.
    rng
        The source of the interval's draws.
    is_reversible
        Whether a negative correlation counts as a positive one. Otherwise it is worth 0.

    Returns
    -------
    RaterEquivalent
        NaN without `MIN_ITEMS` predicted items that have two raters, who agree.
    """
    items, raters, x, y = _select_cells(z, predicted)
    if (item_count := len(items.count)) < MIN_ITEMS or not x.any():
        return RaterEquivalent(item_count)
    x, y = raters.center(x), raters.center(y)
    xx, xy, yy = _compute_products(items, x, y)
    if min(xx.signal, yy.signal) <= 0:
        return RaterEquivalent(item_count)
    slope = xy.signal / xx.signal
    residuals = _Products(  # of y - slope * x
        *(c - 2 * slope * b + slope**2 * a for a, b, c in zip(xx, xy, yy, strict=True))
    )
    df = item_count - 2
    residual_variance = residuals.total.mean() * (df + 1) / df  # since the slope is fitted
    unexplained = residual_variance - residuals.noise.mean()
    # Centering on different lists scatters even x within an item. That part of y is not error.
    scatter = np.mean(xx.noise * items.count) / xx.signal
    error = max(np.mean(yy.noise * items.count) - scatter * yy.signal, 0) / (1 + scatter)
    direction = np.sign(slope) if is_reversible else 1
    explained = max(yy.signal - unexplained, 0) * (direction * slope > 0)
    estimate = float(_count_raters(error, explained, unexplained))

    residual_factors = _draw_variance_factors(residuals.total, df, rng)
    noise_factors = _draw_variance_factors(residuals.noise, len(y) - item_count, rng)
    influences = (xy.total - xy.noise - slope * (xx.total - xx.noise)) / xx.signal
    slope_errors = rng.normal(0, influences.std() / np.sqrt(df - 1), _DRAW_COUNT)
    slopes = np.maximum(direction * slope + slope_errors * np.sqrt(residual_factors), 0)
    # Raters differ in their error, and a z-score with more error also has less true variance.
    rater_errors = raters.mean(items.center(y) ** 2)[raters.count > 0]
    log_se = np.sqrt(2 / _compute_df(rater_errors)) * (1 + error / yy.signal)
    draws = _count_raters(
        error * rng.lognormal(0, log_se, _DRAW_COUNT),
        slopes**2 * xx.signal * _draw_variance_factors(xx.total, df + 1, rng),
        residual_variance * residual_factors - residuals.noise.mean() * noise_factors,
    )
    low, high = np.percentile(draws, [2.5, 97.5], method="nearest")
    return RaterEquivalent(item_count, estimate, min(low, estimate), max(high, estimate))


class _Products(NamedTuple):
    """For each item, the product of two variables' means, and the part that is sampling error."""

    total: FloatArray
    noise: FloatArray

    @property
    def signal(self) -> float:
        return float(np.mean(self.total - self.noise))


def _compute_products(items: Groups, x: FloatArray, y: FloatArray) -> Iterator[_Products]:
    """Yield the products of x with x, x with y, and y with y."""
    variables = [(x, items.mean(x)), (y, items.mean(y))]
    for (first, first_means), (second, second_means) in combinations_with_replacement(variables, 2):
        total = first_means * second_means
        yield _Products(total, (items.mean(first * second) - total) / (items.count - 1))


def _select_cells(
    z: ZScores, predicted: FloatArray
) -> tuple[Groups, Groups, FloatArray, FloatArray]:
    """Return the usable cells' items and raters, and their predictions and ratings."""
    matrix = z.matrix
    cells = (~np.isnan(predicted) & (matrix.by_item.count > 1))[matrix.item]
    cells &= (matrix.by_rater.sum(cells.astype(float)) > 1)[matrix.rater]
    is_used = matrix.by_item.sum(cells.astype(float)) > 1
    cells &= is_used[matrix.item]
    items = Groups((np.cumsum(is_used) - 1)[matrix.item[cells]], int(is_used.sum()))
    raters = Groups(matrix.rater[cells], len(matrix.raters))
    # Linking rescales a rater by the others' ratings, which would correlate their errors.
    ratings = matrix.rating if z.linked else z.values
    x = predicted[matrix.item[cells]]
    return items, raters, x - x[:1], ratings[cells]  # so that a constant is exactly 0


def _draw_variance_factors(
    squares: FloatArray, max_df: float, rng: np.random.Generator
) -> FloatArray:
    """Draw the ratio of a variance to its estimate, which is the mean of `squares`."""
    df = min(_compute_df(squares), max_df)
    return df / rng.chisquare(df, _DRAW_COUNT)


def _compute_df(squares: FloatArray) -> float:
    """Return Satterthwaite's degrees of freedom for the mean of `squares`."""
    variance = squares.var(ddof=1) / len(squares)
    return max(float(2 * squares.mean() ** 2 / variance), 1) if variance else np.inf


def _count_raters(error: ArrayLike, explained: ArrayLike, unexplained: ArrayLike) -> FloatArray:
    error, explained, unexplained = map(np.asarray, (error, explained, unexplained))
    with np.errstate(divide="ignore", invalid="ignore"):
        counts = error / (explained + unexplained) * explained / unexplained
    return np.where(explained > 0, np.where(unexplained > 1e-9 * explained, counts, np.inf), 0)


def _iter_variables(values: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each category with its items' values, in a column for each source and variable."""
    # The items file's columns describe the materials, and are there unasked.
    groups = values[values["source"] != ITEMS_FILE].groupby("category") if len(values) else ()
    for category, rows in groups:
        yield (
            str(category),
            rows.pivot(index="item", columns=["source", "variable"], values="value"),
        )
