"""Separate raters' offsets from differences between their lists."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from normstudy.analysis.arrays import FloatArray, divide_or_nan
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.stats.intraclass import estimate_variance_components
from normstudy.analysis.stats.resampling import create_rng, iter_block_sizes

PENALTY_RANGE = (1e-3, 1e6)
SOLVER_TOLERANCE = 1e-3  # of the initial residual norm
MAX_SOLVER_ITERATIONS = 100

# Simulated cells in all, and the least and greatest number of draws, for each use of the errors.
SHRINKAGE_DRAWS = (200_000, 4, 200)
STANDARD_ERROR_DRAWS = (20_000_000, 30, 400)


class _Subsets(NamedTuple):
    """Subsets of the raters, with a column for each."""

    members: FloatArray
    item_counts: FloatArray  # at least 1, as a divisor
    item_means: FloatArray


class LinkingModel:
    """The model rating = item + rater offset + error, with fixed items and random offsets.

    Items that raters share, such as calibrators, determine the offsets. The mean offset of raters
    who share no item with the others is confounded with the mean of their list, so each list's
    mean is then shrunk toward the grand mean by its estimated reliability.

    Arrays named `members` have a row for each rater and a column of 0s and 1s for each subset.

    Parameters
    ----------
    matrix
        The ratings of one pair.
    """

    def __init__(self, matrix: RatingMatrix) -> None:
        self.matrix = matrix
        self.rated = matrix.incidence
        self._rated_by_rater = self.rated.T
        self._ratings = matrix.to_sparse(matrix.rating)
        self._list_lengths = matrix.by_rater.count[:, None]
        self._inverse_counts = matrix.by_rater.mean(1 / matrix.by_item.count[matrix.item])[:, None]
        self._rater_means = matrix.by_rater.mean(matrix.rating)[:, None]
        self._rater_totals = matrix.by_rater.sum(matrix.rating)[:, None]
        self._everyone = self._summarize_subsets(np.ones((len(matrix.raters), 1)))
        components = np.maximum(np.nan_to_num(estimate_variance_components(matrix)), 0)
        self._item_variance, self._offset_variance, self.error_variance = components
        penalty = np.nan_to_num(
            divide_or_nan(self.error_variance, self._offset_variance), nan=np.inf
        )
        self._penalty = float(np.clip(penalty, *PENALTY_RANGE))

    @property
    def offset_df(self) -> float:
        """The effective degrees of freedom that the fitted offsets take from the residuals."""
        return float(np.sum(self._list_lengths / (self._list_lengths + self._penalty)))

    @cached_property
    def item_effects(self) -> FloatArray:
        """Each item's mean rating after its raters' offsets are removed, before shrinkage."""
        return self._compute_item_effects(self._offsets, self._everyone)[:, 0]

    @cached_property
    def levels(self) -> FloatArray:
        """`estimate_levels` for all raters together."""
        return self._compute_levels(self._offsets, self._everyone)[:, 0]

    def estimate_levels(self, members: FloatArray) -> FloatArray:
        """Return each rater's mean rating without their offset, using only each subset's data."""
        subsets = self._summarize_subsets(members)
        return self._compute_levels(self._fit_offsets(subsets), subsets)

    def estimate_linking_variance(self) -> FloatArray:
        """Return the variance that errors in the offsets add to each item's mean."""
        weights = self._compute_list_weights(self._everyone.members)
        weight = self._aggregate_by_item(weights, self._everyone)[:, 0]
        # The weight is itself an estimate, and a rough one from few lists (after Morris 1983).
        list_count = len(weight) / self._list_lengths.mean()
        proportion = weight + (1 - weight) * min(1, 2 / list_count)
        return np.asarray(proportion * self._simulate_linking_errors(*STANDARD_ERROR_DRAWS)[0])

    @cached_property
    def _offsets(self) -> FloatArray:
        return self._fit_offsets(self._everyone)

    def _summarize_subsets(self, members: FloatArray) -> _Subsets:
        item_counts = np.maximum(self.rated @ members, 1)
        return _Subsets(members, item_counts, (self._ratings @ members) / item_counts)

    def _fit_offsets(self, subsets: _Subsets) -> FloatArray:
        totals = self._rater_totals - self._rated_by_rater @ subsets.item_means
        return self._fit_normal_equations(subsets.members * totals, subsets)

    def _compute_levels(self, offsets: FloatArray, subsets: _Subsets) -> FloatArray:
        effects = self._compute_item_effects(offsets, subsets)
        list_means = self._compute_list_means(effects, subsets.members)
        unreliable_part = (1 - self._compute_list_weights(subsets.members)) * list_means
        return np.asarray(self._rater_means - offsets - unreliable_part)

    def _compute_item_effects(self, offsets: FloatArray, subsets: _Subsets) -> FloatArray:
        return subsets.item_means - self._aggregate_by_item(offsets, subsets)

    def _aggregate_by_item(self, rater_values: FloatArray, subsets: _Subsets) -> FloatArray:
        return np.asarray(self.rated @ (rater_values * subsets.members) / subsets.item_counts)

    def _compute_list_means(self, item_values: FloatArray, members: FloatArray) -> FloatArray:
        """Return the mean of `item_values` over each rater's items, less the grand mean."""
        totals = self._rated_by_rater @ item_values
        grand_mean = (members * totals).sum(axis=0) / (members * self._list_lengths).sum(axis=0)
        return np.asarray(totals / self._list_lengths - grand_mean)

    def _compute_list_weights(self, members: FloatArray) -> FloatArray:
        """Return each list mean's reliability over that of the item means, which are not shrunk."""
        true_variance, linking_variance = self._list_variances
        fraction = members.mean(axis=0)
        list_noise = divide_or_nan(linking_variance / fraction, true_variance)
        item_noise = divide_or_nan(
            self.error_variance * self._inverse_counts / fraction, self._item_variance
        )
        weights = (1 + np.nan_to_num(item_noise)) / (1 + np.nan_to_num(list_noise, nan=np.inf))
        return np.asarray(np.minimum(weights, 1))

    @cached_property
    def _list_variances(self) -> tuple[FloatArray, FloatArray]:
        """For each rater, the true variance of their list's mean and that of its linking error."""
        matrix = self.matrix
        # The simulated variance is pooled over raters, then spread by their items' rating counts.
        pooled = self._simulate_linking_errors(*SHRINKAGE_DRAWS)[1]
        linking = pooled * self._inverse_counts / self._inverse_counts.mean()
        # Even lists that were dealt at random differ, by the sampling error of their items.
        item_count = np.count_nonzero(matrix.by_item.count)
        sampling = self._item_variance * (1 / self._list_lengths - 1 / item_count)
        observed = self._compute_list_means(self.item_effects[:, None], self._everyone.members)
        excess = max(0.0, float(np.mean(observed**2 - sampling - linking)))
        return sampling + excess, linking

    def _simulate_linking_errors(
        self, cell_budget: int, min_draws: int, max_draws: int
    ) -> tuple[FloatArray, float]:
        """Return the linking error's variance for each item, and its mean over list means."""
        matrix, cell_count = self.matrix, len(self.matrix.rating)
        draw_count = int(np.clip(cell_budget // cell_count, min_draws, max_draws))
        rng = create_rng(0, "linking")
        offsets = rng.normal(0, np.sqrt(self._offset_variance), (len(matrix.raters), draw_count))
        sum_by_item, sum_by_rater = matrix.by_item.summation, matrix.by_rater.summation
        item_counts = np.maximum(matrix.by_item.count, 1)[:, None]
        noise_totals = []
        for size in iter_block_sizes(draw_count, cell_count):
            noise = rng.standard_normal((cell_count, size))
            item_means = (sum_by_item @ noise) / item_counts
            noise_totals.append(sum_by_rater @ noise - self._rated_by_rater @ item_means)
        offset_means = self._aggregate_by_item(offsets, self._everyone)
        offset_totals = self._list_lengths * offsets - self._rated_by_rater @ offset_means
        totals = offset_totals + np.sqrt(self.error_variance) * np.hstack(noise_totals)
        fitted = self._fit_normal_equations(totals, self._everyone)
        errors = self._aggregate_by_item(offsets - fitted, self._everyone)
        errors -= np.average(errors, axis=0, weights=matrix.by_item.count)
        list_errors = self._compute_list_means(errors, self._everyone.members)
        return np.mean(errors**2, axis=1), float(np.mean(list_errors**2))

    def _fit_normal_equations(self, totals: FloatArray, subsets: _Subsets) -> FloatArray:
        """Solve the offsets' normal equations by preconditioned conjugate gradients.

        `totals` holds each rater's summed deviations from the item means. scipy's `cg` takes one
        column at a time, which is too slow for the thousand subsets of a split-half estimate.
        """
        diagonal = self._list_lengths + self._penalty
        members, item_counts = subsets.members, subsets.item_counts
        offsets, residual = np.zeros_like(totals), totals.copy()
        direction = residual / diagonal
        norm = initial_norm = np.sum(residual * direction, axis=0)
        for _ in range(MAX_SOLVER_ITERATIONS):
            is_active = norm > SOLVER_TOLERANCE**2 * initial_norm
            if not is_active.any():
                break
            item_means = (self.rated @ direction) / item_counts
            product = diagonal * direction - members * (self._rated_by_rater @ item_means)
            step = np.where(is_active, divide_or_nan(norm, np.sum(direction * product, axis=0)), 0)
            offsets += step * direction
            residual -= step * product
            previous_norm, norm = norm, np.sum(residual**2 / diagonal, axis=0)
            direction = (
                residual / diagonal + np.nan_to_num(divide_or_nan(norm, previous_norm)) * direction
            )
        return offsets
