"""Each rater's agreement with a consensus that no minority of raters can define."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from normstudy.analysis.arrays import BoolArray, FloatArray, Groups, compute_median, divide_or_nan
from normstudy.analysis.designs.dispatch import compute_agreement_p, standardize_matrix
from normstudy.analysis.stats.agreement import SharedCells
from normstudy.analysis.stats.correlation import to_fisher_z
from normstudy.analysis.stats.zscores import ZScores, build_table

REWEIGHTING_ROUNDS = 4
MIN_WEIGHT = 0.01  # so that an item stays shared when its other raters have no r
MIN_SHARED_ITEMS = 8
MAX_COMPARED_PER_ITEM = 100  # keeps the work linear where everyone rates the same items
DUPLICATE_R_SQUARED = 0.98  # above it, two raters' residuals are no evidence of a minority view


@dataclass(frozen=True, eq=False)
class RaterAgreement:
    """For each rater, r with the weighted mean of the others, and the cells that it rests on."""

    r: FloatArray
    cells: SharedCells

    @cached_property
    def item_count(self) -> FloatArray:
        return self.cells.by_rater.count.astype(float)

    @cached_property
    def fisher_z(self) -> FloatArray:
        return to_fisher_z(self.r)

    @cached_property
    def standard_error(self) -> FloatArray:
        return compute_fisher_standard_error(self.item_count)


def compute_fisher_standard_error(item_count: FloatArray | float) -> FloatArray:
    """Return the standard error of Fisher's z for `item_count` items."""
    return np.asarray(1 / np.sqrt(np.maximum(item_count - 3, 1)))


def compute_rater_agreement(z: ZScores) -> RaterAgreement:
    """Correlate each rater with a mean of the others that weights them by their own r.

    Random raters get almost no weight and reversed ones a negative weight. No weight exceeds the
    median rater's, so a small group that agrees closely cannot dominate. The weights are never
    used in the norms.
    """
    # Starting without a rater's own answers would set each of two equal subgroups against the rest.
    r = z.matrix.by_rater.correlate(z.values, z.item_means[z.matrix.item])
    cells = SharedCells(z)
    for _ in range(REWEIGHTING_ROUNDS):
        r = cells.correlate_with_others(_compute_weights(r))
    return RaterAgreement(r if _compute_weights(r).sum() >= 0 else -r, cells)


def compute_residual_similarity(
    z: ZScores, agreement: RaterAgreement, mask: BoolArray
) -> FloatArray:
    """Measure how far the raters in `mask` depart from the consensus in the ways that others do.

    A minority's residuals recur in other raters, and a random rater's do not. The result is the
    sum of a rater's squared correlations of residuals, in standard errors above its expectation.
    """
    similarity = np.full(len(mask), np.nan)
    if not mask.any():
        return similarity
    matrix, selected = z.matrix, np.flatnonzero(mask)
    residual, rated = _compute_residuals(agreement), agreement.cells.mask.astype(float)
    stride = 1 + matrix.by_item.count[matrix.item] // MAX_COMPARED_PER_ITEM
    compared = rated * (matrix.rater % stride == 0)
    own_items, own_residuals = (
        build_table(matrix, cells)[:, selected].T for cells in (rated, residual)
    )
    overlap = own_items @ build_table(matrix, compared)
    rows, columns = (overlap >= MIN_SHARED_ITEMS).nonzero()
    is_other = selected[rows] != columns
    if not is_other.any():
        return similarity
    index = rows[is_other], columns[is_other]
    products = (own_residuals @ build_table(matrix, residual * compared))[index]
    chi_square = divide_or_nan(
        products**2, (own_items @ build_table(matrix, residual**2 * compared))[index]
    )
    is_distinct = chi_square < DUPLICATE_R_SQUARED * (overlap[index] - 2)
    partners = Groups(index[0][is_distinct].astype(np.intp), len(selected))
    excess = partners.sum(chi_square[is_distinct] - 1)
    similarity[selected] = divide_or_nan(excess, np.sqrt(2 * partners.count))
    return similarity


def compute_opposed_signal_p(z: ZScores, rng: np.random.Generator) -> float:
    """Test for signal after reversing the raters who oppose the consensus.

    Half the items select those raters and the other half are tested. Otherwise noise would pass.
    """
    matrix = z.matrix
    is_tested: BoolArray = matrix.item % 2 == 0
    training = standardize_matrix(matrix.select_cells(~is_tested), link_lists=False)
    if len(training.matrix.raters) < 2:
        return np.nan
    opposed = matrix.raters.isin(training.matrix.raters[compute_rater_agreement(training).r < 0])
    tested = matrix.reverse_raters(opposed).select_cells(is_tested)
    return compute_agreement_p(standardize_matrix(tested, link_lists=False), rng)


def _compute_weights(r: FloatArray) -> FloatArray:
    weights = np.where(np.abs(r) > MIN_WEIGHT, r, MIN_WEIGHT)
    limit = compute_median(np.abs(weights))
    return weights.clip(-limit, limit)


def _compute_residuals(agreement: RaterAgreement) -> FloatArray:
    """Regress each rater's shared cells on the consensus, and scale the residuals to an SD of 1."""
    shared, raters = agreement.cells, agreement.cells.by_rater
    own = raters.center(shared.values)
    consensus = raters.center(shared.average_others(_compute_weights(agreement.r)))
    slope = divide_or_nan(raters.sum(own * consensus), raters.sum(consensus**2))
    unscaled = own - consensus * slope[raters.codes]
    sd = np.sqrt(divide_or_nan(raters.sum(unscaled**2), raters.count - 2))
    residuals = np.zeros(len(shared.mask))
    residuals[shared.mask] = divide_or_nan(unscaled, sd[raters.codes])
    return np.where(np.isnan(residuals), 0, residuals)
