"""Clean the ratings as they arrive, so that quotas count only usable raters.

This runs in the main process, never within a request, and uses the same functions as `analyze`.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from sqlalchemy import (
    ColumnElement,
    Connection,
    and_,
    bindparam,
    delete,
    insert,
    select,
    update,
)

from normstudy import defaults
from normstudy.analysis.arrays import IndexArray
from normstudy.analysis.cleaning.presets import clean_validated
from normstudy.analysis.cleaning.reasons import ReasonCode, format_reason
from normstudy.analysis.data.participants import add_replies
from normstudy.analysis.data.schema import validate_ratings
from normstudy.analysis.stopping.rule import (
    ReliabilityEstimate,
    decide_slots,
    estimate_reliability,
    forecast_raters,
)
from normstudy.server.db.engine import Database
from normstudy.server.db.models import (
    Assignment,
    Exclusion,
    ExclusionSource,
    Flag,
    PairStatus,
    Quota,
    Reply,
    StoredTask,
    get_utc_now,
)
from normstudy.server.management.status.staleness import find_stale_groups
from normstudy.study.schema import Pair, Study
from normstudy.workflows.collection.answers import read_answers
from normstudy.workflows.collection.participants import add_decisions, read_replies

MAX_FORECAST = 1_000_000

_SOURCES: dict[str, ExclusionSource] = {
    ReasonCode.RESEARCHER: ExclusionSource.RESEARCHER,
    ReasonCode.REJECTED: ExclusionSource.PROVIDER,
}
_EMPTY_ESTIMATE = ReliabilityEstimate(
    np.nan, ratings_per_item=0, item_count=0, problem="no usable rater"
)


class _CleaningResult(NamedTuple):
    exclusions: dict[int, tuple[str, str]]  # the reason's code and text, by assignment id
    finished_ids: Collection[int] = ()  # the assignments that were cleaned
    estimate: ReliabilityEstimate = _EMPTY_ESTIMATE
    subgroup_remark: str = ""
    flags: Mapping[int, tuple[str, str]] = {}  # like `exclusions`, for the raters who are kept


class _SlotDemand(NamedTuple):
    """What one pair needs from each of its tasks."""

    replacements: IndexArray
    slots: IndexArray | None = None  # in total, if the stopping rule has made a decision
    remark: str = ""


class _TaskCounts(NamedTuple):
    """Parallel sequences, with one element for each task of a pair."""

    slots: IndexArray
    finished: IndexArray
    excluded: IndexArray


def clean_changed_pairs(study: Study, database: Database) -> Iterator[Pair]:
    """Clean each category-feature pair whose finished assignments, decisions or rules changed.

    Parameters
    ----------
    study
        Provides the exclusion rules, the stopping rule and the limit on replacements.
    database
        Receives the exclusions, quotas and status of each pair, in one transaction for the
        pairs that are rated together.

    Yields
    ------
    Pair
        Each pair that was cleaned, after its transaction commits.
    """
    with database.read() as connection:
        groups = find_stale_groups(connection, study)
    for category, features, pairs, finished_count, cache_key in groups:
        is_group = and_(
            ~StoredTask.simulated, StoredTask.category == category, StoredTask.feature == features
        )
        results = dict.fromkeys(pairs, _CleaningResult({}))
        if finished_count:
            with database.begin_snapshot() as connection:
                answers = _read_ratings(connection, study, is_group)
            results = {
                pair: _clean_pair(answers[answers["feature"] == pair.feature], pair, study)
                for pair in pairs
            }
        with database.begin_exclusive() as connection:
            _store_results(connection, study, is_group, cache_key, results)
        yield from pairs


def _read_ratings(
    connection: Connection, study: Study, is_group: ColumnElement[bool]
) -> pd.DataFrame:
    answers = read_answers(connection, is_group)
    is_finished, is_practice = answers.pop("finished"), answers.pop("practice")
    ratings = add_decisions(connection, answers[is_finished & ~is_practice])
    if questions := study.exclusions.replies:
        replies = read_replies(connection, ~StoredTask.simulated, Reply.question.in_(questions))
        return add_replies(ratings, replies, questions)
    return ratings


def _clean_pair(answers: pd.DataFrame, pair: Pair, study: Study) -> _CleaningResult:
    by_rater = answers.groupby("rater")
    assignment_ids, rating_counts = by_rater["assignment_id"].first(), by_rater["rating"].count()
    all_unknown = (ReasonCode.ALL_UNKNOWN.value, ReasonCode.ALL_UNKNOWN.label)
    exclusions = dict.fromkeys(assignment_ids[rating_counts == 0], all_unknown)
    if len(exclusions) == len(assignment_ids):
        return _CleaningResult(exclusions, set(assignment_ids))
    cleaned = clean_validated(validate_ratings(answers), study.exclusions, defaults.SEED)[pair]
    raters = cleaned.raters.assign(assignment_id=cleaned.raters["rater"].map(assignment_ids))
    reasons, flags = (
        {key: (code, text) for key, code, text in raters[columns].to_numpy() if code}
        for columns in (
            ["assignment_id", "reason_code", "reason"],
            ["assignment_id", "flag_code", "flag"],
        )
    )
    exclusions |= reasons
    # This flag describes the list, and would hide the raters who deserve a look.
    flags = {key: flag for key, flag in flags.items() if flag[0] != ReasonCode.TOO_FEW_ITEMS.value}
    estimate = estimate_reliability(cleaned, pair)
    subgroup_remark = "" if estimate.problem else format_reason(cleaned.subgroups)
    return _CleaningResult(exclusions, set(assignment_ids), estimate, subgroup_remark, flags)


def _store_results(
    connection: Connection,
    study: Study,
    is_group: ColumnElement[bool],
    cache_key: str,
    results: dict[Pair, _CleaningResult],
) -> None:
    """Store the results of the pairs that share the tasks matching `is_group`."""
    quotas = select(Quota.task_id, Quota.wanted + Quota.replacements).join(StoredTask)
    slots_by_task = dict(connection.execute(quotas.where(is_group)).all())
    assignments = select(Assignment.id, Assignment.task_id).join(StoredTask).where(is_group)
    task_by_assignment = dict(connection.execute(assignments).all())

    def count_by_task(assignment_ids: Collection[int]) -> IndexArray:
        counts = Counter(map(task_by_assignment.get, assignment_ids))
        return np.array([counts[task_id] for task_id in slots_by_task])

    assignment_ids = assignments.with_only_columns(Assignment.id)
    for model in (Exclusion, Flag):
        connection.execute(delete(model).where(model.assignment_id.in_(assignment_ids)))
    demands = []
    for pair, result in results.items():
        # An assignment may have been withdrawn since the snapshot.
        _insert_reasons(connection, pair, result, task_by_assignment)
        finished, excluded = map(count_by_task, (result.finished_ids, result.exclusions))
        counts = _TaskCounts(np.array([*slots_by_task.values()]), finished, excluded)
        demands.append(demand := _compute_demand(study, counts, result.estimate))
        forecast = forecast_raters(result.estimate, study.target_reliability)
        reliability = result.estimate.reliability
        remarks = [(demand and demand.remark) or result.estimate.problem, result.subgroup_remark]
        status = {
            "basis": cache_key,
            "reliability": reliability if np.isfinite(reliability) else None,
            "remark": "; ".join(filter(None, remarks)),
            "more_raters": forecast and min(forecast * len(slots_by_task), MAX_FORECAST),
        }
        connection.execute(delete(PairStatus).filter_by(**pair._asdict()))
        connection.execute(
            insert(PairStatus).values(**pair._asdict(), **status, judged_at=get_utc_now())
        )
    _write_quotas(connection, study, list(slots_by_task), list(filter(None, demands)))


def _insert_reasons(
    connection: Connection, pair: Pair, result: _CleaningResult, assignment_ids: Collection[int]
) -> None:
    for model, reasons in ((Exclusion, result.exclusions), (Flag, result.flags)):
        rows = [
            {"assignment_id": int(assignment_id), "reason_code": code, "reason": reason}
            | ({"source": _SOURCES.get(code, ExclusionSource.RULE)} if model is Exclusion else {})
            for assignment_id, (code, reason) in reasons.items()
            if assignment_id in assignment_ids
        ]
        if rows:
            connection.execute(insert(model).values(feature=pair.feature), rows)


def _compute_demand(
    study: Study, counts: _TaskCounts, estimate: ReliabilityEstimate
) -> _SlotDemand | None:
    rule = study.stopping_rule
    if not rule:
        limit = 0 if estimate.is_futile else study.replacements  # raters cannot add absent signal
        return _SlotDemand(np.minimum(counts.excluded, limit))
    # A provider cannot revoke a slot, so none is opened while any is unfinished.
    if (counts.finished < counts.slots).any():
        return None
    usable = counts.finished - counts.excluded
    decision = decide_slots(estimate, rule, finished=counts.finished, usable=usable)
    replacements = np.minimum(counts.excluded, rule.replacements)
    return _SlotDemand(replacements, counts.finished + decision.slots, decision.remark)


def _write_quotas(
    connection: Connection, study: Study, task_ids: list[int], demands: list[_SlotDemand]
) -> None:
    """Give each task the slots of its most demanding feature, since a rater rates all of them."""
    if not (demands and task_ids):
        return
    columns = {"replacements": np.max([demand.replacements for demand in demands], axis=0)}
    if slots := [demand.slots for demand in demands if demand.slots is not None]:
        target_counts = np.max(slots, axis=0) - columns["replacements"]
        columns["wanted"] = np.minimum(target_counts, study.raters)
    rows = [
        {"id": task_id, **{name: int(values[index]) for name, values in columns.items()}}
        for index, task_id in enumerate(task_ids)
    ]
    connection.execute(update(Quota).where(Quota.task_id == bindparam("id")), rows)
