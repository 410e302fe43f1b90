"""Which exclusion rules run for a study and a preset, in what order, and what each removed."""

from collections.abc import Collection, Mapping
from functools import reduce
from operator import or_
from typing import get_args

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import BoolArray
from normstudy.analysis.cleaning.reasons import ReasonCode
from normstudy.analysis.cleaning.result import CleanedPair
from normstudy.analysis.data.provenance import Provenance
from normstudy.analysis.data.schema import ITEM_MEANS, PAIR_COLUMNS
from normstudy.defaults import Cleaning
from normstudy.errors import NormstudyError, suggest_choice
from normstudy.study.schema import ExclusionRules, Pair, Study

DEFAULT_RULES = ExclusionRules()
# Each rule in order, with the key of [exclusions] that sets it.
OWN_RULES = {
    ReasonCode.REPLY: "replies",
    ReasonCode.UNKNOWN_WORDS: "max_unknown",
    ReasonCode.MEDIAN_TIME: "min_median_ms",
    ReasonCode.ATTENTION_CHECKS: "max_failed_checks",
    ReasonCode.FAST_TRIALS: "min_trial_ms",
    ReasonCode.SLOW_TRIALS: "max_trial_ms",
    ReasonCode.SAME_ANSWER: "max_same_answer",
    ReasonCode.CONTROL_ITEMS: "min_control_r",
    ReasonCode.MIN_AGREEMENT: "min_agreement",
}
# Each rule of a preset, with the key that replaces it.
PRESET_RULES: dict[Cleaning, dict[ReasonCode, str | None]] = {
    "standard": {
        ReasonCode.SCRIPTED: "min_median_ms",
        ReasonCode.ATTENTION_CHECKS: "max_failed_checks",
        ReasonCode.REPEATING_PATTERN: None,
        ReasonCode.SHARED_SOURCE: None,
        ReasonCode.CONTROL_ITEMS: "min_control_r",
        ReasonCode.STRAIGHT_LINING: "max_same_answer",
        ReasonCode.SPEEDING: "min_agreement",
        ReasonCode.LOW_AGREEMENT: "min_agreement",
    },
    "grand2022": {
        ReasonCode.STRAIGHT_LINING: "max_same_answer",
        ReasonCode.OUTLYING_ISC: "min_agreement",
    },
    "none": {},
}
REQUIRED_COLUMNS = {
    ReasonCode.UNKNOWN_WORDS: "n_unknown",
    ReasonCode.SCRIPTED: "milliseconds",
    ReasonCode.MEDIAN_TIME: "milliseconds",
    ReasonCode.ATTENTION_CHECKS: "failed_checks",
    ReasonCode.FAST_TRIALS: "milliseconds",
    ReasonCode.SLOW_TRIALS: "milliseconds",
    ReasonCode.CONTROL_ITEMS: "control_value",
    ReasonCode.SPEEDING: "milliseconds",
}
_RULE_RANKS = {code: rank for rank, code in enumerate(ReasonCode)}
_COLUMN_HINTS = {
    "n_unknown": "Give the code for an unknown word with --unknown",
    "milliseconds": "Name the response times with --columns milliseconds=COLUMN",
    "failed_checks": "Name the count of failed checks with --columns failed_checks=COLUMN",
    "control_value": "List rated items under the category's controls",
}


def resolve_rules(study: Study | None, cleaning: Cleaning | None) -> ExclusionRules:
    """Return the rules of `study`, with `cleaning`, if it is given, as their preset."""
    rules = study.exclusions if study else DEFAULT_RULES
    if cleaning is None:
        return rules
    if cleaning not in get_args(Cleaning):
        choices = suggest_choice(str(cleaning), get_args(Cleaning))
        raise NormstudyError(f'cleaning: unknown preset "{cleaning}". {choices}')
    return rules.model_copy(update={"preset": cleaning})


def list_rule_codes(
    rules: ExclusionRules, columns: Collection[str] | None = None
) -> list[ReasonCode]:
    """List the rules that run, in order. With `columns`, omit those that need another column."""
    thresholds = rules.thresholds
    codes = {code for code, key in OWN_RULES.items() if key in thresholds}
    codes |= {code for code, key in PRESET_RULES[rules.preset].items() if key not in thresholds}
    if columns is not None:
        codes -= {code for code, column in REQUIRED_COLUMNS.items() if column not in columns}
    return sorted(codes, key=_RULE_RANKS.__getitem__)


def format_setting(code: ReasonCode, study: Study | None) -> str:
    """Return the study's threshold for a rule, as a suffix for its label, or an empty string."""
    key, thresholds = OWN_RULES.get(code), resolve_rules(study, None).thresholds
    if key not in thresholds:
        return ""
    value = thresholds[key]
    return f" ({', '.join(value)})" if code == ReasonCode.REPLY else f" ({key} = {value})"


def list_filled_columns(ratings: pd.DataFrame) -> list[str]:
    """List the columns that some rule needs, and in which `ratings` has a value."""
    names = ratings.columns.intersection(list(REQUIRED_COLUMNS.values()))
    return [name for name in names if ratings[name].notna().any()]


def validate_rule_inputs(
    ratings: pd.DataFrame, rules: ExclusionRules, provenance: Provenance
) -> None:
    """Raise NormstudyError if a threshold needs a column that `ratings` lacks."""
    if not rules.thresholds or (ratings["rater"] == ITEM_MEANS).all():
        return
    # In a running study, the raters whom a rule concerns may not have finished yet.
    columns = list(ratings) if provenance.has_pseudonyms else list_filled_columns(ratings)
    for code, key in OWN_RULES.items():
        column = REQUIRED_COLUMNS.get(code)
        if key in rules.thresholds and column and column not in columns:
            raise NormstudyError(
                f'exclusions.{key} needs the column "{column}", for which these ratings have no '
                f"value. {_COLUMN_HINTS[column]}, or remove the key from the study file."
            )
    for question in rules.replies:
        if question not in ratings:
            raise NormstudyError(
                f'exclusions.replies needs the column "{question}", which these ratings lack. Add '
                "it, or remove the key from the study file."
            )


def add_control_values(ratings: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Give imported ratings the study's control values, if it has a threshold for them."""
    if study.exclusions.min_control_r is None or "control_value" in ratings:
        return ratings
    values = {
        (name, feature, item): value
        for name, category in study.categories.items()
        for feature, controls in category.controls.items()
        for item, value in controls.items()
    }
    keys = pd.MultiIndex.from_frame(ratings[[*PAIR_COLUMNS, "item"]])
    return ratings.assign(control_value=pd.Series(values).reindex(keys).to_numpy())


def find_untimely_trials(
    ratings: pd.DataFrame, rules: ExclusionRules
) -> dict[ReasonCode, BoolArray]:
    """Return, for each time limit that is set, the mask of the rows outside it."""
    masks = {}
    if rules.min_trial_ms or rules.max_trial_ms:
        times = parse_measurements(ratings["milliseconds"]).to_numpy()
        if rules.min_trial_ms:
            masks[ReasonCode.FAST_TRIALS] = times < rules.min_trial_ms
        if rules.max_trial_ms:
            masks[ReasonCode.SLOW_TRIALS] = times > rules.max_trial_ms
    return masks


def find_dropped_trials(ratings: pd.DataFrame, rules: ExclusionRules) -> BoolArray:
    """Return the mask of the rows that are outside either time limit."""
    return reduce(or_, find_untimely_trials(ratings, rules).values(), np.zeros(len(ratings), bool))


def parse_measurements(column: pd.Series) -> pd.Series:
    """Convert counts or times to numbers. A negative value is a code for a missing one."""
    values = pd.to_numeric(column, errors="coerce").astype(float)
    return values.where(values >= 0)


def count_exclusions(
    cleaned: Mapping[Pair, CleanedPair],
    rules: ExclusionRules,
    ratings: pd.DataFrame,
    provenance: Provenance,
) -> pd.DataFrame:
    """Count what each rule removed. A rater's exclusion from a pair counts for the first rule only.

    Parameters
    ----------
    cleaned
        The result for each pair.
    rules
        The rules that ran, which are listed even if they removed nothing.
    ratings, provenance
        The table that was cleaned, and its provenance.

    Returns
    -------
    DataFrame
        `reason_code, label, n_raters, n_ratings`, in the order of the rules. `n_raters` counts
        distinct raters, so one whom two rules exclude from different pairs is in both rows.
        `n_ratings` counts a best-worst trial once.
    """
    codes = list_rule_codes(rules, list_filled_columns(ratings))
    raters = {code: set[object]() for code in ReasonCode}
    rating_counts = dict.fromkeys(ReasonCode, 0)
    for pair, result in cleaned.items():
        counts = dict(zip(result.everyone.raters, result.everyone.count_trials(), strict=True))
        for name, reason in result.screening.exclusions.items():
            raters[reason.code].add((pair, name) if provenance.reused_ids else name)
            if reason.code not in result.dropped_trial_counts:
                rating_counts[reason.code] += int(counts[name])
        for code, count in result.dropped_trial_counts.items():
            rating_counts[code] += count
    rows = [
        (code.value, code.label, len(raters[code]), rating_counts[code])
        for code in ReasonCode
        if code in codes or raters[code]
    ]
    return pd.DataFrame(rows, columns=["reason_code", "label", "n_raters", "n_ratings"])
