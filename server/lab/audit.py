"""The audit log: who spent money, changed a study's data, or read participants' ids."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from sqlalchemy import Row, insert, select

from normstudy.server.db.engine import Database
from normstudy.server.db.models import get_utc_now
from normstudy.server.lab.models import AuditRecord, Member

PAGE_SIZE = 200


class Action(StrEnum):
    """What a member did. The values are stored."""

    CREATE = "create study"
    EDIT = "edit study"
    SHARE = "change study members"
    LAUNCH = "launch"
    PAUSE = "pause"
    RESUME = "resume"
    PAY = "pay"
    ASK_MODEL = "ask model"
    EXCLUDE = "exclude"
    RESTORE = "restore"
    UNDO_DECISION = "undo decision"
    ERASE = "erase"
    DOWNLOAD_IDS = "download ids"
    MOVE = "move study"
    ARCHIVE = "archive"
    UNARCHIVE = "unarchive"
    DELETE = "delete study"
    INVITE = "invite member"
    SET_RIGHTS = "set spending"
    RESET_PASSWORD = "reset password"
    REMOVE = "remove member"


def record_action(
    control: Database, member_id: int, action: Action, study_name: str | None, detail: str = ""
) -> None:
    """Append a record. `detail` must not contain a participant's recruiter id."""
    row = {"member_id": member_id, "study_name": study_name, "action": action, "detail": detail}
    with control.write_statement() as connection:
        connection.execute(insert(AuditRecord).values(at=get_utc_now(), **row))


def read_records(
    control: Database, before_id: int | None = None
) -> Sequence[Row[*tuple[Any, ...]]]:
    """Read the latest `PAGE_SIZE` records with an id below `before_id`, with members' emails."""
    query = select(AuditRecord, Member.email).join(Member).order_by(AuditRecord.id.desc())
    with control.read() as connection:
        query = query.where(AuditRecord.id < before_id) if before_id else query
        return connection.execute(query.limit(PAGE_SIZE)).all()
