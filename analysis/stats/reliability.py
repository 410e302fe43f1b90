"""Split-half reliability of a pair's norms."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import comb

import numpy as np

from normstudy.analysis.arrays import FloatArray, IndexArray, compute_nanmean
from normstudy.analysis.stats.correlation import average_correlations, compute_ocp, compute_pearson
from normstudy.analysis.stats.resampling import draw_shuffles, iter_block_sizes
from normstudy.analysis.stats.zscores import ZScores
from normstudy.study.items.category import MIN_ITEMS

MAX_SPLITS = 1000
MIN_SPLITS = 50
MIN_BLOCK_SPLITS = 17  # a sparse product with fewer columns takes longer for each
MAX_ITEM_MEANS = 200_000  # splits of many items differ little, so fewer of them are needed


@dataclass(frozen=True)
class SplitHalf:
    """Mean agreement between two halves of the raters, or the reason that it is undefined."""

    r: float = np.nan
    ocp: float = np.nan
    undefined_reason: str = ""

    @property
    def reliability(self) -> float:
        """The Spearman-Brown estimate for all raters, clipped at -1."""
        return float(np.maximum(2 * self.r / (1 + self.r), -1))


def compute_split_half(
    z: ZScores,
    *,
    rng: np.random.Generator,
    items: IndexArray | None = None,
    max_splits: int = MAX_SPLITS,
    with_ocp: bool = True,
) -> SplitHalf:
    """Compare the item means of two halves of the raters, over all splits or many random ones.

    Parameters
    ----------
    z
        One pair's z-scores.
    rng
        The source of the random splits.
    items
        The items to compare, by default all. Each split uses those that both halves rated.
    max_splits
        The greatest number of splits.
    with_ocp
        Whether to compute OCp, which is slower than r.

    Returns
    -------
    SplitHalf
        r, averaged as Fisher's z, and the mean OCp.
    """
    item_count, rater_count = len(z.matrix.items), len(z.matrix.raters)
    if z.matrix.is_means:
        return SplitHalf(undefined_reason="only item means were given, so reliability is unknown")
    if rater_count < 2:
        return SplitHalf(undefined_reason="reliability needs two raters whose answers vary")
    splits = min(max(MAX_ITEM_MEANS // item_count, MIN_SPLITS), max_splits)
    r, ocp = [], [np.empty(0)]
    for members in _iter_splits(rater_count, item_count, splits, rng):
        if items is None and not with_ocp:
            r.append(z.correlate_halves(members))
            continue
        rows = slice(None) if items is None else items
        first, second = (z.compute_subset_means(half)[rows] for half in (members, 1 - members))
        r.append(compute_pearson(first, second))
        if with_ocp:
            ocp.append(compute_ocp(first, second))
    mean_r = average_correlations(np.concatenate(r))
    if np.isnan(mean_r):
        return SplitHalf(
            undefined_reason=f"reliability needs {MIN_ITEMS} items, with differing means, "
            "that both halves of the raters rated"
        )
    return SplitHalf(mean_r, compute_nanmean(np.concatenate(ocp)))


def _iter_splits(
    rater_count: int, item_count: int, splits: int, rng: np.random.Generator
) -> Iterator[FloatArray]:
    """Yield blocks with a column for each split, in which 1 marks the smaller half."""
    # With equal halves, the last rater stays in the second, so that no split is mirrored.
    candidate_count = rater_count if rater_count % 2 else rater_count - 1
    if comb(candidate_count, rater_count // 2) <= splits:
        yield _list_all_splits(rater_count, candidate_count)
    else:
        for size in iter_block_sizes(splits, item_count + rater_count, MIN_BLOCK_SPLITS):
            yield draw_shuffles((np.arange(rater_count) % 2).astype(float), size, rng).T


@cache
def _list_all_splits(rater_count: int, candidate_count: int) -> FloatArray:
    halves = list(combinations(range(candidate_count), rater_count // 2))
    return np.asarray(np.eye(rater_count)[:, halves].sum(axis=2))
