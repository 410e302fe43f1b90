"""What an edit of a lab's study may not change, beyond the rules for amendments."""

from collections.abc import Iterator

from sqlalchemy import Connection, exists, or_

from normstudy.server.context.quotas import list_media_names, read_task_versions
from normstudy.server.context.slots import HAS_ANSWERS
from normstudy.server.db.models import IS_ACTIVE, Assignment, StoredTask
from normstudy.study.loader import KeyMessage
from normstudy.study.schema import Study


def read_rated_media(connection: Connection) -> set[str]:
    """Return the media files of the tasks that have answers or an open page."""
    is_rated = exists().where(Assignment.task_id == StoredTask.id, or_(IS_ACTIVE, HAS_ANSWERS))
    tasks = read_task_versions(connection, ~StoredTask.simulated, is_rated)
    return list_media_names(tasks.values())


def iter_launch_errors(launched: Study, edited: Study) -> Iterator[KeyMessage]:
    """Yield an error if `edited` changes the service, which even an interrupted launch fixes."""
    old, new = (study.recruit and study.recruit.service for study in (launched, edited))
    if old != new:
        message = f"cannot change once the study is launched. It was {old}."
        yield KeyMessage("recruit.service", message)
