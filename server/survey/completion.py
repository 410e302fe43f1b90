"""Finish an assignment, and read the completion codes that a participant has earned."""

import secrets
from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, select, update
from werkzeug.exceptions import Conflict, NotFound

from normstudy.server.context import slots
from normstudy.server.context.study_context import StudyContext
from normstudy.server.context.tokens import AssignmentToken
from normstudy.server.db import models
from normstudy.server.db.models import Answer, Assignment, Rater, ReplyDraft, State
from normstudy.server.recruiting.providers.interface import EntryParameters
from normstudy.server.survey.allocation import chain_next_task
from normstudy.server.survey.responses.replies import OptionalReplies, insert_replies
from normstudy.server.survey.responses.signals import MERGED_SIGNALS, Signals, bind_signals

# Sentinel for an erased recruiter id or submission. A link that contains it is never shown.
ERASED = secrets.token_hex(16)

_is_assignment = Assignment.id == bindparam("assignment")
_answer_count = select(func.count()).where(
    Answer.assignment_id == bindparam("assignment"), ~models.IS_RETRACTED
)
_record_columns = (
    *(Assignment.state, Assignment.code, Assignment.nth_task, Assignment.rater),
    select(Rater.recruiter_id).where(Rater.pseudonym == Assignment.rater).scalar_subquery(),
    select(Rater.submission).where(Rater.pseudonym == Assignment.rater).scalar_subquery(),
)
_SELECT_RECORD = select(*_record_columns).where(_is_assignment)
_SELECT_TASK_ID = select(Assignment.task_id).where(_is_assignment)
_FINISH = (
    update(Assignment)
    .where(_is_assignment, Assignment.state == bindparam("old_state"))
    .where(_answer_count.scalar_subquery() == bindparam("item_count"))
    .values(state=bindparam("new_state"), finished_at=bindparam("now"), **MERGED_SIGNALS)
    .returning(*_record_columns)
)


class CompletionRecord(NamedTuple):
    """An assignment's state and completion code, with its participant's identifiers."""

    state: str
    code: str
    nth_task: int
    pseudonym: str
    recruiter_id: str
    submission: str | None

    @property
    def entry(self) -> EntryParameters:
        """The identifiers with which the participant entered."""
        return EntryParameters(self.recruiter_id, self.submission or "")


class EarnedCodes(NamedTuple):
    """A participant's completion codes, and their identifiers for the completion link."""

    codes: list[str]
    entry: EntryParameters


def read_record(context: StudyContext, token: AssignmentToken) -> CompletionRecord:
    """Read the completion record of `token`'s assignment; raise `NotFound` if it is deleted."""
    with context.database.read() as connection:
        row = connection.execute(_SELECT_RECORD, {"assignment": token.assignment_id}).first()
    if row is None:
        raise NotFound
    return CompletionRecord(*row)


def find_earned_codes(context: StudyContext, record: CompletionRecord) -> EarnedCodes:
    """Find the codes of all of a participant's finished assignments.

    Parameters
    ----------
    context
        The study being served.
    record
        Of any one of the participant's assignments.

    Returns
    -------
    EarnedCodes
        With the latest code first. A paid submission has one code, after its last task.
    """
    is_chained = context.chains_tasks
    if context.study.tasks_per_rater == record.nth_task == 1 and not is_chained:
        return EarnedCodes([record.code] if record.state == State.FINISHED else [], record.entry)
    query = select(Assignment.code).filter_by(rater=record.pseudonym, state=State.FINISHED)
    if is_chained:
        query = query.where(slots.IS_LATEST)
    with context.database.read() as connection:
        codes = connection.scalars(query.order_by(Assignment.nth_task.desc())).all()
    return EarnedCodes(list(codes), record.entry)


def finish_assignment(
    context: StudyContext,
    token: AssignmentToken,
    replies: OptionalReplies | None,
    signals: Signals | None,
) -> CompletionRecord:
    """Mark an assignment as finished and store its replies. Idempotent; returns after the commit.

    Parameters
    ----------
    context
        The study being served.
    token
        Identifies the assignment and the visitor.
    replies
        From `merge_replies`.
    signals
        The page's totals, if it sent any.

    Returns
    -------
    CompletionRecord
        Its state remains expired if the time limit has passed and the budget is exhausted.

    Raises
    ------
    Conflict
        If an item has no answer.
    """
    database, assignment_id = context.database, token.assignment_id
    parameters = {"assignment": assignment_id, "now": models.get_utc_now(), **bind_signals(signals)}
    parameters["item_count"] = item_count = context.get_task(token.task_id).size
    is_chained = context.chains_tasks
    # Only taking a slot, for an expired assignment or the next task, needs the exclusive lock.
    begin_write = database.write_statement if replies is None else database.write
    for old_state, begin_transaction in (
        (State.ACTIVE, database.begin_exclusive if is_chained else begin_write),
        (State.EXPIRED, database.begin_exclusive),
    ):
        with begin_transaction() as connection:
            is_late = old_state == State.EXPIRED
            is_over_budget = is_late and not slots.has_budget(connection, context)
            new_state = State.EXPIRED if is_over_budget else State.FINISHED
            states = {"old_state": old_state, "new_state": new_state}
            row = connection.execute(_FINISH, {**parameters, **states}).first()
            if row is None:
                continue
            if is_over_budget:  # `finished_at` is stored, so that `normstudy status` lists it
                return CompletionRecord(*row)
            if is_late:
                task_id = connection.execute(_SELECT_TASK_ID, parameters).scalar_one()
                slots.adjust_taken_slots(connection, task_id, 1)
            if replies is not None:
                connection.execute(delete(ReplyDraft).filter_by(assignment_id=assignment_id))
                insert_replies(connection, assignment_id, replies.replies)
            if is_chained:
                chain_next_task(connection, context, row.rater, row.nth_task, bool(token.swapped))
        return CompletionRecord(*row)
    record = read_record(context, token)
    if record.state != State.FINISHED:
        raise Conflict(f"All {item_count} items need an answer before the task can be finished.")
    return record
