"""Erase a participant, at their request or the researcher's, and find the codes that they keep."""

import logging

from sqlalchemy import Select, delete, insert, select
from werkzeug.exceptions import NotFound

from normstudy.server.context import quotas, screenings, slots
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.models import Assignment, Rater, State, Withdrawal, get_utc_now
from normstudy.server.recruiting.providers.interface import EntryParameters
from normstudy.server.survey import allocation
from normstudy.server.survey.completion import ERASED, EarnedCodes

logger = logging.getLogger(__name__)

_SELECT_CODES = select(Withdrawal).where(Withdrawal.code.is_not(None)).order_by(Withdrawal.code)


def erase_participant(context: StudyContext, recruiter_id: str, *, withdrew: bool = False) -> bool:
    """Delete a participant's id, answers and replies, and release their slots.

    A screened-out participant's record is deleted too, so that they can enter again.

    Parameters
    ----------
    context
        The study being served.
    recruiter_id
        Matched case-insensitively.
    withdrew
        Whether to log a withdrawal by the participant instead of an erasure by the researcher.

    Returns
    -------
    bool
        False if no participant has `recruiter_id`.
    """
    tokens, parameters = context.tokens, allocation.bind_recruiter_id(context, recruiter_id)
    is_chained = context.chains_tasks
    with context.database.begin_exclusive() as connection:
        was_screened_out = screenings.delete_screening(connection, context, recruiter_id)
        query = select(Rater).where(allocation.IS_PARTICIPANT)
        if (participant := connection.execute(query, parameters).first()) is None:
            return was_screened_out
        payee = participant.submission and tokens.hash_payee(participant.recruiter_id)
        is_own = Assignment.rater == participant.pseudonym
        # The row locks stop a concurrent save from inserting an answer during the deletion.
        own_assignments = select(Assignment).where(is_own).order_by(Assignment.nth_task)
        assignments = connection.execute(own_assignments.with_for_update()).all()
        finished_count = sum(assignment.state == State.FINISHED for assignment in assignments)
        rewarded = assignments[-1:] if is_chained else assignments
        earned_ids = {each.id for each in rewarded if each.state == State.FINISHED}
        finisher_key = tokens.hash_finisher(participant.recruiter_id) if earned_ids else None
        for assignment in assignments:
            if assignment.state != State.EXPIRED:
                slots.adjust_taken_slots(connection, assignment.task_id, -1)
            row = {"id": tokens.hash_assignment(assignment.id), "day": get_utc_now().date()}
            if assignment.id in earned_ids:
                row |= {"code": assignment.code, "payee": payee}
            connection.execute(insert(Withdrawal).values(**row, finisher_key=finisher_key))
        quotas.delete_responses(connection, is_own)
        connection.execute(delete(Assignment).where(is_own))
        connection.execute(delete(Rater).where(Rater.pseudonym == participant.pseudonym))
    # Counts only: an identifier in a log would outlive the erasure.
    event = "A participant withdrew" if withdrew else "The researcher erased a participant"
    logger.info("%s (tasks deleted: %d, finished: %d).", event, len(assignments), finished_count)
    context.database.truncate_wal()  # SQLite only; Postgres reuses the space after a vacuum
    return True


def find_codes_by_entry(context: StudyContext, entry: EntryParameters) -> EarnedCodes:
    """Find the codes of a finisher who has withdrawn and enters again with `entry`."""
    parameters = allocation.bind_recruiter_id(context, entry.recruiter_id)
    query = _SELECT_CODES.where(allocation.IS_WITHDRAWN_FINISHER).params(parameters)
    return _read_codes(context, query, entry)


def find_codes_by_assignment(
    context: StudyContext, assignment_id: int, entry: EntryParameters
) -> EarnedCodes:
    """Find the codes of the participant whose assignment was withdrawn.

    Parameters
    ----------
    context
        The study being served.
    assignment_id
        From the task's URL.
    entry
        The erased id and submission, or empty strings if the request does not have them.

    Returns
    -------
    EarnedCodes
        With no codes if the participant had earned none.

    Raises
    ------
    NotFound
        If `assignment_id` was not withdrawn.
    """
    query = select(Withdrawal).filter_by(id=context.tokens.hash_assignment(assignment_id))
    with context.database.read() as connection:
        withdrawal = connection.execute(query).first()
    if withdrawal is None:
        raise NotFound
    if withdrawal.finisher_key is None:
        return EarnedCodes([], entry)
    return _read_codes(
        context, _SELECT_CODES.filter_by(finisher_key=withdrawal.finisher_key), entry
    )


def _read_codes(
    context: StudyContext, query: Select[Withdrawal], entry: EntryParameters
) -> EarnedCodes:
    with context.database.read() as connection:
        rows = connection.execute(query).all()
    submission = (entry.submission or ERASED) if any(row.payee for row in rows) else ""
    codes = [row.code for row in rows]
    return EarnedCodes(codes, EntryParameters(entry.recruiter_id or ERASED, submission))
