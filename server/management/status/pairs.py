"""The progress and state of each category-feature pair."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, case, func, select

from normstudy.server.db import models
from normstudy.server.db.models import Assignment, Exclusion, Quota, State, StoredTask
from normstudy.server.management.status.staleness import find_stale_groups
from normstudy.server.management.status.states import PairState
from normstudy.study.schema import Pair, Study

_MIN_RATERS_FOR_REMARK = 3  # with fewer, every pair is "too small to test"
_ENDED_BY_RULE = (PairState.RELIABLE, PairState.MAX_RATERS, PairState.NO_AGREEMENT)

_IS_RECENT = Assignment.started_at >= bindparam("cutoff")
_IS_FINISHED = Assignment.state == State.FINISHED
_COUNTED_STATES = _IS_FINISHED, models.IS_ACTIVE & _IS_RECENT, models.IS_ACTIVE & ~_IS_RECENT
_SELECT_COUNTS = (
    select(Assignment.task_id, func.count())
    .add_columns(*(func.count(case((condition, 1))) for condition in _COUNTED_STATES))
    .group_by(Assignment.task_id)
)
_SELECT_EXCLUDED_COUNTS = (
    select(Assignment.task_id, Exclusion.feature, func.count(Assignment.id.distinct()))
    .join(Exclusion)
    .where(_IS_FINISHED)
    .group_by(Assignment.task_id, Exclusion.feature)
)
_SELECT_QUOTAS = (
    select(StoredTask.id, StoredTask.category, StoredTask.feature, Quota.wanted, Quota.replacements)
    .join(Quota)
    .where(~StoredTask.simulated)
    .order_by(Quota.number)
)


class TaskProgress(NamedTuple):
    """The rater counts of one list of a pair."""

    task_id: int
    target_count: int
    replacement_count: int  # the slots that were opened for excluded raters
    excluded_count: int
    started_count: int = 0
    finished_count: int = 0
    active_count: int = 0
    overdue_count: int = 0  # past the time limit, but not yet released

    @property
    def usable_count(self) -> int:
        return self.finished_count - self.excluded_count

    @property
    def dropout_count(self) -> int:
        return self.started_count - self.finished_count - self.active_count


@dataclass(frozen=True)
class PairProgress:
    """The state of one category-feature pair, and its rater counts summed over its lists."""

    pair: Pair
    state: PairState
    tasks: list[TaskProgress]
    reliability: float | None
    remark: str  # the live cleaning's own sentence
    more_raters: int | None  # forecast of the further usable raters needed

    @property
    def usable_count(self) -> int:
        return sum(task.usable_count for task in self.tasks)

    @property
    def filled_count(self) -> int:
        """The usable raters, capped at each list's quota."""
        return sum(min(task.usable_count, task.target_count) for task in self.tasks)

    @property
    def target_count(self) -> int:
        """The usable raters that are required. A pair that has ended requires no more."""
        if self.state in _ENDED_BY_RULE:
            return self.filled_count
        return sum(task.target_count for task in self.tasks)

    @property
    def active_count(self) -> int:
        return sum(task.active_count for task in self.tasks)

    @property
    def dropout_count(self) -> int:
        return sum(task.dropout_count for task in self.tasks)

    @property
    def excluded_count(self) -> int:
        return sum(task.excluded_count for task in self.tasks)

    @property
    def required_replacements(self) -> int:
        """The lowest value of the study's `replacements` that replaces every excluded rater."""
        return max(task.excluded_count for task in self.tasks)

    @property
    def description(self) -> str:
        """The state's label, with what the live cleaning has found."""
        if self.state in _ENDED_BY_RULE and self.remark:
            return self.remark
        if not self.remark or self.usable_count + self.excluded_count < _MIN_RATERS_FOR_REMARK:
            return self.state.value
        is_open = self.state in (PairState.RECRUITING, PairState.CLEANING)
        return f"{self.state.value} ({'so far, ' * is_open}{self.remark})"


def read_pair_progress(
    connection: Connection, study: Study, time_limit: timedelta
) -> list[PairProgress]:
    """Count the real raters of each category-feature pair.

    Parameters
    ----------
    connection
        To the study's database.
    study
        Provides the stopping rule and the limit on replacements.
    time_limit
        An unfinished assignment older than this counts as a dropout.

    Returns
    -------
    list of PairProgress
        In the order of the study file.
    """
    statuses = {
        Pair(row.category, row.feature): row
        for row in connection.execute(select(models.PairStatus))
    }
    stale_pairs = {pair for group in find_stale_groups(connection, study) for pair in group.pairs}
    pairs = []
    for pair, tasks in _read_task_progress(connection, time_limit).items():
        status = statuses.get(pair)
        state = _get_state(study, tasks, None if pair in stale_pairs else status)
        results = (status.reliability, status.remark, status.more_raters) if status else None
        pairs.append(PairProgress(pair, state, tasks, *(results or (None, "", None))))
    return pairs


def _read_task_progress(
    connection: Connection, time_limit: timedelta
) -> dict[Pair, list[TaskProgress]]:
    cutoff = {"cutoff": models.get_utc_now() - time_limit}
    counts_by_task = {row.task_id: row[1:] for row in connection.execute(_SELECT_COUNTS, cutoff)}
    excluded_counts = {row[:2]: row[2] for row in connection.execute(_SELECT_EXCLUDED_COUNTS)}
    quotas = connection.execute(_SELECT_QUOTAS)
    tasks: dict[Pair, list[TaskProgress]] = {}
    for task_id, category, features, target_count, replacements in quotas:
        for feature in features.split(models.FEATURE_SEPARATOR):
            excluded_count = excluded_counts.get((task_id, feature), 0)
            task = TaskProgress(
                task_id,
                target_count,
                replacements,
                excluded_count,
                *counts_by_task.get(task_id, ()),
            )
            tasks.setdefault(Pair(category, feature), []).append(task)
    return tasks


def _get_state(
    study: Study, tasks: list[TaskProgress], status: Row[*tuple[Any, ...]] | None
) -> PairState:
    """`status` is the live cleaning's result, or None if it is missing or out of date."""
    if any(t.finished_count < t.target_count + t.replacement_count for t in tasks):
        return PairState.RECRUITING
    if status is None:
        return PairState.CLEANING
    if study.stopping_rule and status.more_raters == 0:
        return PairState.RELIABLE
    # With a stopping rule, a list's target grows in steps, up to the study's `raters`.
    limits = [study.raters if study.stopping_rule else task.target_count for task in tasks]
    short = [(t, limit) for t, limit in zip(tasks, limits, strict=True) if t.usable_count < limit]
    if any(task.finished_count >= limit + study.replacements for task, limit in short):
        return PairState.REPLACEMENTS_USED_UP
    if study.stopping_rule and len(short) < len(tasks):
        return PairState.MAX_RATERS
    # The live cleaning leaves permitted slots unopened only if more raters cannot help.
    return PairState.NO_AGREEMENT if short else PairState.QUOTA_MET
