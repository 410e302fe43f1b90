"""Intraclass correlations (Shrout & Fleiss 1979) and Cronbach's alpha, from every cell."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse.linalg import LinearOperator, lsqr

from normstudy.analysis.arrays import has_variance
from normstudy.analysis.data.matrix import RatingMatrix


@dataclass(frozen=True)
class Intraclass:
    """One pair's coefficients. Each is NaN where the design leaves it undefined."""

    icc1: float = np.nan  # one rating, when each item may have its own raters
    icc2_1: float = np.nan  # one rating, absolute agreement, raters a random sample
    icc2_k: float = np.nan  # the same, for an item's mean rating
    alpha: float = np.nan  # for complete tables only


def compute_intraclass(matrix: RatingMatrix) -> Intraclass:
    """Compute ICC(1) from one-way ANOVA, and the others from crossed variance components.

    Parameters
    ----------
    matrix
        The ratings of one pair, in any incomplete design.
    """
    counts = matrix.by_item.count[matrix.by_item.count > 0]
    cell_count, item_count = len(matrix.rating), len(counts)
    if (
        item_count < 2
        or cell_count == item_count
        or not has_variance(matrix.rating.std(), matrix.rating.mean())
    ):
        return Intraclass()
    total = cell_count * matrix.rating.var()
    within_items = matrix.by_item.sum_squared_deviations(matrix.rating).sum()
    noise = within_items / (cell_count - item_count)
    typical_count = (cell_count - (counts**2).sum() / cell_count) / (item_count - 1)
    item, rater, error = estimate_variance_components(matrix)
    k = 1 / np.mean(1 / counts)  # the harmonic mean, since an item mean's error goes as 1 / count
    return Intraclass(
        icc1=_compute_variance_proportion(
            ((total - within_items) / (item_count - 1) - noise) / typical_count, noise
        ),
        icc2_1=_compute_variance_proportion(item, rater + error),
        icc2_k=_compute_variance_proportion(item, (rater + error) / k),
        alpha=_compute_variance_proportion(item, error / k) if matrix.is_complete else np.nan,
    )


def _compute_variance_proportion(signal: float, noise: float) -> float:
    total = signal + noise
    return signal / total if total > 1e-9 * abs(noise) else np.nan


class VarianceComponents(NamedTuple):
    item: float = np.nan
    rater: float = np.nan
    error: float = np.nan


def estimate_variance_components(matrix: RatingMatrix) -> VarianceComponents:
    """Estimate crossed variance components by Henderson's method III.

    On a complete table this is two-way ANOVA. It is unbiased whichever cells are missing, so an
    estimate can be negative.

    Parameters
    ----------
    matrix
        The ratings of one pair.

    Returns
    -------
    VarianceComponents
        All NaN if the raters overlap too little to separate rater effects from error.
    """
    cell_count, rater_count = len(matrix.rating), len(matrix.raters)
    item_count = int(np.count_nonzero(matrix.by_item.count))
    if cell_count <= max(item_count, rater_count):
        return VarianceComponents()
    residual, block_count = _fit_items_and_raters(matrix)
    residual_df = cell_count - item_count - rater_count + block_count
    if residual_df < 1:
        return VarianceComponents()
    error = residual / residual_df
    item, rater = (
        (groups.sum_squared_deviations(matrix.rating).sum() - residual - df * error)
        / (cell_count - group_count)
        for groups, group_count, df in (
            (matrix.by_rater, rater_count, item_count - block_count),
            (matrix.by_item, item_count, rater_count - block_count),
        )
    )
    return VarianceComponents(float(item), float(rater), error)


def _fit_items_and_raters(matrix: RatingMatrix) -> tuple[float, int]:
    """The residual sum of squares of item + rater effects, and the count of unlinked blocks."""
    by_item, by_rater = matrix.by_item, matrix.by_rater
    deviations = by_item.center(matrix.rating)
    if matrix.is_complete:
        return float((by_rater.center(deviations) ** 2).sum()), 1

    rater_effects = LinearOperator(
        (len(deviations), len(matrix.raters)),
        matvec=lambda effects: by_item.center(effects[matrix.rater]),
        rmatvec=lambda values: by_rater.sum(by_item.center(values)),
        dtype=float,
    )
    residual_norm = lsqr(rater_effects, deviations, atol=1e-8, btol=1e-8)[3]
    return float(residual_norm**2), int(matrix.label_connected_raters().max()) + 1
