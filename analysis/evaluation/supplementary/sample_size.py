"""Inter-subject correlation (ISC) as a function of the number of other raters."""

import math
from functools import cache

import numpy as np

from normstudy.analysis.arrays import FloatArray, Groups, IndexArray, compute_median, divide_or_nan
from normstudy.analysis.by_pair import Columns
from normstudy.analysis.stats.correlation import to_fisher_z
from normstudy.analysis.stats.resampling import draw_shuffles
from normstudy.analysis.stats.zscores import ZScores
from normstudy.study.items.category import MIN_ITEMS

ISC_TOLERANCE = 0.025  # the shortfall at which a subset counts as sufficient
MIN_RATINGS_PER_ITEM = 5  # for the median item
SUBSET_COUNT = 250  # per subset size
MAX_CELLS = 200_000  # with many items, a few subsets give a stable estimate
MAX_CONSECUTIVE_SIZE = 30  # larger subset sizes are spaced geometrically


def compute_median_rating_count(z: ZScores) -> int:
    """Return the median number of ratings per item."""
    return int(compute_median(z.matrix.by_item.count))


def compute_isc_by_subset_size(z: ZScores, *, rng: np.random.Generator) -> Columns:
    """Compute the mean ISC against random subsets of the other raters.

    Parameters
    ----------
    z
        The kept raters' z-scores.
    rng
        Source of the subsets.

    Returns
    -------
    Columns
        One row per subset size `others`, with `isc` and its `shortfall` from the ISC against all
        raters. If raters saw different items, `others` counts each item's other ratings.
    """
    rater_count, sizes = len(z.matrix.raters), _list_sizes(compute_median_rating_count(z) - 1)
    round_count = min(math.ceil(SUBSET_COUNT / rater_count), math.ceil(MAX_CELLS / len(z.values)))
    ranks = draw_shuffles(np.arange(rater_count), round_count, rng)
    if z.matrix.is_complete and rater_count <= MAX_CONSECUTIVE_SIZE:
        correlations = _correlate_complete_subsets(z, ranks)[[*range(len(sizes)), -1]]
    else:
        subsets = _CyclicSubsets(z, ranks)
        correlations = np.array([subsets.compute_isc(size) for size in (*sizes, rater_count)])
    is_defined = ~np.isnan(correlations)
    totals = to_fisher_z(correlations).sum(axis=1, where=is_defined)
    isc = np.tanh(divide_or_nan(totals, is_defined.sum(axis=1)))
    return {"others": np.array(sizes), "isc": isc[:-1], "shortfall": isc[-1] - isc[:-1]}


def _correlate_complete_subsets(z: ZScores, ranks: IndexArray) -> FloatArray:
    """Return `_CyclicSubsets.compute_isc` for each size from 1, if all raters had the same items.

    Every r then follows from the raters' covariances, whatever the number of items.
    """
    rater_count = ranks.shape[1]
    rows = z.values.reshape(rater_count, -1)
    rows = rows - rows.mean(axis=1, keepdims=True)
    covariances = rows @ rows.T / (rows.shape[1] if rows.shape[1] >= MIN_ITEMS else np.nan)
    steps = np.arange(rater_count)
    # A column for each rater of each round: that rater, and then the successors.
    cycles = ranks.argsort()[:, (steps[:, None] + steps) % rater_count].reshape(-1, rater_count).T
    own, others = cycles[0], cycles[1:]
    products = covariances[own, others].cumsum(axis=0)
    # A further member adds its variance, and twice its covariance with each earlier one.
    between = covariances.take(others[:, None] * rater_count + others)
    weights = 2 * np.tri(rater_count - 1) - np.eye(rater_count - 1)
    variances = (weights[:, None] @ between)[:, 0].cumsum(axis=0)
    scales = variances * covariances[own, own]
    return np.asarray(products / np.sqrt(np.where(scales > 1e-12, scales, np.nan)))


@cache
def _list_sizes(max_size: int) -> list[int]:
    spaced = np.geomspace(min(max_size, MAX_CONSECUTIVE_SIZE), max_size, 10).round().astype(int)
    return sorted({*range(1, spaced[0]), *spaced.tolist()})


class _CyclicSubsets:
    """Random subsets of raters whose means take constant time, by prefix sums.

    In each round, an item's raters are put in a random cyclic order. A rater's subset of a given
    size is that many successors in the cycle.
    """

    def __init__(self, z: ZScores, rater_ranks: IndexArray) -> None:
        matrix, (round_count, rater_count) = z.matrix, rater_ranks.shape
        offsets = np.arange(round_count)[:, None]
        ranks = rater_ranks[:, matrix.rater]
        cycles = (matrix.item + len(matrix.items) * offsets).ravel()
        order = np.argsort(cycles * rater_count + ranks.ravel())
        cycles, values = cycles[order], z.values[order % len(z.values)]
        lengths = np.bincount(cycles)
        rater_codes = (ranks + rater_count * offsets).ravel()[order]
        cells = np.flatnonzero((lengths[cycles] > 1) & (rater_codes % rater_count < SUBSET_COUNT))
        self.raters = Groups(rater_codes[cells], round_count * rater_count)
        is_measurable = (self.raters.count >= MIN_ITEMS)[self.raters.codes]
        self.standardized = np.where(is_measurable, self.raters.standardize(values[cells]), np.nan)

        # Each cycle is stored twice in a row, so that no subset wraps around.
        firsts = np.arange(len(values)) + (lengths.cumsum() - lengths)[cycles]
        doubled = np.empty(2 * len(values))
        doubled[firsts] = doubled[firsts + lengths[cycles]] = values
        self.sums, self.starts = doubled.cumsum(), firsts[cells]
        self.initial_sums, self.other_counts = self.sums[self.starts], lengths[cycles[cells]] - 1

    def compute_isc(self, subset_size: int) -> FloatArray:
        """Correlate each rater, in each round, with the mean of `subset_size` successors."""
        sizes = np.minimum(subset_size, self.other_counts)
        means = (self.sums[self.starts + sizes] - self.initial_sums) / sizes
        sd = np.sqrt(self.raters.mean(self.raters.center(means) ** 2))
        return self.raters.mean(self.standardized * means) / np.where(sd > 1e-9, sd, np.nan)
