"""Inter-subject correlation, and the permutation test for any agreement among raters."""

import numpy as np

from normstudy.analysis.arrays import BoolArray, FloatArray, Groups
from normstudy.analysis.stats.resampling import draw_shuffles, iter_block_sizes
from normstudy.analysis.stats.zscores import ZScores
from normstudy.study.items.category import MIN_ITEMS

INITIAL_PERMUTATIONS = 99
EARLY_STOP_P = 0.2
MAX_PERMUTATIONS = 1999
MAX_PERMUTED_CELLS = 50_000_000
DECISIVE_SDS = 100  # beyond it, p is under .0001, and a large pair is not permuted


class SharedCells:
    """The cells of `z` whose item has several ratings, on which raters can be compared.

    Attributes
    ----------
    mask
        Which cells of `z.matrix` they are.
    by_rater, values
        Their raters and their z-scores.
    """

    def __init__(self, z: ZScores) -> None:
        matrix = z.matrix
        self.mask: BoolArray = matrix.by_item.count[matrix.item] > 1
        shared = matrix if self.mask.all() else matrix.select_cells(self.mask)
        self.by_rater, self._by_item = shared.by_rater, shared.by_item
        self.values: FloatArray = z.values[self.mask]
        is_measurable = (self.by_rater.count >= MIN_ITEMS)[shared.rater]
        self._standardized = np.where(is_measurable, self.by_rater.standardize(self.values), np.nan)

    def average_others(self, weights: FloatArray) -> FloatArray:
        """Return the other raters' mean z for each cell, by the raters' nonzero `weights`."""
        items, cell_weights = self._by_item, weights[self.by_rater.codes]
        weighted, magnitudes = cell_weights * self.values, np.abs(cell_weights)
        totals = items.sum(weighted)[items.codes] - weighted
        return totals / (items.sum(magnitudes)[items.codes] - magnitudes)

    def correlate_with_others(self, weights: FloatArray) -> FloatArray:
        """Return each rater's r with `average_others`; NaN with under `MIN_ITEMS` cells."""
        others = self.by_rater.standardize(self.average_others(weights))
        return self.by_rater.mean(self._standardized * others).clip(-1, 1)


def compute_isc(z: ZScores) -> FloatArray:
    """Return each rater's r with the mean z of the others, on at least `MIN_ITEMS` shared items."""
    return SharedCells(z).correlate_with_others(np.ones(len(z.matrix.raters)))


def compute_signal_p(z: ZScores, rng: np.random.Generator, sufficient_p: float = 0) -> float:
    """Test for agreement by permuting each rater's ratings among that rater's items.

    The statistic is the sum of products of two raters' z-scores for the same item. The test is
    valid for any size of pair, any lists and any distribution of ratings.

    Parameters
    ----------
    z
        One pair's z-scores.
    rng
        The source of the permutations.
    sufficient_p
        If Cantelli's inequality bounds p by this or less, that bound is returned instead.

    Returns
    -------
    float
        The one-tailed p, or NaN with fewer than two raters.
    """
    if len(z.matrix.raters) < 2:
        return np.nan
    item_totals, counts = z.matrix.by_item.sum(z.within_rater), z.matrix.by_item.count
    observed = _sum_cross_products(item_totals, z)
    # Under permutation its mean is 0, and two ratings of an item add at most 4 to its variance.
    sd_count = observed / np.sqrt(2.0 * counts @ (counts - 1) or 1)
    if sd_count > DECISIVE_SDS and len(z.values) * INITIAL_PERMUTATIONS >= MAX_PERMUTED_CELLS:
        return 1 / (1 + INITIAL_PERMUTATIONS)
    if sd_count > 0 and (bound := float(1 / (1 + sd_count**2))) <= sufficient_p:
        return bound
    null = _sample_null_distribution(z, INITIAL_PERMUTATIONS, rng)
    is_decisive = observed >= 3 * np.abs(null).max() or np.mean(null >= observed) > EARLY_STOP_P
    if not is_decisive:
        permutation_count = min(MAX_PERMUTATIONS, MAX_PERMUTED_CELLS // len(z.values))
        null = np.append(
            null, _sample_null_distribution(z, max(1, permutation_count - len(null)), rng)
        )
    extreme_count = np.count_nonzero(null >= observed - 1e-8 - 1e-5 * abs(observed))  # with ties
    return float((1 + extreme_count) / (1 + len(null)))


def _sum_cross_products(item_totals: FloatArray, z: ZScores) -> FloatArray:
    return np.asarray(np.vecdot(item_totals, item_totals) - z.within_rater @ z.within_rater)


def _sample_null_distribution(z: ZScores, count: int, rng: np.random.Generator) -> FloatArray:
    matrix = z.matrix
    sizes = iter_block_sizes(count, len(matrix.item))
    if matrix.is_complete:
        rows = z.within_rater.reshape(len(matrix.raters), -1)
        totals = (np.ones(len(rows)) @ draw_shuffles(rows, size, rng) for size in sizes)
    else:
        # Raters with equally long lists form a block, whose rows are shuffled in one call.
        lengths = matrix.by_rater.count[matrix.rater]
        blocks = [z.within_rater[lengths == n].reshape(-1, n) for n in np.unique(lengths)]
        item = matrix.item[np.argsort(lengths, kind="stable")]
        sum_by_item = Groups(item, len(matrix.items)).summation
        shuffled = (
            np.hstack([draw_shuffles(rows, size, rng).reshape(size, -1) for rows in blocks])
            for size in sizes
        )
        totals = (np.asarray(sum_by_item @ cells.T).T for cells in shuffled)
    return np.concatenate([_sum_cross_products(block, z) for block in totals])
