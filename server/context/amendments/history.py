"""The stored record of a study's amendments."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select

from normstudy.server.db.models import Amendment, Assignment, StoredTask, get_utc_now
from normstudy.study.items.edits import Change, ChangeKind, ItemHistory


class StoredChange(NamedTuple):
    """A confirmed change. Those of one amendment have the same `made_at`, which is in UTC."""

    change: Change
    made_at: datetime
    started_count: int  # the category's assignments before it, which keep their original page


def read_changes(connection: Connection) -> list[StoredChange]:
    """Read every confirmed change, oldest first."""
    columns = Amendment.__table__.c[*Change._fields, "made_at", "started_count"]
    rows = connection.execute(select(*columns).order_by(Amendment.number))
    return [StoredChange(Change(ChangeKind(row[0]), *row[1:-2]), *row[-2:]) for row in rows]


def group_item_histories(stored_changes: Iterable[StoredChange]) -> dict[str, ItemHistory]:
    """Return the history of each category whose items have been amended."""
    by_category: dict[str, list[Change]] = {}
    for change, *_ in stored_changes:
        if change.kind is not ChangeKind.QUESTION:
            by_category.setdefault(change.category, []).append(change)
    return {category: ItemHistory(changes) for category, changes in by_category.items()}


def store_changes(connection: Connection, changes: Sequence[Change]) -> None:
    """Append `changes` to the record, in a `Database.begin_exclusive` transaction."""
    counts = select(StoredTask.category, func.count()).join(Assignment).where(~StoredTask.simulated)
    started_counts = dict(connection.execute(counts.group_by(StoredTask.category)).all())
    last_number = connection.scalar(select(func.max(Amendment.number))) or 0
    if rows := [
        {"number": number, "started_count": started_counts.get(change.category, 0)}
        | change._asdict()
        for number, change in enumerate(changes, last_number + 1)
    ]:
        connection.execute(insert(Amendment).values(made_at=get_utc_now()), rows)
