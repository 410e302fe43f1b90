"""The record of screened-out participants: a keyed hash of each id, and none of their replies."""

from contextlib import suppress

from sqlalchemy import Connection, delete, func, insert, select
from sqlalchemy.exc import IntegrityError

from normstudy.names import normalize_name
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.models import Screening, get_utc_now


def hash_screened_id(context: StudyContext, recruiter_id: str) -> str:
    """Return the key of `recruiter_id`, which ignores case."""
    return context.tokens.compute_mac("screening", normalize_name(recruiter_id))


def record_screening(context: StudyContext, recruiter_id: str) -> None:
    """Store that `recruiter_id` is screened out, unless they are simulated. Idempotent."""
    row = {"key": hash_screened_id(context, recruiter_id), "day": get_utc_now().date()}
    if not context.simulated:
        with suppress(IntegrityError), context.database.write() as connection:
            connection.execute(insert(Screening), row)


def is_screened_out(context: StudyContext, recruiter_id: str) -> bool:
    """Check for a record of `recruiter_id`, if the study still screens participants."""
    if not context.study.screening_questions:
        return False
    query = select(Screening.key).filter_by(key=hash_screened_id(context, recruiter_id))
    with context.database.read() as connection:
        return connection.scalar(query) is not None


def delete_screening(connection: Connection, context: StudyContext, recruiter_id: str) -> bool:
    """Delete the record of `recruiter_id`, and return whether there was one."""
    statement = delete(Screening).filter_by(key=hash_screened_id(context, recruiter_id))
    return connection.execute(statement).rowcount > 0


def count_screenings(connection: Connection) -> int:
    """Count the screened-out participants."""
    return connection.scalar(select(func.count(Screening.key))) or 0
