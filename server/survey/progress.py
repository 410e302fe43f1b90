"""Queries on real participants' assignments: their durations, withdrawals and codes."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from statistics import median

from sqlalchemy import Connection, and_, case, func, select

from normstudy.server.context import slots
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db import models
from normstudy.server.db.models import (
    Assignment,
    Exclusion,
    Rater,
    State,
    StoredTask,
    Withdrawal,
)
from normstudy.server.recruiting.providers.interface import EntryParameters
from normstudy.server.recruiting.providers.registry import get_provider

MAX_TIMED_TASKS = 2000

_REAL_ASSIGNMENTS = select().select_from(Assignment).join(StoredTask).where(~StoredTask.simulated)


def compute_median_minutes(
    connection: Connection, *, max_tasks: int = MAX_TIMED_TASKS
) -> float | None:
    """Compute the median duration of the latest finished tasks.

    Parameters
    ----------
    connection
        To the study's database.
    max_tasks
        The maximum number of tasks to include.

    Returns
    -------
    float or None
        Minutes from assignment to finish, or None if no task is finished.
    """
    query = _REAL_ASSIGNMENTS.add_columns(Assignment.started_at, Assignment.finished_at)
    query = query.where(Assignment.state == State.FINISHED).order_by(Assignment.started_at.desc())
    times = connection.execute(query.limit(max_tasks)).all()
    return median((end - start) / timedelta(minutes=1) for start, end in times) if times else None


def count_withdrawn_tasks(connection: Connection) -> int:
    """Count the assignments that were withdrawn or erased."""
    return connection.scalar(select(func.count(Withdrawal.id))) or 0


def iter_participant_rows(
    context: StudyContext, connection: Connection
) -> Iterator[Sequence[object]]:
    """Generate the participants table, which is private: it has recruiter ids and comments.

    Parameters
    ----------
    context
        The study being served.
    connection
        To the study's database.

    Yields
    ------
    sequence
        The column names, then one row for each assignment and each withdrawn completion code.
    """
    provider, launch = get_provider(context), context.get_launch(connection)

    def get_displayed_code(stored_code: str, submission: str | None) -> str:
        """The provider's fixed code, if it has one, replaces `stored_code`."""
        entry = EntryParameters("", submission or "")
        return provider.build_completion_redirect(entry, stored_code, launch).code

    feature_names = func.replace(StoredTask.feature, models.FEATURE_SEPARATOR, "+")
    prefix = case((Exclusion.feature == StoredTask.feature, ""), else_=Exclusion.feature + ": ")
    reasons = select(func.aggregate_strings(prefix + Exclusion.reason, "; "))
    reasons = reasons.where(Exclusion.assignment_id == Assignment.id).correlate_except(Exclusion)
    has_code = Assignment.state == State.FINISHED
    if context.chains_tasks:
        has_code &= slots.IS_LATEST
    # A dropout's assignment stays active in the database until its slot is needed.
    is_overdue = Assignment.started_at < models.get_utc_now() - context.time_limit
    current_state = case(
        (and_(models.IS_ACTIVE, is_overdue), State.EXPIRED), else_=Assignment.state
    )
    earned_code = case((has_code, Assignment.code)).label("code")
    assignments = connection.execute(
        _REAL_ASSIGNMENTS.add_columns(Assignment.id, Rater.submission, Rater.recruiter_id)
        .add_columns(
            Assignment.rater, current_state.label("state"), earned_code, StoredTask.category
        )
        .add_columns(feature_names.label("feature"), StoredTask.list_number, Rater.consented_at)
        .add_columns(Assignment.started_at, Assignment.finished_at, reasons.label("exclusion"))
        .join(Rater, Rater.pseudonym == Assignment.rater)
        .order_by(Assignment.started_at)
    )
    reply_rows = connection.execute(select(models.Reply))
    replies = {(row.assignment_id, row.question): row.text for row in reply_rows}
    questions = sorted({question for _, question in replies})
    yield [*list(assignments.keys())[2:], *questions]
    for assignment_id, submission, recruiter_id, pseudonym, state, code, *details in assignments:
        displayed_code = code and get_displayed_code(code, submission)
        texts = (replies.get((assignment_id, question)) for question in questions)
        yield [recruiter_id, pseudonym, state, displayed_code, *details, *texts]
    withdrawals = select(Withdrawal.code, Withdrawal.payee).where(Withdrawal.code.is_not(None))
    for row in connection.execute(withdrawals):  # `payee` is set only if there was a submission
        yield [None, None, "withdrawn", get_displayed_code(row.code, row.payee)]
