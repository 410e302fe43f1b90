"""Store replies to the questions. Optional ones are drafts until their task is finished."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, NamedTuple, TypedDict

from pydantic import ConfigDict, Field, TypeAdapter, with_config
from sqlalchemy import Connection, delete, insert, select
from werkzeug.exceptions import BadRequest, Conflict, NotFound

from normstudy.server.context.study_context import StudyContext
from normstudy.server.context.tokens import AssignmentToken
from normstudy.server.db.models import Assignment, Reply, ReplyDraft, State
from normstudy.study.questions import ParsedReply, Question
from normstudy.study.wording import Wording, fill_placeholders

MAX_REPLY_LENGTH = 5000


@with_config(ConfigDict(strict=True, extra="forbid"))
class Draft(TypedDict):
    """One visitor's latest values of all optional questions, by question name."""

    replies: dict[str, str]
    revision: Annotated[int, Field(ge=0, lt=2**53)]


DRAFT_SCHEMA = TypeAdapter(Draft)


class OptionalReplies(NamedTuple):
    """An assignment's final replies to its optional questions, by question name."""

    questions: dict[str, Question]
    replies: dict[str, ParsedReply]

    def iter_notices(self, wording: Wording) -> Iterator[str]:
        """Yield a message for each reply that is not a number in its question's range."""
        for name, reply in self.replies.items():
            if reply.error and (question := self.questions[name]).has_range:
                discarded = fill_placeholders(wording.reply_discarded, question=question.text)
                yield f"{discarded} {question.format_error(reply.error, wording)}"


def load_draft(context: StudyContext, token: AssignmentToken) -> Draft | None:
    """Read a visitor's own draft.

    Parameters
    ----------
    context
        The study being served.
    token
        Identifies the assignment and the visitor.

    Returns
    -------
    Draft or None
        None if the visitor has saved none.
    """
    query = select(ReplyDraft).filter_by(assignment_id=token.assignment_id, author=token.visitor_id)
    with context.database.read() as connection:
        row = connection.execute(query).first()
    return Draft(replies=json.loads(row.replies), revision=row.revision) if row else None


def save_draft(context: StudyContext, token: AssignmentToken, draft: Draft) -> None:
    """Replace a visitor's draft, unless the stored one has a higher revision.

    Parameters
    ----------
    context
        The study being served.
    token
        Identifies the assignment and the visitor.
    draft
        The form's values. Unknown question names are ignored.

    Raises
    ------
    NotFound, Conflict, BadRequest
        If the assignment is deleted, or is finished, or a reply exceeds `MAX_REPLY_LENGTH`.
    """
    key = {"assignment_id": token.assignment_id, "author": token.visitor_id}
    query = select(Assignment.state, Assignment.wording_id).filter_by(id=token.assignment_id)
    with context.database.write() as connection:
        # The row lock orders this save with other drafts, finishing and withdrawal.
        assignment = connection.execute(query.with_for_update(key_share=True)).first()
        if assignment is None:
            raise NotFound
        if assignment.state == State.FINISHED:
            raise Conflict("This task is finished, so its replies cannot change.")
        stored_revision = connection.scalar(select(ReplyDraft.revision).filter_by(**key))
        if (revision := draft["revision"]) < (stored_revision or 0):
            return
        questions = context.get_wording(assignment.wording_id).get_questions()
        replies = json.dumps(_validate_replies(questions, draft["replies"]))
        connection.execute(delete(ReplyDraft).filter_by(**key))
        connection.execute(insert(ReplyDraft).values(**key, revision=revision, replies=replies))


def merge_replies(
    context: StudyContext, token: AssignmentToken, replies: Mapping[str, str]
) -> OptionalReplies | None:
    """Combine the submitted form with the assignment's drafts.

    Parameters
    ----------
    context
        The study being served.
    token
        Identifies the assignment and the visitor who is finishing it.
    replies
        The form's values. They replace this visitor's draft. Where one is empty, the reply saved
        in another browser is kept, since this visitor could not see it.

    Returns
    -------
    OptionalReplies or None
        None if there are no questions, and so no drafts.
    """
    if not (replies or context.wording.get_questions()):
        return None
    query = select(Assignment.wording_id, ReplyDraft.author, ReplyDraft.replies)
    query = query.outerjoin(ReplyDraft).where(Assignment.id == token.assignment_id)
    with context.database.read() as connection:
        rows = connection.execute(query.order_by(ReplyDraft.revision)).all()
    if not rows:
        raise NotFound
    questions = context.get_wording(rows[0].wording_id).get_questions()
    drafts = {row.author: json.loads(row.replies) for row in rows if row.replies}
    own_form = drafts.pop(token.visitor_id, {}) | _validate_replies(questions, replies)
    texts = {
        name: stripped
        for form in (*drafts.values(), own_form)
        for name, text in form.items()
        if name in questions and (stripped := text.strip())
    }
    parsed = {name: questions[name].parse_reply(text) for name, text in texts.items()}
    return OptionalReplies(questions, parsed)


def insert_replies(
    connection: Connection, assignment_id: int, replies: Mapping[str, ParsedReply]
) -> None:
    """Store `replies`, by question name, with the assignment `assignment_id`."""
    if rows := [
        {"question": name, "text": reply.text, "is_free_text": reply.is_free_text}
        for name, reply in replies.items()
    ]:
        connection.execute(insert(Reply).values(assignment_id=assignment_id), rows)


def _validate_replies(question_names: Iterable[str], replies: Mapping[str, str]) -> dict[str, str]:
    texts = {name: replies[name].replace("\0", "") for name in question_names if name in replies}
    for name, text in texts.items():
        if len(text) > MAX_REPLY_LENGTH:
            raise BadRequest(
                f"Reply {name!r} is over {MAX_REPLY_LENGTH:,} characters: {len(text):,}."
            )
    return texts
