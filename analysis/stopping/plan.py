"""Plan the number of raters, and the cost, for a target reliability or standard error."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from math import ceil
from statistics import fmean
from typing import NamedTuple

from normstudy.analysis.stopping.assumptions import Assumptions
from normstudy.analysis.stopping.precision import Design
from normstudy.analysis.stopping.rule import ReliabilityEstimate
from normstudy.errors import NormstudyError
from normstudy.study.cost import estimate_slots_price
from normstudy.study.schema import Pair, Study
from normstudy.study.tasks import Task, build_tasks

MAX_RATERS = 1000
TOLERANCE = 0.0005  # of a reliability, so that unequal halves of an odd number cost no rater
_CANDIDATES = range(2, MAX_RATERS + 1)


class Target(NamedTuple):
    """A minimum reliability, a maximum standard error of an item's mean z-score, or both."""

    reliability: float | None
    standard_error: float | None


@dataclass(frozen=True)
class PairPlan:
    """One pair's usable raters for each list. None means more than `MAX_RATERS`."""

    assumptions: Assumptions
    is_piloted: bool
    raters: int | None
    raters_interval: tuple[int | None, int | None] | None  # from `assumptions.icc_interval`
    stopping_raters: int  # where the study file, with any stopping rule, is expected to stop
    reliability: float  # expected at `stopping_raters`, as is the next
    standard_error: float


class SampleSize(NamedTuple):
    """The size of a study, with the replacements that are expected."""

    slots: int
    price: Decimal | None  # rewards and fees, if the study has a reward


@dataclass(frozen=True)
class Plan:
    """The sample size that reaches `target` on every pair on which it can be reached."""

    target: Target
    pairs: dict[Pair, PairPlan]
    raters: int | None  # the value for the study file; None if no pair can reach the target
    raters_interval: tuple[int | None, int | None] | None
    size: SampleSize | None  # with `raters`
    current_size: SampleSize  # with the study file's own `raters` and stopping rule
    exclusion_rate: float  # the mean over the pairs, since a small pilot's rates are noisy
    is_estimated: bool  # from a pilot


def plan_study(
    study: Study,
    basis: float | Mapping[Pair, Assumptions],
    *,
    reliability: float | None = None,
    standard_error: float | None = None,
    exclusion_rate: float | None = None,
    unknown_rate: float | None = None,
) -> Plan:
    """Find the fewest usable raters for each task that are expected to reach a target.

    Parameters
    ----------
    study
        The planned study.
    basis
        An assumed ICC of one rater's z-scores, or the result of `estimate_assumptions`. A pair
        that the pilot lacks gets the pilot's median pair, with an interval that spans all of them.
    reliability, standard_error
        The targets, for `reliability` in pairs.csv and the root mean square of `z_se` in
        norms.csv. With neither, the target is `study.target_reliability`.
    exclusion_rate, unknown_rate
        The proportions of excluded raters and of unknown answers, instead of the pilot's or the
        defaults of `Assumptions`. Answers are unknown only on a scale with `allow_unknown`.

    Returns
    -------
    Plan

    Raises
    ------
    NormstudyError
        If a value is out of range, or does not apply to the study's scales.
    """
    icc = None if isinstance(basis, Mapping) else basis
    _validate_proportions(icc=icc, reliability=reliability, standard_error=standard_error)
    _validate_proportions(allow_zero=True, exclusion_rate=exclusion_rate, unknown_rate=unknown_rate)
    if unknown_rate and not any(study.get_scale(p.feature).allow_unknown for p in study.pairs):
        raise NormstudyError(f"unknown_rate is {unknown_rate}, but no scale has allow_unknown.")
    default_reliability = None if standard_error else study.target_reliability
    target = Target(reliability or default_reliability, standard_error)
    tasks, tasks_by_pair = build_tasks(study), defaultdict(list)
    for task in tasks:
        for pair in task.pairs:
            tasks_by_pair[pair].append(task)
    pairs = {}
    for pair, pair_tasks in tasks_by_pair.items():
        is_best_worst = bool(pair_tasks[0].tuples)
        if is_best_worst and standard_error:
            raise NormstudyError(f"standard_error cannot be planned for {pair}, a best-worst pair.")
        assumptions = _select_assumptions(basis, pair, is_best_worst=is_best_worst)
        if not study.get_scale(pair.feature).allow_unknown:
            assumptions = replace(assumptions, unknown_rates=(0.0,))
        elif unknown_rate is not None:
            assumptions = replace(assumptions, unknown_rates=(unknown_rate,))
        is_piloted = isinstance(basis, Mapping) and pair in basis
        pairs[pair] = _plan_pair(study, pair_tasks, assumptions, target, is_piloted=is_piloted)

    reachable = [plan for plan in pairs.values() if plan.raters]
    raters = max((plan.raters or 0 for plan in reachable), default=None)
    intervals = [plan.raters_interval for plan in reachable if plan.raters_interval]
    lows, highs = [low for low, _ in intervals], [high for _, high in intervals]
    if exclusion_rate is None:
        exclusion_rate = fmean(plan.assumptions.exclusion_rate for plan in pairs.values())

    def estimate_size(usable_count: int) -> SampleSize:
        slots = ceil(round(usable_count / (1 - exclusion_rate), 9))
        return SampleSize(slots, estimate_slots_price(study, slots, len(tasks)))

    return Plan(
        target=target,
        pairs=pairs,
        raters=raters,
        raters_interval=(_find_max(lows), _find_max(highs)) if intervals else None,
        size=estimate_size(raters * len(tasks)) if raters else None,
        current_size=estimate_size(
            sum(max(pairs[pair].stopping_raters for pair in task.pairs) for task in tasks)
        ),
        exclusion_rate=exclusion_rate,
        is_estimated=icc is None,
    )


def _validate_proportions(*, allow_zero: bool = False, **values: float | None) -> None:
    for name, value in values.items():
        if not (value is None or 0 < value < 1 or (allow_zero and value == 0)):
            minimum = "at least 0" if allow_zero else "over 0"
            raise NormstudyError(f"{name} must be {minimum} and under 1, got {value}.")


def _select_assumptions(
    basis: float | Mapping[Pair, Assumptions], pair: Pair, *, is_best_worst: bool
) -> Assumptions:
    if not isinstance(basis, Mapping):
        return Assumptions(basis, is_best_worst=is_best_worst)
    candidates = [basis[pair]] if pair in basis else basis.values()
    candidates = [each for each in candidates if each.is_best_worst == is_best_worst]
    if not candidates:
        kind = "best-worst choices" if is_best_worst else "ratings"
        raise NormstudyError(f"{pair} collects {kind}, but the pilot has none for it.")
    median = sorted(candidates, key=lambda each: each.icc)[(len(candidates) - 1) // 2]
    bounds = [bound for each in candidates for bound in each.icc_interval or (each.icc,)]
    return replace(median, icc_interval=(min(bounds), max(bounds)))


def _plan_pair(
    study: Study, tasks: list[Task], assumptions: Assumptions, target: Target, *, is_piloted: bool
) -> PairPlan:
    list_counts = Counter(item.id for task in tasks for item in task.items)
    design = Design(
        len(tasks),
        tuple(list_counts.values()),
        assumptions.unknown_rates,
        assumptions.offset_variance,
    )

    def count_raters(icc: float) -> int | None:
        return _find_min_raters(
            lambda raters: (
                design.predict_reliability(icc, raters) >= (target.reliability or 0) - TOLERANCE
                and design.predict_standard_error(icc, raters) <= (target.standard_error or 1)
            )
        )

    def is_stopped(raters: int) -> bool:
        reliability = design.predict_reliability(assumptions.icc, raters)
        estimate = ReliabilityEstimate(reliability, raters, len(list_counts), problem="")
        return estimate.count_needed_raters(study.target_reliability) == 0

    stopping_raters = study.raters
    if study.stopping_rule:
        needed = _find_min_raters(is_stopped) or study.raters
        stopping_raters = min(max(needed, study.min_raters), study.raters)
    low, high = assumptions.icc_interval or (None, None)
    return PairPlan(
        assumptions=assumptions,
        is_piloted=is_piloted,
        raters=count_raters(assumptions.icc),
        raters_interval=(count_raters(high), count_raters(low or 0)) if high is not None else None,
        stopping_raters=stopping_raters,
        reliability=design.predict_reliability(assumptions.icc, stopping_raters),
        standard_error=design.predict_standard_error(assumptions.icc, stopping_raters),
    )


def _find_min_raters(is_enough: Callable[[int], bool]) -> int | None:
    index = bisect_left(_CANDIDATES, True, key=is_enough)
    return _CANDIDATES[index] if index < len(_CANDIDATES) else None


def _find_max(counts: list[int | None]) -> int | None:
    return None if None in counts else max(filter(None, counts))
