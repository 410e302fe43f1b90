"""Exclude a rater who gave one value only if an honest rater with those items rarely would."""

import numpy as np
lazy from scipy.special import log_ndtr, ndtri, stdtr

from normstudy.analysis.arrays import BoolArray, FloatArray, Groups, divide_or_nan
from normstudy.analysis.cleaning.reasons import Reason, ReasonCode, Screening, assign_reasons
from normstudy.analysis.data.matrix import RatingMatrix

STRAIGHT_LINING_ALPHA = 0.001
RESPONSE_CORRELATION_RANGE = (0.2, 0.9)
PRIOR_RATER_COUNT = 2  # the weight of the whole pair's frequencies in those of one item
MIN_ERROR_DF = 2
MIN_ITEMS_WITHOUT_REFERENCE = 5  # if nobody varies, a list this long is presumed to have spread
QUADRATURE_POINTS = 40

# A list has a floor or ceiling effect if `END_PROPORTION` of its ratings lie within `END_WIDTH` of
# one end, and their mean lies within `MAX_MEAN_DISTANCE`. Distances are proportions of the range.
END_PROPORTION = 0.3
END_WIDTH = 0.1
MAX_MEAN_DISTANCE = 0.35


def check_straight_lining(matrix: RatingMatrix) -> Screening:
    """Exclude or flag each rater whose ratings do not vary.

    Parameters
    ----------
    matrix
        The ratings. Raters whose ratings vary are the reference wherever there are any, so that a
        group of straight-liners cannot make its value look common.

    Returns
    -------
    Screening
        A flag for each such rater, and an exclusion where the value is improbable for their items
        and is not explained by a floor or ceiling effect.
    """
    is_varying = matrix.is_varying
    if is_varying.all():
        return Screening()
    item_counts = matrix.by_rater.count
    if is_varying.any():
        is_improbable = _estimate_constant_probability(matrix) < STRAIGHT_LINING_ALPHA
        is_excluded = ~is_varying & is_improbable & (item_counts > 1)
        is_excluded &= ~find_raters_at_scale_end(matrix)
    else:
        is_excluded = item_counts >= MIN_ITEMS_WITHOUT_REFERENCE
    return Screening(
        _describe_raters(matrix, is_excluded, ReasonCode.STRAIGHT_LINING),
        _describe_raters(matrix, ~is_varying, ReasonCode.ONE_VALUE),
    )


def describe_constant_raters(matrix: RatingMatrix) -> dict[str, Reason]:
    """Return a reason for every rater who cannot be z-scored."""
    return _describe_raters(matrix, ~matrix.is_varying, ReasonCode.STRAIGHT_LINING)


def find_raters_at_scale_end(matrix: RatingMatrix) -> BoolArray:
    """Find the raters whose list has a floor or ceiling effect and whose mean is on that side.

    A rater who perceives nothing in a list where most items have none of the feature gives the end
    value, or noise around it. That is not evidence of carelessness.
    """
    rating, weights = matrix.rating, _mask_reference_cells(matrix)
    low, high = rating.min(), rating.max()

    def sum_over_lists(values: FloatArray) -> FloatArray:
        """Sum over the cells of each rater's items, and last over all cells."""
        totals = matrix.by_item.sum(values)
        return np.append(matrix.by_rater.sum(totals[matrix.item]), totals.sum())

    counts, is_at_end = sum_over_lists(weights), np.zeros(len(matrix.raters), bool)
    for distance in (rating - low, high - rating):
        is_near = distance <= END_WIDTH * (high - low)
        proportions = divide_or_nan(sum_over_lists(weights * is_near), counts)
        means = divide_or_nan(sum_over_lists(weights * distance), counts)
        has_effect = (proportions >= END_PROPORTION) & (means <= MAX_MEAN_DISTANCE * (high - low))
        # A short list may lack the effect only by chance, so that of the whole pair counts too.
        is_beyond_mean = matrix.by_rater.mean(distance) <= means[:-1]
        is_at_end |= (has_effect[:-1] | has_effect[-1]) & is_beyond_mean
    return is_at_end


def _estimate_constant_probability(matrix: RatingMatrix) -> FloatArray:
    """For each constant rater, the probability that an honest one gives that value throughout.

    A Gaussian copula correlates a rater's answers, since people have preferred values.
    """
    cells = ~matrix.is_varying[matrix.rater]
    marginal = _estimate_response_probabilities(matrix)[cells]
    correlation = _estimate_response_correlation(matrix.select_varying())
    tendencies, node_weights = np.polynomial.hermite_e.hermegauss(QUADRATURE_POINTS)
    latent = ndtri(marginal)[:, None] + np.sqrt(correlation) * tendencies
    log_conditional = log_ndtr(latent / np.sqrt(1 - correlation))
    log_joint = Groups(matrix.rater[cells], len(matrix.raters)).summation @ log_conditional
    return np.asarray(np.exp(log_joint) @ node_weights / node_weights.sum())


def _estimate_response_correlation(matrix: RatingMatrix) -> float:
    """Return the proportion of the variance within items that is due to raters' own levels."""
    deviations, raters = matrix.by_item.center(matrix.rating), matrix.by_rater
    within = divide_or_nan(
        raters.sum_squared_deviations(deviations).sum(), np.sum(raters.count - 1)
    )
    proportion = 1 - divide_or_nan(within * len(deviations), np.sum(deviations**2))
    return float(np.clip(np.nan_to_num(proportion), *RESPONSE_CORRELATION_RANGE))


def _estimate_response_probabilities(matrix: RatingMatrix) -> FloatArray:
    """For each cell, the probability that another rater gives that rating to that item."""
    values, value = np.unique(matrix.rating, return_inverse=True)
    responses, response = np.unique(matrix.item * len(values) + value, return_inverse=True)
    weights = _mask_reference_cells(matrix)
    reference = matrix.select_cells(weights > 0)
    items = reference.by_item
    # An item has few ratings, so its frequencies are shrunk toward those of the whole pair. That
    # prior is limited by how often a rating lies so far from its item's mean.
    overall = Groups(value, len(values)).sum(weights)[value] / weights.sum()
    df = np.maximum(items.count - 1, 0).sum()
    sd = np.sqrt(divide_or_nan(items.sum_squared_deviations(reference.rating).sum(), df))
    half_step = np.diff(values).min(initial=np.ptp(values)) / 2
    distance = np.abs(matrix.rating - items.mean(reference.rating)[matrix.item]) - half_step
    prior = np.fmin(overall, stdtr(max(df, MIN_ERROR_DF), -distance / np.fmax(sd, half_step)))
    matches = Groups(response, len(responses)).sum(weights)[response] - weights
    other_counts = items.count[matrix.item] - weights
    return divide_or_nan(matches + PRIOR_RATER_COUNT * prior, other_counts + PRIOR_RATER_COUNT)


def _mask_reference_cells(matrix: RatingMatrix) -> FloatArray:
    """Return 1 for the cells of varying raters, and for those of items that have no such rater."""
    weights = matrix.is_varying[matrix.rater].astype(float)
    return np.where(matrix.by_item.sum(weights)[matrix.item] > 0, weights, 1.0)


def _describe_raters(matrix: RatingMatrix, mask: BoolArray, code: ReasonCode) -> dict[str, Reason]:
    counts, ratings = matrix.by_rater.count, matrix.by_rater.mean(matrix.rating)
    reasons = assign_reasons(code, matrix.raters, mask, item_count=counts, rating=ratings)
    return reasons | assign_reasons(ReasonCode.ONE_ITEM, matrix.raters, mask & (counts == 1))
