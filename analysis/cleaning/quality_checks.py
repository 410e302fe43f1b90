"""Evidence about raters other than agreement: timing, checks, patterns and browser signals."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.typing import SeriesGroupBy

from normstudy.analysis.arrays import FloatArray, Groups, IndexArray, divide_or_nan
from normstudy.analysis.cleaning import thresholds
from normstudy.analysis.cleaning.reasons import Reason, ReasonCode, Screening, assign_reasons
from normstudy.analysis.cleaning.rules import DEFAULT_RULES, list_rule_codes, parse_measurements
from normstudy.analysis.cleaning.thresholds import TrialScreening, apply_threshold
from normstudy.analysis.data.matrix import RatingMatrix, factorize_names
from normstudy.study.items.category import MIN_ITEMS
from normstudy.study.schema import ExclusionRules

MIN_CONTROL_ITEMS = 5
MIN_CONTROL_R = 0.2
MAX_PERIOD = 12
MIN_REPEATS = 12
PATTERN_PROPORTION = 0.9
ONE_VALUE_PROPORTION = 0.6
MIN_MILLISECONDS = 150  # under a simple reaction time, which involves no reading and no choice
SPEEDER_PROPORTION = 1 / 3  # of the median rater's time for an answer

# Each signal's flag and the least value that raises it. A rater gets the first that applies.
BROWSER_SIGNALS = {
    "webdriver": (ReasonCode.AUTOMATION, 1),
    "untrusted_events": (ReasonCode.AUTOMATION, 1),
    "copy_events": (ReasonCode.COPIED_TEXT, 1),
    "away_seconds": (ReasonCode.TIME_AWAY, 120),
}


@dataclass(frozen=True)
class QualityChecks:
    """The results that do not depend on how a rater's ratings compare with other raters'."""

    screening: Screening = field(default_factory=Screening)
    control_failures: dict[str, Reason] = field(default_factory=dict)
    speeders: dict[str, Reason] = field(default_factory=dict)  # speed alone excludes none of them
    rules: ExclusionRules = DEFAULT_RULES
    kept: Collection[str] = ()  # the raters whom the researcher keeps despite any rule
    trials: TrialScreening = field(default_factory=TrialScreening)

    @classmethod
    def from_table(cls, ratings: pd.DataFrame, matrix: RatingMatrix, rules: ExclusionRules) -> Self:
        """Check one pair's rows and their `matrix`, using the optional columns that they have."""
        codes = list_rule_codes(rules, ratings.columns)
        screening, kept = thresholds.read_decisions(ratings)
        timing, speeders = _check_timing(ratings, rules, codes)
        screening |= thresholds.check_replies(ratings, rules)
        screening |= thresholds.check_unknown_words(ratings, rules) | timing
        if ReasonCode.ATTENTION_CHECKS in codes:
            screening |= _check_attention(ratings, rules)
        trials = thresholds.check_trial_times(
            ratings, rules, screening.keep_raters(kept).exclusions
        )
        retained = trials.select_rows(ratings)
        screening |= trials.screening | thresholds.check_same_answer(retained, rules)
        if ReasonCode.REPEATING_PATTERN in codes:
            patterns = _find_patterns(*_sort_answers(ratings, matrix))
            screening |= Screening(patterns, _flag_browser_signals(ratings))
        controls = Screening()
        if ReasonCode.CONTROL_ITEMS in codes:
            controls = _check_controls(retained, rules).keep_raters(kept)
        screening = screening.keep_raters(kept) | Screening(flags=controls.flags)
        return cls(screening, controls.exclusions, speeders, rules, kept, trials)


def _check_timing(
    ratings: pd.DataFrame, rules: ExclusionRules, codes: Collection[ReasonCode]
) -> tuple[Screening, dict[str, Reason]]:
    """Return the raters who are under the minimum time, and those who are fast among the rest."""
    if ReasonCode.SCRIPTED not in codes and ReasonCode.MEDIAN_TIME not in codes:
        return Screening(), {}
    medians = _group_by_rater(ratings, "milliseconds").median()
    raters, times = medians.index, np.asarray(medians, float)
    cutoff = MIN_MILLISECONDS if rules.min_median_ms is None else rules.min_median_ms
    values: dict[str, ArrayLike] = {"milliseconds": times, "cutoff": cutoff}
    is_under = times < cutoff
    # Tools time answers in different ways, so the cutoff for a speeder is relative.
    is_speeder = times < SPEEDER_PROPORTION * medians.where(~is_under).dropna().median()
    speeders = assign_reasons(ReasonCode.FAST, raters, is_speeder, milliseconds=times)
    if rules.min_median_ms is None:
        return Screening(assign_reasons(ReasonCode.SCRIPTED, raters, is_under, **values)), speeders
    return apply_threshold(ReasonCode.MEDIAN_TIME, raters, times, is_under, **values), speeders


def _check_controls(ratings: pd.DataFrame, rules: ExclusionRules) -> Screening:
    values = _parse_numbers(ratings["control_value"]).to_numpy()
    if not (is_control := ~np.isnan(values)).any():
        return Screening()
    codes, names = pd.factorize(ratings["rater"])
    raters = Groups(codes[is_control], len(names))
    r = raters.correlate(ratings["rating"].to_numpy(float)[is_control], values[is_control])
    code, cutoff = ReasonCode.CONTROL_ITEMS, rules.min_control_r
    if cutoff is None:
        has_failed = (raters.count >= MIN_CONTROL_ITEMS) & (r < MIN_CONTROL_R)
        return Screening(assign_reasons(code, names, has_failed, r=r, cutoff=MIN_CONTROL_R))
    r = np.where(raters.count >= MIN_ITEMS, r, np.nan)
    return apply_threshold(code, names, r, r < cutoff, r=r, cutoff=cutoff)


def _check_attention(ratings: pd.DataFrame, rules: ExclusionRules) -> Screening:
    maxima = _group_by_rater(ratings, "failed_checks").max()
    code, raters, counts = ReasonCode.ATTENTION_CHECKS, maxima.index, np.asarray(maxima, float)
    if rules.max_failed_checks is None:
        return Screening(assign_reasons(code, raters, counts > 0, count=counts))
    return apply_threshold(code, raters, counts, counts > rules.max_failed_checks, count=counts)


def _flag_browser_signals(ratings: pd.DataFrame) -> dict[str, Reason]:
    flags: dict[str, Reason] = {}
    for signal, (code, threshold) in BROWSER_SIGNALS.items():
        if signal in ratings:
            values = _group_by_rater(ratings, signal).max()
            is_raised = values.to_numpy() >= threshold
            flags = (
                assign_reasons(code, values.index, is_raised, signal=signal, value=values) | flags
            )
    return flags


def _sort_answers(
    ratings: pd.DataFrame, matrix: RatingMatrix
) -> tuple[pd.Index, IndexArray, FloatArray]:
    """Return the raters, and each answer's rater and rating: as shown, or else by item name."""
    if "position" not in ratings and matrix.answers is matrix:
        return matrix.raters, matrix.rater, matrix.rating
    rater, names = factorize_names(ratings["rater"])
    keys: list[np.ndarray] = [factorize_names(ratings["item"])[0]]
    if "position" in ratings:
        keys.append(_parse_numbers(ratings["position"]).to_numpy())
    order = np.lexsort([*keys, rater])
    return names, rater[order], ratings["rating"].to_numpy(float)[order]


def _find_patterns(names: pd.Index, rater: IndexArray, rating: FloatArray) -> dict[str, Reason]:
    """Find the raters whose answers, as `_sort_answers` returns them, cycle."""
    answer_counts = np.bincount(rater)
    starts = answer_counts.cumsum() - answer_counts
    lags = np.arange(1, MAX_PERIOD + 1)[:, None]
    is_repeat = np.arange(len(rater)) - starts[rater] >= lags  # a row for each lag
    for lag, row in enumerate(is_repeat, 1):
        row[lag:] &= rating[lag:] == rating[:-lag]
    comparisons = answer_counts - lags
    repeats = np.add.reduceat(is_repeat, starts, axis=1, dtype=np.intp)
    proportions = divide_or_nan(repeats, comparisons * (comparisons >= MIN_REPEATS))
    is_cycle = proportions[1:] >= PATTERN_PROPORTION
    # A rater who mostly gives one value repeats at every lag, and may be right.
    is_cycle &= ~(proportions[0] >= ONE_VALUE_PROPORTION)
    period = (is_cycle.argmax(axis=0) + 2) * is_cycle.any(axis=0)
    if np.count_nonzero(period) > len(names) / 2:  # then it is the items that cycle
        return {}
    return assign_reasons(ReasonCode.REPEATING_PATTERN, names, period > 0, period=period)


def _group_by_rater(ratings: pd.DataFrame, column: str) -> SeriesGroupBy[float, str]:
    return parse_measurements(ratings[column]).groupby(ratings["rater"])


def _parse_numbers(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column, errors="coerce").astype(float)
