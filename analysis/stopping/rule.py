"""The stopping rule. The server and `replay` both apply it through `decide_slots`."""

from dataclasses import dataclass
from math import ceil, exp, isfinite, sqrt

import numpy as np

from normstudy import defaults
from normstudy.analysis.arrays import IndexArray
from normstudy.analysis.cleaning import CleanedPair
from normstudy.analysis.cleaning.reasons import format_reason
from normstudy.analysis.designs.choice_matrix import ChoiceMatrix
from normstudy.analysis.stats.reliability import compute_split_half
from normstudy.analysis.stats.resampling import create_rng
from normstudy.study.schema import Pair, StoppingRule

# Numbers of standard errors of the estimated signal-to-noise ratio.
STOP_MARGIN_SE = 1.0  # subtracted before stopping, since repeated tests end on a high estimate
FORECAST_MARGIN_SE = 1.0  # added before opening slots, so that few of them are surplus
FUTILITY_Z = 1.645  # added before stopping for futility

MIN_FUTILITY_RATERS = 8
FUTILE_SIGNAL = 0.05  # the signal-to-noise ratio at which 20 raters reach a reliability of .5
MAX_STEP_PROPORTION = 0.5  # of the usable raters so far


@dataclass(frozen=True)
class ReliabilityEstimate:
    """A pair's reliability so far, with the sample size that it rests on."""

    reliability: float
    ratings_per_item: float  # harmonic mean
    item_count: int  # of the items with at least two ratings
    problem: str  # why the pair is not known to have signal from independent raters
    lists_per_item: float = 1  # the ratings that an item gains from one more rater on every list

    def estimate_signal(self, se_count: float) -> float:
        """Return the items' variance over one rater's noise, shifted by `se_count` standard errors.

        1 / (1 - reliability) is an F ratio, whose logarithm has a variance near 2 / (items - 1).
        """
        if not isfinite(self.reliability):
            return np.nan
        f_ratio = exp(se_count * sqrt(2 / (self.item_count - 1))) / max(1 - self.reliability, 1e-9)
        return (f_ratio - 1) / self.ratings_per_item

    def count_needed_raters(self, target: float, se_count: float = 0) -> int | None:
        """Return the further raters that each list needs for `target`, or None without signal."""
        signal = self.estimate_signal(se_count - STOP_MARGIN_SE)
        if not signal > 0:
            return None
        missing_ratings = target / (1 - target) / signal - self.ratings_per_item
        return max(0, ceil(missing_ratings / self.lists_per_item))

    @property
    def is_futile(self) -> bool:
        """Whether signal is shown to be absent, rather than not yet shown."""
        is_testable = bool(self.problem) and self.ratings_per_item >= MIN_FUTILITY_RATERS
        return is_testable and self.estimate_signal(FUTILITY_Z) < FUTILE_SIGNAL


@dataclass(frozen=True, eq=False)
class Decision:
    """The outcome of one application of the stopping rule."""

    slots: IndexArray  # to open now, for each list
    remark: str = ""  # why no slot is opened


def forecast_raters(estimate: ReliabilityEstimate, target: float) -> int | None:
    """Return the further raters that each list needs, or None until the pair shows signal."""
    return None if estimate.problem else estimate.count_needed_raters(target)


def estimate_reliability(
    cleaned: CleanedPair, pair: Pair, *, seed: int = defaults.SEED, raters_per_list: float = 0
) -> ReliabilityEstimate:
    """Estimate a running pair's reliability, from the splits that `analyze` draws with `seed`.

    A best-worst item is in several lists. Their number follows from `raters_per_list`, which by
    default is the number of raters of a tuple.
    """
    reliability = np.nan
    if not cleaned.is_untested:
        rng = create_rng(seed, "split-half", *pair)
        reliability = compute_split_half(cleaned.z, rng=rng, with_ocp=False).reliability
    matrix, lists_per_item = cleaned.z.matrix, 1.0
    ratings_per_item = _compute_harmonic_mean(matrix.by_item.count)
    if isinstance(matrix, ChoiceMatrix) and ratings_per_item:
        rater_count = raters_per_list or _compute_harmonic_mean(matrix.showings.by_item.count)
        lists_per_item = ratings_per_item / rater_count
    item_count, problem = int((matrix.by_item.count > 1).sum()), format_reason(cleaned.reason)
    return ReliabilityEstimate(reliability, ratings_per_item, item_count, problem, lists_per_item)


def decide_slots(
    estimate: ReliabilityEstimate, rule: StoppingRule, *, finished: IndexArray, usable: IndexArray
) -> Decision:
    """Decide how many slots to open, once all earlier ones are finished.

    A provider cannot revoke a slot, so only those that an optimistic forecast needs are opened.

    Parameters
    ----------
    estimate
        The pair's current reliability.
    rule
        The target and the limits.
    finished, usable
        Each list's count of finished raters, and of those who are not excluded.
    """
    target_count, remark = rule.min_raters, ""
    if forecast_raters(estimate, rule.reliability) == 0:
        remark = f"stopped: reliability reached {rule.reliability:g}"
    elif estimate.is_futile:
        remark = f"given up: {estimate.problem}"
    else:
        current_count = int(usable.sum()) // len(usable)
        max_step = ceil(MAX_STEP_PROPORTION * current_count)
        needed = estimate.count_needed_raters(rule.reliability, FORECAST_MARGIN_SE)
        step = max(1, max_step if needed is None else min(needed, max_step))
        target_count = max(target_count, current_count + step)
    capacity = rule.raters + np.minimum(finished - usable, rule.replacements) - finished
    slots = np.maximum(np.minimum(target_count - usable, capacity), 0)
    if slots.any():
        return Decision(slots)
    shortfall = estimate.problem or f"reliability is not safely at {rule.reliability:g}"
    return Decision(slots, remark or f"stopped at the most raters allowed: {shortfall}")


def _compute_harmonic_mean(counts: IndexArray) -> float:
    """Return the harmonic mean of the `counts` above 0, or 0 if there are none."""
    positive = counts[counts > 0]
    return round(len(positive) / float((1 / positive).sum()), 9) if len(positive) else 0.0
