"""Compare a study file with its database, to find the tasks to serve and what would change."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from shlex import quote

from sqlalchemy import ColumnElement, Connection, exists, select

from normstudy.errors import NormstudyError
from normstudy.server.context.amendments.history import group_item_histories, read_changes
from normstudy.server.context.quotas import ServedTask, read_stored_tasks
from normstudy.server.context.wording_versions import list_question_changes
from normstudy.server.db.models import Answer, Assignment, State, StoredTask
from normstudy.study.items.edits import Ambiguity, Change, ItemEdits, ItemHistory, compare_items
from normstudy.study.schema import Study
from normstudy.study.tasks import Task
from normstudy.study.tasks.amending import amend_tasks
from normstudy.study.tasks.builder import build_group_tasks
from normstudy.study.tasks.changes import list_changes

MAX_LISTED_CHANGES = 20  # in a message


class Compatibility(Enum):
    """Whether an edited study file can be served."""

    HARMLESS = auto()
    NEEDS_CONFIRMATION = auto()
    NEEDS_CLARIFICATION = auto()  # each ambiguity must be named as a correction or a withdrawal
    INCOMPATIBLE = auto()


class UnconfirmedAmendmentError(NormstudyError):
    """The study file has edits that the researcher has yet to confirm or clarify."""


@dataclass
class Comparison(ItemEdits):
    """The changes, ambiguities and conflicts of a study file, and the tasks that it would serve."""

    tasks: list[ServedTask] = field(default_factory=list, repr=False)
    added_task_count: int = 0  # the new lists for added items

    @property
    def compatibility(self) -> Compatibility:
        if self.conflicts:
            return Compatibility.INCOMPATIBLE
        if self.ambiguities:
            return Compatibility.NEEDS_CLARIFICATION
        return Compatibility.NEEDS_CONFIRMATION if self.changes else Compatibility.HARMLESS

    def validate(self, *, is_confirmed: bool = False) -> None:
        """Raise NormstudyError unless the edits are harmless, or need only `is_confirmed`."""
        if self.conflicts:
            raise NormstudyError(
                "The study file has changed the meaning of stored ratings:\n"
                f"{format_lines(sorted(set(self.conflicts)))}\nUndo the edit, or start a new study "
                "with its own file name and database. You can always add category-feature pairs "
                "and raters."
            )
        if self.ambiguities:
            raise UnconfirmedAmendmentError(
                "The study file drops some items and adds others. A corrected spelling keeps its "
                "ratings, and a different word must not. Say which each one is, with "
                f"`normstudy amend STUDY`:\n{format_lines([*map(_format_hint, self.ambiguities)])}"
            )
        if self.changes and not is_confirmed:
            raise UnconfirmedAmendmentError(
                f"The study file amends what raters have seen:\n{format_lines(self.changes)}\n"
                "Undo the edit, or confirm it with `normstudy amend STUDY`, which works while the "
                "server runs, or with `normstudy serve STUDY --yes`."
            )


def format_lines(entries: Collection[object]) -> str:
    """Format up to `MAX_LISTED_CHANGES` of `entries` as a bulleted list, and count the rest."""
    lines = [f"  - {entry}" for entry in list(entries)[:MAX_LISTED_CHANGES]]
    omitted_count = len(entries) - len(lines)
    return "\n".join([*lines, f"  and {omitted_count:,} more"] if omitted_count else lines)


def compare_study(
    connection: Connection,
    study: Study,
    *,
    corrections: Mapping[str, str] | None = None,
    withdrawals: Collection[str] = (),
    keep_open_pages: bool = False,
) -> Comparison:
    """Compare `study` with the real tasks and the question in its database. It writes nothing.

    Parameters
    ----------
    connection
        To the study's database.
    study
        The edited study file.
    corrections, withdrawals
        As in `compare_items`, for any category.
    keep_open_pages
        Whether to amend, instead of replace, a category that has active raters but no answer yet.

    Returns
    -------
    Comparison
    """
    comparer = _Comparer(connection, study, simulated=False)
    comparison = comparer.compare(corrections or {}, set(withdrawals), keep_open_pages)
    comparison.changes += list_question_changes(connection, study)
    return comparison


def validate_rated_tasks(connection: Connection, study: Study, *, simulated: bool) -> Comparison:
    """Check that `study` describes the stored tasks that have answers, whatever its question.

    Parameters
    ----------
    connection
        To the study's database.
    study
        The current study file.
    simulated
        Whether to check the simulated tasks, which cannot be amended, instead of the real ones.

    Returns
    -------
    Comparison

    Raises
    ------
    NormstudyError
        Listing the changed keys.
    """
    comparison = _Comparer(connection, study, simulated=simulated).compare({}, set(), False)
    if simulated and comparison.conflicts:
        raise NormstudyError(
            "The study file has changed the meaning of stored ratings:\n"
            f"{format_lines(sorted(set(comparison.conflicts)))}\nRun `normstudy simulate` again."
        )
    comparison.validate()
    return comparison


def _format_hint(ambiguity: Ambiguity) -> str:
    old, new = quote(ambiguity.item), quote(ambiguity.suggestion or "NEW")
    return f"{ambiguity.category}: --correct {old} {new}, or --withdraw {old}"


class _Comparer:
    """Holds what the database has, while each category is compared with it."""

    def __init__(self, connection: Connection, study: Study, *, simulated: bool) -> None:
        def find_task_ids(*conditions: ColumnElement[bool]) -> set[int]:
            has_match = exists().where(Assignment.task_id == StoredTask.id, *conditions)
            return set(connection.scalars(select(StoredTask.id).where(is_served, has_match)))

        is_served = StoredTask.simulated == simulated
        has_answers = exists().where(Answer.assignment_id == Assignment.id)
        self._study, self._simulated, self._result = study, simulated, Comparison()
        self._assigned_ids, self._rated_ids = find_task_ids(), find_task_ids(has_answers)
        self._open_ids = find_task_ids(Assignment.state == State.ACTIVE)
        # Release 0.1.0 dealt its lists although the items had a `list` column.
        self._dealt_ids = find_task_ids(has_answers, Assignment.wording_id.is_(None))
        self._histories = {} if simulated else group_item_histories(read_changes(connection))
        self._stored: dict[str, dict[tuple[str, ...], dict[int, Task]]] = {}
        stored = read_stored_tasks(connection, is_served)
        for task_id, task in sorted(stored.items(), key=lambda entry: entry[1].list_number):
            groups = self._stored.setdefault(task.category, {})
            groups.setdefault(task.feature_names, {})[task_id] = task

    def compare(
        self, corrections: Mapping[str, str], withdrawals: set[str], keep_open_pages: bool
    ) -> Comparison:
        result = self._result
        for name, category in self._study.categories.items():
            groups = self._stored.get(name, {})
            task_ids = {task_id for tasks in groups.values() for task_id in tasks}
            is_fixed = name in self._histories or bool(task_ids & self._rated_ids)
            is_open = keep_open_pages and bool(task_ids & self._open_ids)
            edits = ItemEdits()
            if groups and (is_fixed or is_open) and not self._simulated:
                tasks = (task for tasks in groups.values() for task in tasks.values())
                edits = compare_items(
                    name,
                    {item.id: item for task in tasks for item in task.items},
                    category.items_by_id,
                    self._histories.get(name, ItemHistory()),
                    corrections=corrections,
                    withdrawals=withdrawals,
                )
                edits = edits if is_fixed or not edits.conflicts else ItemEdits()
            result.changes += edits.changes
            result.ambiguities += edits.ambiguities
            result.conflicts += edits.conflicts
            if edits.ambiguities or edits.conflicts:
                continue
            own_lists = {} if task_ids & self._dealt_ids else category.own_lists
            for features in category.feature_groups:
                stored = groups.get(features, {})
                is_amended = stored and (edits.changes or name in self._histories)
                if not (is_amended and self._amend_group(stored, edits.changes, own_lists)):
                    built = build_group_tasks(self._study, name, features, own_lists)
                    self._replace_group(stored, built)
        result.conflicts += self._iter_removed_groups()
        return result

    def _amend_group(
        self, stored: dict[int, Task], changes: list[Change], own_lists: Mapping[str, list[str]]
    ) -> bool:
        """Return False if the group cannot be amended, but can be replaced as it has no answers."""
        kept, added, conflicts = amend_tasks(
            self._study, stored, changes, own_lists=own_lists, assigned_ids=self._assigned_ids
        )
        if conflicts and self._rated_ids.isdisjoint(stored):
            return False
        self._result.conflicts += conflicts
        self._result.tasks += [ServedTask(t, i, t != stored[i]) for i, t in kept.items()]
        self._result.tasks += map(ServedTask, added)
        self._result.added_task_count += len(added)
        return True

    def _replace_group(self, stored: dict[int, Task], tasks: list[Task]) -> None:
        by_name = {str(task): task for task in tasks}
        kept_ids = {str(task): i for i, task in stored.items() if by_name.get(str(task)) == task}
        self._result.tasks += [ServedTask(task, kept_ids.get(str(task))) for task in tasks]
        for task in (task for task_id, task in stored.items() if task_id in self._rated_ids):
            if edited := by_name.get(str(task)):
                self._result.conflicts += list_changes(task, edited, self._study)
            else:
                message = f"categories.{task.category}: the number of lists has changed."
                self._result.conflicts.append(message)

    def _iter_removed_groups(self) -> Iterator[str]:
        pairs = set(self._study.pairs)
        for name, groups in self._stored.items():
            for features, tasks in groups.items():
                if self._rated_ids.isdisjoint(tasks):
                    continue
                if removed := [p for p in next(iter(tasks.values())).pairs if p not in pairs]:
                    yield f"{removed[0]} has ratings, but is no longer in the file."
                elif features not in self._study.categories[name].feature_groups:
                    yield f"categories.{name}: the features rated together have changed."
