"""Store a study's definitions: the saved versions, and the drafts of unsaved edits."""

import secrets
from datetime import timedelta
from itertools import batched

from sqlalchemy import delete, insert, select

from normstudy.server.db.engine import Database
from normstudy.server.db.models import get_utc_now
from normstudy.server.lab.models import FileChunk, StudyVersion
from normstudy.server.lab.studies.definition import Definition

DRAFT_LIFETIME = timedelta(days=7)
_DRAFT_PREFIX = "draft-"
_DELETE_BATCH_SIZE = 500  # SQLite limits the parameters of a statement


def insert_version(
    control: Database, key: str, definition: Definition, member_id: int, *, is_draft: bool = False
) -> str:
    """Store `definition` for the study with `key`, and return its id. It is not yet current."""
    version_id = _DRAFT_PREFIX * is_draft + secrets.token_hex(8)
    row = {"id": version_id, "study_key": key, "author_id": member_id, "saved_at": get_utc_now()}
    with control.write_statement() as connection:
        connection.execute(
            insert(StudyVersion).values(text=definition.text, files=dict(definition.files), **row)
        )
    return version_id


def read_definition(control: Database, key: str, version_id: str) -> Definition | None:
    """Return a version or a draft of the study with `key`, or None if it has no such one."""
    if not version_id.isprintable():
        return None
    query = select(StudyVersion.text, StudyVersion.files).filter_by(id=version_id, study_key=key)
    with control.read() as connection:
        row = connection.execute(query).first()
    return Definition(*row) if row else None


def delete_expired_drafts(control: Database, key: str) -> set[str]:
    """Delete a study's drafts after `DRAFT_LIFETIME`, with the files that only they use.

    Returns
    -------
    set of str
        The ids of the deleted files.
    """
    is_expired = StudyVersion.id.startswith(_DRAFT_PREFIX) & (
        StudyVersion.saved_at < get_utc_now() - DRAFT_LIFETIME
    )
    query = select(StudyVersion.files).filter_by(study_key=key)
    with control.begin_exclusive() as connection:
        expired = connection.scalars(query.where(is_expired)).all()
        if not expired:
            return set()
        connection.execute(delete(StudyVersion).filter_by(study_key=key).where(is_expired))
        file_ids = {file_id for files in expired for file_id in files.values()}
        for files in connection.scalars(query):
            file_ids.difference_update(files.values())
        for batch in batched(file_ids, _DELETE_BATCH_SIZE, strict=False):
            connection.execute(delete(FileChunk).where(FileChunk.file_id.in_(batch)))
    return file_ids
