"""Distinguish careless raters from those who only disagree, in a pair that has signal."""

from collections.abc import Collection

import numpy as np

from normstudy.analysis.arrays import BoolArray, FloatArray
from normstudy.analysis.cleaning.agreement.consensus import (
    MIN_SHARED_ITEMS,
    RaterAgreement,
    compute_rater_agreement,
    compute_residual_similarity,
)
from normstudy.analysis.cleaning.reasons import Reason, ReasonCode, Screening, assign_reasons
from normstudy.analysis.cleaning.straight_lining import find_raters_at_scale_end
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.stats.zscores import ZScores

MIN_RATERS = 4
MAX_SHORT_LIST_LENGTH = 24
REFERENCE_QUANTILE = 0.8
MIN_SUBGROUP_PROPORTION = 0.2

# Proportions of the reference Fisher z.
LOW_AGREEMENT_PROPORTION = 0.3
SPEEDING_PROPORTION = 0.5
REVERSED_PROPORTION = 0.5

# Numbers of standard errors.
ABOVE_ZERO_SE = 3.0
BELOW_REFERENCE_SE = 3.4
BELOW_REFERENCE_SHORT_LIST_SE = 4.1  # on a short list, a few unusual items can lower an honest r
REVERSED_SE = 2.0
MINORITY_SE = 2.5
SUBGROUP_SE = 4.0


def check_agreement(
    z: ZScores, *, speeders: Collection[str] = ()
) -> tuple[Screening, Reason | None]:
    """Exclude the raters whose agreement is near zero and far below that of their items' raters.

    Parameters
    ----------
    z
        The z-scores of the raters whom no other rule excluded.
    speeders
        The names of raters who get a higher agreement cutoff.

    Returns
    -------
    screening : Screening
        Exclusions, and flags for reversed raters, minority views and untestable raters.
    subgroups : Reason or None
        Set if enough raters are reversed or share a minority view.
    """
    raters = z.matrix.raters
    if len(raters) < MIN_RATERS:
        return Screening(), None
    agreement = compute_rater_agreement(z)
    score, error = agreement.fisher_z, agreement.standard_error
    reference = _compute_reference(z.matrix, agreement)
    is_reversed = (score < -ABOVE_ZERO_SE * error) | (
        score < -np.maximum(REVERSED_SE * error, REVERSED_PROPORTION * reference)
    )
    has_enough_items = agreement.item_count >= MIN_SHARED_ITEMS
    is_speeder = raters.isin(speeders) if speeders else np.zeros(len(raters), bool)
    speeding_cutoff = np.minimum(ABOVE_ZERO_SE * error, SPEEDING_PROPORTION * reference)
    is_speeding = is_speeder & (score < speeding_cutoff)
    is_distant = ~is_speeding & (score < LOW_AGREEMENT_PROPORTION * reference)
    # It matters only for those raters, and most pairs have none.
    is_at_scale_end = is_speeding | is_distant
    if is_at_scale_end.any():
        is_at_scale_end &= find_raters_at_scale_end(z.matrix)
    is_tested = has_enough_items & ~is_reversed & ~is_at_scale_end
    is_speeding &= is_tested
    is_distant &= is_tested
    similarity = compute_residual_similarity(z, agreement, is_distant)
    is_minority = similarity > MINORITY_SE
    cutoff = _compute_cutoff(agreement, reference)
    is_low = is_distant & ~is_minority & (score < cutoff)

    def assign_code(
        code: ReasonCode, mask: BoolArray, z_cutoff: FloatArray = cutoff
    ) -> dict[str, Reason]:
        if not mask.any():
            return {}
        values = {"cutoff": np.tanh(z_cutoff), "reference_r": np.tanh(reference)}
        return assign_reasons(
            code, raters, mask, r=agreement.r, item_count=agreement.item_count, **values
        )

    exclusions = assign_code(ReasonCode.LOW_AGREEMENT, is_low)
    exclusions |= assign_code(ReasonCode.SPEEDING, is_speeding, speeding_cutoff)
    is_untestable = (~has_enough_items | (cutoff < 0)) & ~is_speeder
    flags = {
        **assign_code(ReasonCode.TOO_FEW_ITEMS, is_untestable),
        **assign_code(ReasonCode.AT_SCALE_END, is_at_scale_end & (score < cutoff)),
        **assign_code(ReasonCode.MINORITY_VIEW, is_minority),
        **assign_code(ReasonCode.REVERSED, is_reversed),
    }
    kept_count = len(raters) - len(exclusions)
    subgroups = _detect_subgroups(is_reversed, similarity > SUBGROUP_SE, kept_count)
    return Screening(exclusions, flags), subgroups


def _compute_cutoff(agreement: RaterAgreement, reference: FloatArray) -> FloatArray:
    """Return the Fisher z under which each rater has low agreement."""
    error, is_short = agreement.standard_error, agreement.item_count <= MAX_SHORT_LIST_LENGTH
    margin = error * np.where(is_short, BELOW_REFERENCE_SHORT_LIST_SE, BELOW_REFERENCE_SE)
    limit = np.minimum(ABOVE_ZERO_SE * error, LOW_AGREEMENT_PROPORTION * reference)
    return np.asarray(np.minimum(limit, reference - margin))


def _compute_reference(matrix: RatingMatrix, agreement: RaterAgreement) -> FloatArray:
    """For each rater, a high quantile of an item's raters' |Fisher z|, averaged over their items.

    Lists differ in spread, so a rater is compared only with those who had the same items. Unlike
    the median, a high quantile stays among the honest raters when many others are random.
    """
    magnitude = np.abs(agreement.fisher_z)
    if np.isnan(magnitude).any():
        matrix = matrix.select_cells(~np.isnan(magnitude)[matrix.rater])
    quantiles = matrix.by_item.compute_quantile(magnitude[matrix.rater], REFERENCE_QUANTILE)
    return matrix.by_rater.mean(quantiles[matrix.item])


def _detect_subgroups(
    is_opposed: BoolArray, is_unrelated: BoolArray, rater_count: int
) -> Reason | None:
    subgroup_size = int((is_opposed | is_unrelated).sum())
    if subgroup_size < max(2, MIN_SUBGROUP_PROPORTION * rater_count):
        return None
    is_mainly_opposed = is_opposed.sum() >= is_unrelated.sum()
    code = ReasonCode.OPPOSED_SUBGROUP if is_mainly_opposed else ReasonCode.UNRELATED_SUBGROUP
    return Reason(code, {"subgroup_size": subgroup_size, "rater_count": rater_count})
