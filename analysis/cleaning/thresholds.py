"""The researcher's decisions, and the rules that only a key of [exclusions] can set.

A rater whom a threshold cannot test is kept and flagged.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from normstudy.analysis.arrays import BoolArray, FloatArray, divide_or_nan
from normstudy.analysis.cleaning.reasons import Reason, ReasonCode, Screening, assign_reasons
from normstudy.analysis.cleaning.rules import OWN_RULES, find_untimely_trials, parse_measurements
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.data.participants import get_participant_values
from normstudy.analysis.data.schema import SCHEMA, find_answer_rows, find_best_worst_rows
from normstudy.errors import NormstudyError
from normstudy.names import normalize_name
from normstudy.study.items.category import MIN_ITEMS
from normstudy.study.schema import DecisionKind, ExclusionRules
from normstudy.study.selection import Range

_DECISION_CODES = {
    DecisionKind.EXCLUDED: ReasonCode.RESEARCHER,
    DecisionKind.REJECTED: ReasonCode.REJECTED,
}


@dataclass(frozen=True, eq=False)
class TrialScreening:
    """The result of the time limits for single trials."""

    is_retained: BoolArray | None = None  # by row; excluded raters' rows stay, to list those raters
    dropped_counts: dict[ReasonCode, int] = field(default_factory=dict)
    screening: Screening = field(default_factory=Screening)  # raters with no trial in the limits

    def select_rows(self, ratings: pd.DataFrame) -> pd.DataFrame:
        """Return the retained rows of the table that was checked."""
        return ratings if self.is_retained is None else ratings[self.is_retained]


def apply_threshold(
    code: ReasonCode,
    raters: pd.Index,
    measure: FloatArray,
    has_failed: BoolArray,
    **values: ArrayLike,
) -> Screening:
    """Exclude the raters in the mask `has_failed`, and flag those whose `measure` is NaN."""
    return Screening(
        assign_reasons(code, raters, has_failed, **values),
        assign_reasons(ReasonCode.UNCHECKED, raters, np.isnan(measure), key=OWN_RULES[code]),
    )


def read_decisions(ratings: pd.DataFrame) -> tuple[Screening, list[str]]:
    """Return the exclusions that were decided, and the names of the raters to keep."""
    if "decision" not in ratings:
        return Screening(), []
    kinds = get_participant_values(ratings, "decision")
    exclusions = {
        name: Reason(code)
        for kind, code in _DECISION_CODES.items()
        for name in kinds.index[kinds == kind]
    }
    return Screening(exclusions), list(kinds.index[kinds == DecisionKind.KEPT])


def check_replies(ratings: pd.DataFrame, rules: ExclusionRules) -> Screening:
    """Exclude each rater with a reply that `rules.replies` does not accept."""
    screening = Screening()
    for question, accepted in rules.replies.items():
        if question in SCHEMA:
            raise NormstudyError(
                f'exclusions.replies.{question}: "{question}" is a column of the ratings table. '
                "Rename the question."
            )
        replies = get_participant_values(ratings, question)
        matches = _match_replies(replies, accepted)
        screening |= apply_threshold(
            ReasonCode.REPLY, replies.index, matches, matches == 0, question=question
        )
    return screening


def check_unknown_words(ratings: pd.DataFrame, rules: ExclusionRules) -> Screening:
    """Exclude each rater who did not know more than `rules.max_unknown` of their items."""
    if rules.max_unknown is None or "n_unknown" not in ratings:
        return Screening()
    by_rater = parse_measurements(ratings["n_unknown"]).groupby(ratings["rater"])
    counts = by_rater.max()
    item_counts = counts + by_rater.size()
    proportions = (counts / item_counts).to_numpy()
    has_failed = proportions > rules.max_unknown
    values = {"count": counts, "item_count": item_counts}
    return apply_threshold(
        ReasonCode.UNKNOWN_WORDS,
        counts.index,
        proportions,
        has_failed,
        cutoff=rules.max_unknown,
        **values,
    )


def check_trial_times(
    ratings: pd.DataFrame, rules: ExclusionRules, excluded: Collection[str]
) -> TrialScreening:
    """Drop the trials outside the time limits, of the raters who are not already `excluded`."""
    if not (masks := find_untimely_trials(ratings, rules)):
        return TrialScreening()
    is_retained, counts, screening = np.ones(len(ratings), bool), {}, Screening()
    rater, names = pd.factorize(ratings["rater"])
    is_tested = ~names.isin(excluded)
    max_times = parse_measurements(ratings["milliseconds"]).groupby(rater).max().to_numpy()
    for code, is_outside in masks.items():
        is_dropped = is_outside & is_tested[rater]
        counts[code] = int((is_dropped & find_answer_rows(ratings)).sum())
        is_retained &= ~is_dropped
        has_no_trial = np.bincount(rater, is_retained) == 0
        screening |= apply_threshold(code, names, max_times, has_no_trial)
    return TrialScreening(is_retained | has_no_trial[rater], counts, screening)


def check_same_answer(ratings: pd.DataFrame, rules: ExclusionRules) -> Screening:
    """Exclude each rater whose most frequent answer exceeds `rules.max_same_answer`."""
    if (cutoff := rules.max_same_answer) is None:
        return Screening()
    by_rater = ratings.groupby(["rater", "rating"]).size().groupby("rater")
    counts, item_counts = by_rater.max(), by_rater.sum()
    # In a best-worst trial, the design fixes how often each value occurs.
    proportions = np.where(find_best_worst_rows(ratings).any(), np.nan, counts / item_counts)
    values = {"count": counts, "item_count": item_counts}
    return apply_threshold(
        ReasonCode.SAME_ANSWER,
        counts.index,
        proportions,
        proportions > cutoff,
        cutoff=cutoff,
        **values,
    )


def check_min_agreement(matrix: RatingMatrix, cutoff: float) -> Screening:
    """Exclude each rater whose r with the others' mean ratings is under `cutoff`.

    The ratings are not z-scored, and all raters are tested at once, as in a typical script.
    """
    other_counts = matrix.by_item.count[matrix.item] - 1
    other_sums = matrix.by_item.sum(matrix.rating)[matrix.item] - matrix.rating
    shared = matrix.select_cells(other_counts > 0)
    means = divide_or_nan(other_sums, other_counts)[other_counts > 0]
    item_counts = shared.by_rater.count
    r = np.where(item_counts >= MIN_ITEMS, shared.by_rater.correlate(shared.rating, means), np.nan)
    return apply_threshold(
        ReasonCode.MIN_AGREEMENT,
        matrix.raters,
        r,
        r < cutoff,
        r=r,
        item_count=item_counts,
        cutoff=cutoff,
    )


def _match_replies(replies: pd.Series, accepted: Range | tuple[str, ...]) -> FloatArray:
    """Return 1 or 0 for each reply, or NaN if it is missing or a range needs it to be a number."""
    texts = replies.fillna("").astype(str)
    numbers = _parse_replies(texts)
    if isinstance(accepted, Range):
        low, high = np.array([accepted.minimum, accepted.maximum], float)  # NaN for an open end
        return np.where(numbers.isna(), np.nan, ~((numbers < low) | (numbers > high)))
    is_accepted = texts.map(normalize_name).isin(list(map(normalize_name, accepted)))
    is_accepted |= numbers.isin(_parse_replies(pd.Series(accepted)).dropna())
    return np.where(texts == "", np.nan, is_accepted)


def _parse_replies(texts: pd.Series) -> pd.Series:
    return pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
