"""The reasons for an exclusion, a flag or a dropped pair: codes, values and their one wording."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from normstudy.analysis.arrays import BoolArray


class ReasonCode(StrEnum):
    """Each value is written to the `reason_code` or `flag_code` column."""

    # A rater is excluded or a trial is dropped, in the order in which the rules run.
    REJECTED = auto()
    RESEARCHER = auto()
    ALL_UNKNOWN = auto()
    REPLY = auto()
    UNKNOWN_WORDS = auto()
    MEDIAN_TIME = auto()
    SCRIPTED = auto()
    ATTENTION_CHECKS = auto()
    FAST_TRIALS = auto()
    SLOW_TRIALS = auto()
    SAME_ANSWER = auto()
    REPEATING_PATTERN = auto()
    SHARED_SOURCE = auto()
    CONTROL_ITEMS = auto()
    STRAIGHT_LINING = auto()
    MIN_AGREEMENT = auto()
    SPEEDING = auto()
    LOW_AGREEMENT = auto()
    OUTLYING_ISC = auto()
    # A rater is flagged.
    KEPT = auto()
    UNCHECKED = auto()
    AUTOMATION = auto()
    COPIED_TEXT = auto()
    TIME_AWAY = auto()
    SIMILAR_MAJORITY = auto()
    SIMILAR_MINORITY = auto()
    REVERSED = auto()
    MINORITY_VIEW = auto()
    FAST = auto()
    ONE_VALUE = auto()
    ONE_ITEM = auto()
    AT_SCALE_END = auto()
    TOO_FEW_ITEMS = auto()
    # A pair is dropped or annotated.
    TOO_FEW_RATERS = auto()
    TOO_FEW_SHARED_ITEMS = auto()
    NO_SIGNAL = auto()
    LOW_MEAN_ISC = auto()
    UNTESTED = auto()
    OPPOSED_SUBGROUP = auto()
    UNRELATED_SUBGROUP = auto()

    @property
    def label(self) -> str:
        return _WORDING[self][0]


_AGREEMENT = "r = {r:z.2f} with the others on {item_count:.0f} items"
_REFERENCE = "where the raters' 80th percentile is {reference_r:.2f}"
_CUTOFF = f"{_AGREEMENT}, under the cutoff of {{cutoff:z.2f}}, {_REFERENCE}"
_GROUP = (
    "{group_size} of {rater_count} raters correlate at r = {r:.2f} with one another, where the "
    "other raters account for {reference_r:.2f}"
)
_PROPORTION = "{count:.0f} of {item_count:.0f} items, a proportion over {cutoff:g}"
_MEDIAN_TIME = "median of {milliseconds:.0f} ms for an answer, under the minimum of {cutoff} ms"
_NO_TRIALS = "no trial was within the time limits"
_SUBGROUP = "{subgroup_size} of {rater_count} raters"

# The label, and the template for the values.
_WORDING = {
    ReasonCode.ALL_UNKNOWN: ("knew none of the items", ""),
    ReasonCode.REJECTED: ("rejected on the recruiting service", ""),
    ReasonCode.RESEARCHER: ("excluded by the researcher", ""),
    ReasonCode.REPLY: ("ineligible reply", "{question}"),
    ReasonCode.UNKNOWN_WORDS: ("too many unknown words", _PROPORTION),
    ReasonCode.MEDIAN_TIME: ("speeding", _MEDIAN_TIME),
    ReasonCode.SCRIPTED: ("faster than a person", _MEDIAN_TIME),
    ReasonCode.FAST_TRIALS: ("trials that were too fast", _NO_TRIALS),
    ReasonCode.SLOW_TRIALS: ("trials that were too slow", _NO_TRIALS),
    ReasonCode.SAME_ANSWER: ("straight-lining", f"one answer for {_PROPORTION}"),
    ReasonCode.MIN_AGREEMENT: ("low agreement", f"{_AGREEMENT}, under {{cutoff:g}}"),
    ReasonCode.UNCHECKED: ("a rule could not be applied", "exclusions.{key}"),
    ReasonCode.KEPT: ("only by the researcher's decision", "{rule}"),
    ReasonCode.ATTENTION_CHECKS: ("failed attention checks", "{count:g}"),
    ReasonCode.REPEATING_PATTERN: ("repeating pattern", "a cycle of {period} answers"),
    ReasonCode.SHARED_SOURCE: ("shared source", _GROUP),
    ReasonCode.CONTROL_ITEMS: (
        "missed the control items",
        "r = {r:z.2f} with their known values, under {cutoff}",
    ),
    ReasonCode.STRAIGHT_LINING: (
        "straight-lining",
        "gave every item the same rating ({rating:g}), on {item_count} items",
    ),
    ReasonCode.LOW_AGREEMENT: ("low agreement", _CUTOFF),
    ReasonCode.SPEEDING: ("speeding with low agreement", _CUTOFF),
    ReasonCode.OUTLYING_ISC: (
        "low agreement",
        "r = {r:z.3f} with the others, under the cutoff of {cutoff:z.3f} "
        "({sd_count} SD below the pair's mean)",
    ),
    ReasonCode.AUTOMATION: ("showed signs of browser automation", "{signal} = {value:g}"),
    ReasonCode.COPIED_TEXT: ("copied text from the task", "{signal} = {value:g}"),
    ReasonCode.TIME_AWAY: ("spent time away from the task", "{signal} = {value:.0f}"),
    ReasonCode.SIMILAR_MAJORITY: ("may share a source", _GROUP),
    ReasonCode.SIMILAR_MINORITY: ("may share a source", _GROUP),
    ReasonCode.REVERSED: ("may have reversed the scale", f"{_AGREEMENT}, {_REFERENCE}"),
    ReasonCode.MINORITY_VIEW: ("may hold a minority view", f"{_AGREEMENT}, {_REFERENCE}"),
    ReasonCode.FAST: ("very fast", "median of {milliseconds:.0f} ms for an answer"),
    ReasonCode.ONE_VALUE: (
        "gave one value, which is plausible for these items",
        "{rating:g} for all {item_count}",
    ),
    ReasonCode.ONE_ITEM: ("rated only one item", ""),
    ReasonCode.AT_SCALE_END: ("stayed near the end of the scale where most ratings lie", ""),
    ReasonCode.TOO_FEW_ITEMS: ("too few items to test for low agreement", ""),
    ReasonCode.TOO_FEW_RATERS: (
        "agreement cannot be measured",
        "it needs 2 usable raters whose ratings vary, and there are {rater_count}",
    ),
    ReasonCode.TOO_FEW_SHARED_ITEMS: ("agreement cannot be measured", "too few shared items"),
    ReasonCode.NO_SIGNAL: (
        "agreement was not shown",
        "permutation p = {p:.3f} for {rater_count} raters on {item_count} items, over {alpha}",
    ),
    ReasonCode.LOW_MEAN_ISC: ("low mean ISC", "{mean_isc:z.3f}, under {cutoff}"),
    ReasonCode.UNTESTED: (
        "the raters agree closely, but on too few ratings to rule out chance",
        "permutation p = {p:.3f}",
    ),
    ReasonCode.OPPOSED_SUBGROUP: (
        "signs of two subgroups",
        f"{_SUBGROUP} order the items in reverse",
    ),
    ReasonCode.UNRELATED_SUBGROUP: ("signs of two subgroups", f"{_SUBGROUP} share another view"),
}


@dataclass(frozen=True)
class Reason:
    """A code with the values that its wording names. `str()` gives the sentence."""

    code: ReasonCode
    values: Mapping[str, object] = field(default_factory=dict)

    def __str__(self) -> str:
        label, template = _WORDING[self.code]
        return f"{label}: {template.format(**self.values)}" if template else label


@dataclass(frozen=True)
class Screening:
    """What one or more rules found. Both mappings are keyed by the rater's name."""

    exclusions: dict[str, Reason] = field(default_factory=dict)
    flags: dict[str, Reason] = field(default_factory=dict)

    def get_flagged(self, code: ReasonCode) -> list[str]:
        """Return the names of the raters whose flag has `code`."""
        return [name for name, flag in self.flags.items() if flag.code is code]

    def keep_raters(self, names: Collection[str]) -> Self:
        """Return this result with the exclusions of the raters in `names` turned into flags."""
        exclusions = dict(self.exclusions)
        overridden = {name: exclusions.pop(name) for name in names if name in exclusions}
        flags = {name: Reason(ReasonCode.KEPT, {"rule": rule}) for name, rule in overridden.items()}
        return type(self)(exclusions, self.flags | flags)

    def __or__(self, later: Self) -> Self:
        """Combine two results. A rater keeps the earlier exclusion and the earlier flag."""
        return type(self)(later.exclusions | self.exclusions, later.flags | self.flags)


def assign_reasons(
    code: ReasonCode, raters: pd.Index, mask: BoolArray, **values: ArrayLike
) -> dict[str, Reason]:
    """Give a reason to each rater in `mask`.

    Parameters
    ----------
    code
        The reason's code.
    raters
        All raters' names.
    mask
        Which of them get the reason.
    **values
        The values that the wording names: one for all raters, or an array with one for each.
    """
    if not mask.any():
        return {}
    columns = {
        key: np.broadcast_to(value, mask.shape)[mask].tolist() for key, value in values.items()
    }
    return {
        name: Reason(code, {key: column[index] for key, column in columns.items()})
        for index, name in enumerate(raters[mask])
    }


def format_reason(reason: Reason | None) -> str:
    """Return the reason's sentence, or an empty string for None."""
    return str(reason) if reason else ""


def get_code(reason: Reason | None) -> str:
    """Return the reason's code, or an empty string for None."""
    return reason.code.value if reason else ""
