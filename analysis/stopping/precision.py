"""The reliability and item standard error that `analyze` is expected to report for a design."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from normstudy.analysis.arrays import IndexArray

SAMPLE_COUNT = 5000  # of items; the sampling error of a reliability is then under .003


@dataclass(frozen=True)
class Design:
    """How the raters of one pair are spread over its items."""

    list_count: int
    lists_per_item: tuple[int, ...]  # over 1 for calibrators, controls and best-worst items
    unknown_rates: tuple[float, ...]  # a sample of items' proportions of unknown answers
    offset_variance: float  # of the raters' mean ratings, in z units

    def predict_reliability(self, icc: float, raters: int) -> float:
        """Return the split-half reliability with `raters` usable raters on each list."""
        signal = icc * _compute_sample_sizes(self, raters)[0]
        return signal / (signal + 1 - icc)

    def predict_standard_error(self, icc: float, raters: int) -> float:
        """Return the root mean square of `z_se` with `raters` usable raters on each list."""
        variance = (1 - icc) / _compute_sample_sizes(self, raters)[1]
        if self.list_count > 1 and self.offset_variance:
            variance += self._predict_linking_variance(icc, raters)
        return float(np.sqrt(variance))

    def _predict_linking_variance(self, icc: float, raters: int) -> float:
        """Approximate `LinkingModel.estimate_linking_variance`, for lists dealt at random."""
        shared_count = self.lists_per_item.count(self.list_count)
        offset_error = 1 / (1 / self.offset_variance + shared_count / (1 - icc))
        list_error = offset_error / raters
        list_variance = icc * self.list_count / len(self.lists_per_item)
        weight = list_variance / (list_variance + list_error)
        proportion = weight + (1 - weight) * min(1, 2 / self.list_count)
        return proportion * list_error * (1 - 1 / self.list_count)


def compute_effective_count(rating_counts: IndexArray, rater_count: int) -> float:
    """Return the ratings per item for which Spearman-Brown's formula gives split-half reliability.

    It is less than the mean of `rating_counts` unless every rater rates every item, because a
    random half of the `rater_count` raters then has an unequal share of an item's ratings.
    """
    counts = np.tile(rating_counts, -(-SAMPLE_COUNT // len(rating_counts)))
    first = np.random.default_rng(0).hypergeometric(counts, rater_count - counts, rater_count // 2)
    halves = np.array([first, counts - first])
    halves = halves[:, halves.all(axis=0)]
    return float(2 / np.mean(1 / halves)) if halves.size else 0.0


@lru_cache(maxsize=1024)  # the pairs of a category often share a design
def _compute_sample_sizes(design: Design, raters: int) -> tuple[float, float]:
    """Return the effective ratings per item for the reliability, and for the standard error."""
    rng = np.random.default_rng(0)
    showings = raters * _select_quantiles(design.lists_per_item)
    counts = rng.binomial(showings, 1 - rng.permutation(_select_quantiles(design.unknown_rates)))
    harmonic_mean = float(1 / np.mean(1 / counts[counts > 0])) if counts.any() else np.nan
    return compute_effective_count(counts, raters * design.list_count), harmonic_mean


def _select_quantiles(values: tuple[float, ...]) -> np.ndarray:
    return np.sort(values)[np.arange(SAMPLE_COUNT) * len(values) // SAMPLE_COUNT]
