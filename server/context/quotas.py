"""The stored tasks and their quotas."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Subquery,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    union_all,
    update,
)

from normstudy.server.context.tokens import compute_hash
from normstudy.server.db import settings
from normstudy.server.db.models import (
    FEATURE_SEPARATOR,
    Answer,
    Assignment,
    PairStatus,
    Quota,
    Rater,
    Reply,
    StoredTask,
    TaskVersion,
)
from normstudy.study.schema import Pair, Study
from normstudy.study.tasks import Task


class ServedTask(NamedTuple):
    """A task to serve, and the stored task that it continues, if any."""

    task: Task
    task_id: int | None = None
    is_amended: bool = False  # it differs from that task's current version


def read_stored_tasks(connection: Connection, *conditions: ColumnElement[bool]) -> dict[int, Task]:
    """Read the current version of each task that matches `conditions`, by task id."""
    query = select(StoredTask.id, func.coalesce(TaskVersion.definition, StoredTask.definition))
    query = query.select_from(StoredTask).outerjoin(Quota)
    query = query.outerjoin(TaskVersion, TaskVersion.id == Quota.version_id).where(*conditions)
    return {task_id: Task.deserialize(text) for task_id, text in connection.execute(query)}


def select_task_versions(*conditions: ColumnElement[bool]) -> Subquery:
    """Build a query for `id, task_id, definition` of every version of the matching tasks."""
    originals = select(StoredTask.id, StoredTask.id.label("task_id"), StoredTask.definition)
    versions = select(TaskVersion.id, TaskVersion.task_id, TaskVersion.definition).join(StoredTask)
    return union_all(originals.where(*conditions), versions.where(*conditions)).subquery()


def read_task_versions(connection: Connection, *conditions: ColumnElement[bool]) -> dict[int, Task]:
    """Read every version of the matching tasks by its id, each under its list's current name."""
    rows = connection.execute(select(select_task_versions(*conditions))).all()
    versions = {row.id: Task.deserialize(row.definition) for row in rows}
    amended = select(Quota.task_id, Quota.version_id).where(Quota.version_id.is_not(None))
    current_ids = dict(connection.execute(amended).all())
    for version_id, task_id, _ in rows:
        if current_id := current_ids.get(task_id):
            names = versions[current_id].model_dump(include={"list_number", "list_name"})
            versions[version_id] = versions[version_id].model_copy(update=names)
    return versions


def list_media_names(tasks: Iterable[Task]) -> set[str]:
    """Return the media files that `tasks` show, as their items name them."""
    items = (item for task in tasks for item in (*task.items, *task.practice))
    return {name for item in items for part in item.parts for name in part.media_files}


def select_pair_tasks(study: Study, pair: Pair) -> Select[int]:
    """Build a query for the tasks, real or simulated, of `pair`, by their current version's id."""
    category = study.categories.get(pair.category)
    groups = category.feature_groups if category else []
    features = next((group for group in groups if pair.feature in group), (pair.feature,))
    version_id = select(Quota.version_id).filter_by(task_id=StoredTask.id).correlate(StoredTask)
    query = select(func.coalesce(version_id.scalar_subquery(), StoredTask.id))
    query = query.select_from(StoredTask).filter_by(category=pair.category)
    return query.filter_by(feature=FEATURE_SEPARATOR.join(features))


def sync_quotas(
    connection: Connection, study: Study, tasks: Sequence[ServedTask], *, simulated: bool
) -> None:
    """Insert the new tasks and versions, delete the removed tasks, and set each task's quota.

    Parameters
    ----------
    connection
        In a `Database.begin_exclusive` transaction.
    study
        The current study file.
    tasks
        From a valid `Comparison` in the same transaction.
    simulated
        Whether to synchronize the simulated tasks instead of the real ones.
    """
    stored_ids = set(connection.scalars(select(StoredTask.id).filter_by(simulated=simulated)))
    # These tasks have no answers. A concurrent answer's foreign key would abort the deletion.
    _delete_tasks(connection, stored_ids - {served.task_id for served in tasks})
    task_ids, new_rows = [], []
    for task, task_id, is_amended in tasks:
        if task_id is None:
            row = task.model_dump(include={"category", "list_number"})
            row["id"] = compute_hash(f"{simulated} {task.id_key}")
            row["feature"] = FEATURE_SEPARATOR.join(task.feature_names)
            new_rows.append({"definition": task.serialize(), **row})
        elif is_amended:
            _store_version(connection, task_id, task)
        task_ids.append(new_rows[-1]["id"] if task_id is None else task_id)
    if new_rows:
        _insert_tasks(connection, new_rows, simulated=simulated)
    numbers = [{"id": task_id, "number": number} for number, task_id in enumerate(task_ids)]
    connection.execute(update(Quota).where(Quota.task_id == bindparam("id")), numbers)
    _set_target_counts(connection, study, simulated=simulated)


def delete_simulation(connection: Connection) -> None:
    """Delete every simulated participant, with their answers and tasks."""
    task_ids = select(StoredTask.id).where(StoredTask.simulated)
    delete_responses(connection, Assignment.task_id.in_(task_ids))
    _delete_tasks(connection, connection.scalars(task_ids).all())
    connection.execute(delete(Rater).where(Rater.simulated))


def delete_responses(connection: Connection, condition: ColumnElement[bool]) -> None:
    """Delete the answers and replies of the assignments that match `condition`."""
    assignment_ids = select(Assignment.id).where(condition)
    connection.execute(delete(Answer).where(Answer.assignment_id.in_(assignment_ids)))
    connection.execute(delete(Reply).where(Reply.assignment_id.in_(assignment_ids)))


def _insert_tasks(connection: Connection, rows: list[dict[str, Any]], *, simulated: bool) -> None:
    """A list of added items starts with the raters that the stopping rule gave the other lists.

    Otherwise it would stop at `min_raters`, since a few items hardly lower the pair's reliability.
    """
    group = StoredTask.category, StoredTask.feature
    query = select(*group, func.min(Quota.wanted)).join(Quota).where(Quota.simulated == simulated)
    targets = {row[:2]: row[2] for row in connection.execute(query.group_by(*group))}
    connection.execute(insert(StoredTask).values(simulated=simulated), rows)
    connection.execute(
        insert(Quota).values(simulated=simulated, number=0, replacements=0, taken=0),
        [
            {"task_id": row["id"], "wanted": targets.get((row["category"], row["feature"]), 0)}
            for row in rows
        ],
    )


def _store_version(connection: Connection, task_id: int, task: Task) -> None:
    version = {"id": compute_hash(f"{task_id} {task.id_key}"), "task_id": task_id}
    if not connection.scalar(select(exists().where(TaskVersion.id == version["id"]))):
        connection.execute(insert(TaskVersion).values(**version, definition=task.serialize()))
    connection.execute(update(Quota).filter_by(task_id=task_id).values(version_id=version["id"]))
    connection.execute(
        update(StoredTask).filter_by(id=task_id).values(list_number=task.list_number)
    )


def _set_target_counts(connection: Connection, study: Study, *, simulated: bool) -> None:
    """Under an unchanged stopping rule, keep the targets that live cleaning has set."""
    quotas = update(Quota).where(Quota.simulated == simulated)
    rule = study.serialize_stopping_rule()
    previous_rule = settings.read_setting(connection, settings.STOPPING_RULE)
    if not simulated:
        settings.write_setting(connection, settings.STOPPING_RULE, rule)
    # Live cleaning skips simulated raters, so nothing would raise their targets later.
    if simulated or study.stopping_rule is None:
        connection.execute(quotas.values(wanted=study.raters))
        return
    if rule != previous_rule:
        connection.execute(quotas.values(wanted=Quota.taken - Quota.replacements))
        connection.execute(update(PairStatus).values(basis=""))
    minimum, maximum = study.min_raters, study.raters
    connection.execute(quotas.where(Quota.wanted < minimum).values(wanted=minimum))
    connection.execute(quotas.where(Quota.wanted > maximum).values(wanted=maximum))


def _delete_tasks(connection: Connection, task_ids: Iterable[int]) -> None:
    if rows := [{"deleted_id": task_id} for task_id in task_ids]:
        assignment_ids = select(Assignment.id).filter_by(task_id=bindparam("deleted_id"))
        connection.execute(delete(Reply).where(Reply.assignment_id.in_(assignment_ids)), rows)
        for key in (Assignment.task_id, Quota.task_id, StoredTask.id):
            connection.execute(delete(key.class_).where(key == bindparam("deleted_id")), rows)
