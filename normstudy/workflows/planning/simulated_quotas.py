"""Apply a study's stopping rule to its simulated raters. Only their quotas are stored."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from sqlalchemy import bindparam, select, update

from normstudy.analysis.arrays import IndexArray
from normstudy.analysis.cleaning import clean
from normstudy.analysis.stopping.rule import decide_slots, estimate_reliability
from normstudy.server.context.quotas import read_stored_tasks
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.models import Assignment, Quota, StoredTask
from normstudy.study.schema import Pair, StoppingRule
from normstudy.workflows.collection.answers import read_answers

_SET_QUOTA = update(Quota).where(Quota.task_id == bindparam("id"))


class PairOutcome(NamedTuple):
    """A pair's state at the latest application of the stopping rule."""

    finished: int
    usable: int
    reliability: float
    remark: str  # empty while slots are open


class SimulatedQuotas:
    """The quotas of the simulated tasks of `context`, which grow in rounds under `rule`."""

    def __init__(self, context: StudyContext, rule: StoppingRule) -> None:
        self.outcomes: dict[Pair, PairOutcome] = {}
        self._context, self._rule = context, rule
        self._open_groups: dict[tuple[Pair, ...], list[int]] = {}  # the ids of their tasks
        self._slots: Counter[int] = Counter()
        with context.database.read() as connection:
            tasks = read_stored_tasks(connection, StoredTask.simulated.is_(True))
        for task_id, task in tasks.items():
            self._open_groups.setdefault(tuple(task.pairs), []).append(task_id)

    def admit_raters[Rater](self, raters: Iterable[Rater]) -> Iterator[Rater]:
        """Yield `raters` until every pair has stopped. Each must finish before the next starts."""
        remaining = iter(raters)
        while slot_count := self._open_slots():
            for _ in range(slot_count):
                if (rater := next(remaining, None)) is None:
                    return
                yield rater

    def _open_slots(self) -> int:
        opened: Counter[int] = Counter()
        for pairs, task_ids in list(self._open_groups.items()):
            slots = self._decide_group_slots(task_ids)
            opened.update(dict(zip(task_ids, slots.tolist(), strict=True)))
            if not slots.any():
                del self._open_groups[pairs]
        self._slots += opened
        with self._context.database.begin_exclusive() as connection:
            rows = [{"id": task_id, "wanted": self._slots[task_id]} for task_id in opened]
            connection.execute(_SET_QUOTA, rows)
        return opened.total()

    def _decide_group_slots(self, task_ids: list[int]) -> IndexArray:
        """Return the slots of the most demanding of the pairs that `task_ids` cover."""
        finished = np.array([self._slots[task_id] for task_id in task_ids])
        if not finished.any():
            return np.full_like(finished, self._rule.min_raters)
        is_group = StoredTask.id.in_(task_ids)
        with self._context.database.begin_snapshot() as connection:
            answers = read_answers(connection, is_group)
            query = select(Assignment.id, Assignment.task_id).join(StoredTask).where(is_group)
            task_by_assignment = dict(connection.execute(query).all())
        answers = answers[~answers["practice"]]
        task_by_rater = answers.groupby("rater")["assignment_id"].first().map(task_by_assignment)
        slots = np.zeros_like(finished)
        for pair, cleaned in clean(answers, study=self._context.study).items():
            kept_counts = Counter(task_by_rater[cleaned.kept.raters])
            usable = np.array([kept_counts[task_id] for task_id in task_ids])
            estimate = estimate_reliability(cleaned, pair)
            decision = decide_slots(estimate, self._rule, finished=finished, usable=usable)
            counts = int(finished.sum()), int(usable.sum())
            self.outcomes[pair] = PairOutcome(*counts, estimate.reliability, decision.remark)
            slots = np.maximum(slots, decision.slots)
        return slots
