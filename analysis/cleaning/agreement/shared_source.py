"""Find groups of raters whose answers come from one source, such as a language model."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from math import ceil, sqrt, tanh

import numpy as np
lazy from scipy.special import bdtrc

from normstudy.analysis.arrays import BoolArray, FloatArray, IndexArray, divide_or_nan
from normstudy.analysis.cleaning.agreement.consensus import (
    MIN_SHARED_ITEMS,
    compute_fisher_standard_error,
)
from normstudy.analysis.cleaning.reasons import Reason, ReasonCode, Screening
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.stats.correlation import average_correlations, to_fisher_z
from normstudy.analysis.stats.zscores import ZScores, build_table

MIN_RATERS = 3
MIN_MUTUAL_R = 0.85
MIN_FLAGGED_R = 0.6
MIN_SEPARATION = 0.1  # Fisher z from a group's weakest link to its strongest link outside
MIN_EXCESS = 0.3  # Fisher z that differences in honest raters' precision can explain
EXCESS_SE = 2.0
MAX_EXTRAPOLATION = 1.5  # times a group's Fisher z with its nearest outsider
ROUNDING_VARIANCE = 1 / 60  # in squared steps of the scale
MAX_END_PROPORTION = 0.5
MAJORITY_ALPHA = 0.1
MAX_BATCH_SIZE = 500  # raters compared pairwise, which keeps the work linear


@dataclass(frozen=True)
class _GroupEvidence:
    group_size: int
    rater_count: int  # the group and all who are comparable with it
    r: float
    reference_r: float


def check_shared_sources(matrix: RatingMatrix) -> Screening:
    """Find groups that agree far more closely than their agreement with the others explains.

    Parameters
    ----------
    matrix
        The ratings of the raters whom no other rule has excluded.

    Returns
    -------
    Screening
        A group that is a minority of its items' raters is excluded whole, or flagged if its r is
        under `MIN_MUTUAL_R`. A narrow majority could as well be the careful raters, so it is only
        flagged. A clear majority is the consensus.
    """
    screening = Screening()
    matrix = _remove_items_at_scale_end(matrix.answers.select_varying()).select_varying()
    if len(matrix.raters) < MIN_RATERS:
        return screening
    for batch in _split_batches(matrix):
        for members, evidence in _Comparison(batch).find_groups():
            code = _classify_group(evidence)
            reasons = screening.exclusions if code is ReasonCode.SHARED_SOURCE else screening.flags
            reasons.update(dict.fromkeys(batch.raters[members], Reason(code, asdict(evidence))))
    return screening


def _classify_group(group: _GroupEvidence) -> ReasonCode:
    if 2 * group.group_size >= group.rater_count:
        return ReasonCode.SIMILAR_MAJORITY
    return ReasonCode.SHARED_SOURCE if group.r >= MIN_MUTUAL_R else ReasonCode.SIMILAR_MINORITY


def _is_clear_majority(group_size: int, rater_count: int) -> bool:
    """Apply the sign test."""
    return bool(bdtrc(group_size - 1, rater_count, 0.5) <= MAJORITY_ALPHA)


def _remove_items_at_scale_end(matrix: RatingMatrix) -> RatingMatrix:
    """Remove the items to which most raters gave an end value, since careful ones match there."""
    if not len(matrix.rating):
        return matrix
    ends = (matrix.rating.min(), matrix.rating.max())
    proportions = [matrix.by_item.mean((matrix.rating == end).astype(float)) for end in ends]
    is_kept = np.maximum(*proportions)[matrix.item] <= MAX_END_PROPORTION
    return matrix if is_kept.all() else matrix.select_cells(is_kept)


def _split_batches(matrix: RatingMatrix) -> Iterator[RatingMatrix]:
    """Yield each list's raters, in equal parts of at most `MAX_BATCH_SIZE`."""
    if len(matrix.raters) <= MAX_BATCH_SIZE:
        yield matrix
        return
    rater_counts = matrix.by_item.count[matrix.item]
    is_calibrator = rater_counts > 2 * np.median(matrix.by_item.count[matrix.by_item.count > 0])
    labels = matrix.select_cells(~is_calibrator).label_connected_raters()
    sizes = np.bincount(labels)
    batch = (np.cumsum(sizes) // MAX_BATCH_SIZE)[labels]  # short lists share a batch
    for number in np.unique(batch):
        raters = np.flatnonzero(batch == number)
        part_count = ceil(sizes[labels[raters]].max() / MAX_BATCH_SIZE)
        for part in range(part_count):
            yield matrix.select(np.isin(np.arange(len(labels)), raters[part::part_count]))


class _Comparison:
    """The correlations between all raters of one batch. NaN marks too little overlap."""

    def __init__(self, matrix: RatingMatrix) -> None:
        self.r, self.overlap = _correlate_raters(matrix)
        attenuation, self.informative_counts = _measure_resolution(matrix)
        self.scores = to_fisher_z(np.abs(self.r) * attenuation * attenuation[:, None])
        self.is_comparable: BoolArray = ~np.isnan(self.scores)
        self.similarities = np.where(self.is_comparable, self.scores, 0)
        max_item_count = int(matrix.by_rater.count.max())
        self._min_margin = EXCESS_SE * float(compute_fisher_standard_error(max_item_count))

    def find_groups(self) -> Iterator[tuple[IndexArray, _GroupEvidence]]:
        if (self.r >= MIN_FLAGGED_R).any():
            for members in _find_separated_clusters(self.similarities):
                if evidence := self._test_cluster(members):
                    yield members, evidence

    def _test_cluster(self, members: IndexArray) -> _GroupEvidence | None:
        counts = self.is_comparable[members].sum(axis=0)
        mean_scores = divide_or_nan(self.similarities[members].sum(axis=0), counts)
        counts[members] = 0
        (outsiders,) = counts.nonzero()
        if not len(outsiders) or _is_clear_majority(len(members), len(members) + len(outsiders)):
            return None
        within, outside = mean_scores[members], mean_scores[outsiders]
        # Most clusters fail even with the least possible reference and margin.
        max_excess = within.sum() / len(members) - outside.max()
        if not max_excess > MIN_EXCESS + self._min_margin / sqrt(len(members) - 1):
            return None
        inside = np.ix_(members, members)
        r = average_correlations(self.r[inside].ravel())
        # A rater who is the mirror image of others has reversed their view, not copied it.
        if r < MIN_FLAGGED_R or (self.r[inside] < 0).any():
            return None
        reference = self._compute_reference(outside, outsiders)
        excess = within - reference

        informative_count = 2 * self.informative_counts[members].mean()
        item_count = np.minimum(np.nanmean(self.overlap[inside]), informative_count)
        margin = EXCESS_SE * float(compute_fisher_standard_error(item_count))
        if not excess.mean() > MIN_EXCESS + margin / sqrt(len(members) - 1):
            return None
        # The honest rater who is nearest to a group must not be taken for a member.
        is_homogeneous = excess.min() > min(excess.mean() / 2, MIN_EXCESS + margin)
        # Those who share a minority view are no closer than the other raters are to one another.
        best_matches = self.similarities[np.ix_(outsiders, outsiders)].max(axis=1)
        if is_homogeneous and reference + excess.mean() > np.median(best_matches):
            return _GroupEvidence(len(members), len(members) + len(outsiders), r, tanh(reference))
        return None

    def _compute_reference(self, outside: FloatArray, outsiders: IndexArray) -> float:
        """Return the Fisher z within a group that its z with each outsider, `outside`, explains.

        That is its z with the nearest outsider, unless it is simply more precise than they are.
        Honest raters agree only through the true values. So for any two outsiders a and b, the r
        within the group is then r(group, a) * r(group, b) / r(a, b).
        """
        between = np.tanh(self.scores[np.ix_(outsiders, outsiders)])
        # These are proportional to r / (1 - r**2), so noisy raters have little weight.
        weights = np.sinh(2 * outside)
        loadings = weights * np.tanh(outside)
        implied = divide_or_nan(
            loadings @ ~np.isnan(between) @ loadings, weights @ np.nan_to_num(between) @ weights
        )
        nearest, implied_z = outside.max(), np.nan_to_num(to_fisher_z(implied))
        return float(np.clip(implied_z, nearest, MAX_EXTRAPOLATION * nearest))


def _correlate_raters(matrix: RatingMatrix) -> tuple[FloatArray, FloatArray]:
    """Return r and the number of shared items for every two raters who are comparable."""
    z = ZScores(matrix).within_rater
    ones = np.ones(len(z))
    if isinstance(rated := build_table(matrix, ones), np.ndarray):
        table = build_table(matrix, z)
        overlap, sums, squares = (cells.T @ rated for cells in (rated, table, table * table))
        products = table.T @ table
    else:
        overlap, sums, squares = (matrix.sum_products(cells, ones) for cells in (ones, z, z * z))
        products = matrix.sum_products(z, z)
    np.fill_diagonal(overlap, 0)
    # Raters who share only calibrators are not compared, if they have list-mates.
    minimum = np.maximum(MIN_SHARED_ITEMS, overlap.max(axis=0) / 2)
    overlap[overlap < np.maximum.outer(minimum, minimum)] = np.nan
    sd = np.sqrt(np.maximum(squares - sums**2 / overlap - 1e-9, 0))
    return divide_or_nan(products - sums * sums.T / overlap, sd * sd.T), overlap


def _measure_resolution(matrix: RatingMatrix) -> tuple[FloatArray, IndexArray]:
    """Return each rater's attenuation of r, and count of ratings off their most common value.

    Honest raters who use few values, or one value for most items, often match exactly.
    """
    ordered = matrix.by_rater.sort(matrix.rating)
    counts = matrix.by_rater.count
    ends = counts.cumsum()
    is_new_value = np.ones(len(ordered) + 1, bool)
    is_new_value[1:-1] = ordered[1:] != ordered[:-1]
    is_new_value[ends] = True
    (run_starts,) = is_new_value.nonzero()
    first_runs, end_runs = run_starts.searchsorted((ends - counts, ends))
    step = (ordered[ends - 1] - ordered[ends - counts]) / (end_runs - first_runs - 1)
    relative_step = step / matrix.by_rater.compute_sd(matrix.rating)
    attenuation = 1 / np.sqrt(1 + ROUNDING_VARIANCE * relative_step**2)
    run_lengths = run_starts[1:] - run_starts[:-1]
    return attenuation, counts - np.maximum.reduceat(run_lengths, first_runs)


def _find_separated_clusters(similarities: FloatArray) -> Iterator[IndexArray]:
    """Yield the single-linkage clusters that merge `MIN_SEPARATION` before their parents do."""
    # Prim's algorithm adds each such cluster in consecutive steps. For a few raters, scipy's
    # `linkage` takes several times as long.
    remaining = similarities.copy()
    best, order, links = np.full(len(remaining), -np.inf), [0], []
    for _ in range(len(remaining) - 1):
        remaining[:, order[-1]] = best[order[-1]] = -np.inf
        np.maximum(best, remaining[order[-1]], out=best)
        order.append(int(best.argmax()))
        links.append(float(best[order[-1]]))
    # Each cluster is a slice of `order`, stored under both of its ends with its weakest link.
    clusters = [(index, index, -np.inf) for index in range(len(order))]
    for index in sorted(range(len(links)), key=links.__getitem__, reverse=True):
        left, right = clusters[index], clusters[index + 1]
        for first, last, weakest_link in (left, right):
            if weakest_link - links[index] > MIN_SEPARATION:
                yield np.array(order[first : last + 1])
        clusters[left[0]] = clusters[right[1]] = left[0], right[1], links[index]
