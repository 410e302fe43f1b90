"""Erase a researcher's own test run, which the report must not count as a withdrawal."""

from sqlalchemy import delete, select

from normstudy.errors import NormstudyError
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.models import Assignment, Rater, Withdrawal
from normstudy.server.survey import allocation
from normstudy.server.survey.withdrawal import erase_participant


def erase_test_run(context: StudyContext, recruiter_id: str) -> bool:
    """Do as `erase_participant` does, and keep no record, so that the id can enter again.

    The count of withdrawals is unchanged, so the caller must delete any stored results.

    Raises
    ------
    NormstudyError
        If a paid service sent `recruiter_id`, since the record is then needed to pay them once.
    """
    query = select(Assignment.id, Rater.submission).join(Rater).where(allocation.IS_PARTICIPANT)
    with context.database.read() as connection:
        rows = connection.execute(query, allocation.bind_recruiter_id(context, recruiter_id)).all()
    if any(row.submission for row in rows):
        raise NormstudyError(
            f'"{recruiter_id}" was sent by the recruiting service, so this is not a test run.'
        )
    is_erased = erase_participant(context, recruiter_id)
    withdrawal_ids = [context.tokens.hash_assignment(row.id) for row in rows]
    with context.database.write() as connection:
        connection.execute(delete(Withdrawal).where(Withdrawal.id.in_(withdrawal_ids)))
    return is_erased
