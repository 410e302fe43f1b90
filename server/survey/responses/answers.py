"""Store answers and read them back. Ratings are stored unswapped, whatever the page displays."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import sqlalchemy as sa
from pydantic import ConfigDict, Field, JsonValue, TypeAdapter, with_config
from pydantic_core import from_json, to_json
from sqlalchemy.dialects import postgresql, sqlite
from werkzeug.exceptions import BadRequest, Conflict, NotFound

from normstudy.server.context.study_context import StudyContext
from normstudy.server.context.tokens import AssignmentToken
from normstudy.server.db.models import IS_RETRACTED, Answer, Assignment, State, get_utc_now
from normstudy.server.survey.allocation import restore_slot
from normstudy.server.survey.responses import replies, signals
from normstudy.study.responses import Response, Scale


@with_config(ConfigDict(strict=True, extra="forbid"))
class SubmittedAnswer(TypedDict):
    """One answer as the page sends it."""

    item: str  # the prompt's key
    rating: JsonValue  # the response; None is "I don't know this word"
    revision: Annotated[int, Field(ge=0, lt=2**53)]
    milliseconds: Annotated[int, Field(ge=0, lt=2**31)]
    retracted: NotRequired[Literal[True]]  # with a rating of None: the item is unanswered again


class SavedState(TypedDict):
    """The stored state from which the rating page resumes."""

    rows: list[dict[str, Any]]  # each prompt in display order, with its answer if it has one
    signals: dict[str, int] | None  # None if they must not be recorded
    draft: replies.Draft | None
    wording_id: int | None
    first_task: bool


type AnswerBatch = Annotated[list[SubmittedAnswer], Field(min_length=1)]

ANSWERS_SCHEMA = TypeAdapter[AnswerBatch](AnswerBatch)

_JSON_COLUMNS = ("item", "rating", "response", "position", "milliseconds", "revision", "retracted")
_UPDATED_COLUMNS = ("rating", "response", "revision", "retracted", "author", "saved_at")
_is_assignment = Assignment.id == sa.bindparam("assignment")
_SELECT_ANSWERS = (
    sa.select(Assignment.state, Answer.item, Answer.rating, Answer.response, Answer.revision)
    .add_columns(Answer.author)
    .add_columns(IS_RETRACTED.label("is_retracted"), Assignment.wording_id, Assignment.nth_task)
    .add_columns(signals.HAS_CONSENT.label("records_signals"), *signals.SIGNAL_COLUMNS.values())
    .outerjoin(Answer)
    .where(_is_assignment)
)
_is_unfinished = sa.and_(_is_assignment, Assignment.state != State.FINISHED)
_UPDATE_SIGNALS = sa.update(Assignment).where(_is_unfinished).values(signals.MERGED_SIGNALS)


def _build_upsert(insert: postgresql.Insert | sqlite.Insert, source: sa.FromClause) -> sa.Insert:
    """Build one statement for a whole batch, which is several times faster than one per answer."""
    is_writable = (Assignment.state == State.ACTIVE) | (
        Assignment.state == sa.bindparam("or_state")
    )
    # The row lock stops an answer from changing while its task is being finished or withdrawn.
    locked = sa.select(Assignment.id).where(_is_assignment, is_writable).with_for_update(read=True)
    ids = [sa.bindparam(name, type_=Answer.author.type) for name in ("assignment", "visitor")]
    rows = sa.select(*source.c, *ids, sa.bindparam("now", type_=Answer.saved_at.type))
    column_names = [*_JSON_COLUMNS, "assignment_id", "author", "saved_at"]
    new = insert.excluded
    upsert = insert.from_select(column_names, rows.where(locked.exists())).on_conflict_do_update(
        index_elements=[Answer.assignment_id, Answer.item],
        set_={name: new[name] for name in _UPDATED_COLUMNS},
        where=(new.revision > Answer.revision) & ((new.author == Answer.author) | IS_RETRACTED),
    )
    return upsert.execution_options(preserve_rowcount=True)


def _build_postgres_source() -> sa.FromClause:
    columns = [sa.column(name, Answer.__table__.c[name].type) for name in _JSON_COLUMNS]
    records = sa.func.json_to_recordset(sa.bindparam("batch")).table_valued(*columns)
    return records.render_derived(with_types=True)


def _build_sqlite_source() -> sa.FromClause:
    record = sa.func.json_each(sa.bindparam("batch")).table_valued("value").c.value
    paths = {name: sa.literal_column(f"'$.{name}'", sa.Text) for name in _JSON_COLUMNS}
    fields = (sa.func.json_extract(record, path).label(name) for name, path in paths.items())
    return sa.select(*fields).subquery()


_UPSERT_BY_DIALECT = {
    "postgresql": _build_upsert(postgresql.insert(Answer), _build_postgres_source()),
    "sqlite": _build_upsert(sqlite.insert(Answer), _build_sqlite_source()),
}


def load_saved_state(context: StudyContext, token: AssignmentToken) -> SavedState | None:
    """Read the stored state of an assignment.

    Parameters
    ----------
    context
        The study being served.
    token
        Identifies the assignment and the visitor. Items that another visitor answered are omitted,
        except for the owner, who becomes their author and so can change them.

    Returns
    -------
    SavedState or None
        None if the assignment is finished.

    Raises
    ------
    NotFound
        If the assignment has been deleted.
    """
    prompts = context.get_task(token.task_id).prompts
    stored_rows = _read_answers(context, token)
    if stored_rows[0].state == State.FINISHED:
        return None
    if token.is_owner and any(row.author not in (None, token.visitor_id) for row in stored_rows):
        statement = sa.update(Answer).filter_by(assignment_id=token.assignment_id)
        with context.database.write_statement() as connection:
            connection.execute(statement.values(author=token.visitor_id))
        stored_rows = _read_answers(context, token)
    positions = context.get_positions(token.task_id, token.order_seed)
    rows: dict[str, dict[str, Any]] = {item: {"item": item} for item in positions}
    for _, item, rating, response, revision, author, is_retracted, *_ in stored_rows:
        if item is None:
            break
        if is_retracted:
            rows[item].update(revision=revision)
        elif author == token.visitor_id:
            value = rating if response is None else from_json(response)
            value = prompts[item].feature.scale.orient_response(value, swapped=bool(token.swapped))
            rows[item].update(rating=value, revision=revision)
        else:
            del rows[item]
    assignment = stored_rows[0]
    totals = {name: getattr(assignment, name) or 0 for name in signals.SIGNAL_COLUMNS}
    has_questions = context.get_wording(assignment.wording_id).get_questions()
    return SavedState(
        rows=list(rows.values()),
        signals=totals if assignment.records_signals else None,
        draft=replies.load_draft(context, token) if has_questions else None,
        wording_id=assignment.wording_id,
        first_task=assignment.nth_task == 1,
    )


def save_answers(
    context: StudyContext,
    token: AssignmentToken,
    batch: AnswerBatch,
    totals: signals.Signals | None,
) -> None:
    """Store answers. On return each is stored, or superseded by the visitor's later revision.

    Parameters
    ----------
    context
        The study being served.
    token
        Identifies the assignment and the visitor.
    batch
        The answers, with ratings in the page's direction.
    totals
        The page's signals, if they have changed.

    Raises
    ------
    BadRequest
        If an answer is invalid. Nothing is stored.
    Conflict
        If the task is finished, or an item has a different answer that this one cannot replace.
        In the second case the other items are stored.
    """
    rows = _build_answer_rows(context, token, batch)
    key = {"assignment": token.assignment_id}
    parameters = {"batch": to_json(rows).decode(), "visitor": token.visitor_id, **key}
    parameters |= {"now": get_utc_now(), "or_state": State.ACTIVE}
    upsert = _UPSERT_BY_DIALECT[context.database.engine.dialect.name]
    with context.database.write_statement() as connection:
        if totals:
            connection.execute(_UPDATE_SIGNALS, {**key, **signals.bind_signals(totals)})
        if connection.execute(upsert, parameters).rowcount == len(rows):
            return
    # Slow path: a retry, a conflict, or an assignment that is not active.
    restore_slot(context, token.assignment_id)
    parameters["or_state"] = State.EXPIRED
    with context.database.write_statement() as connection:
        if connection.execute(upsert, parameters).rowcount == len(rows):
            return
    stored_rows = _read_answers(context, token)
    if stored_rows[0].state == State.FINISHED:
        raise Conflict("This task is finished, so its answers cannot change.")
    stored_by_item = {stored.item: stored for stored in stored_rows}
    for row in rows:
        stored = stored_by_item[row["item"]]
        submitted = (row["rating"], row.get("response"), "retracted" in row)
        is_equal = (stored.rating, stored.response, stored.is_retracted) == submitted
        if stored.author != token.visitor_id or not (is_equal or stored.revision > row["revision"]):
            raise Conflict(
                f"Item {row['item']!r} was answered in another browser. Reload the page."
            )


def _read_answers(context: StudyContext, token: AssignmentToken) -> Sequence[Any]:
    """Return one row per answer, or a single row with a null item if there is none."""
    with context.database.read() as connection:
        rows = connection.execute(_SELECT_ANSWERS, {"assignment": token.assignment_id}).all()
    if not rows:
        raise NotFound
    return rows


def _build_answer_rows(
    context: StudyContext, token: AssignmentToken, batch: AnswerBatch
) -> list[dict[str, Any]]:
    """Validate `batch`, and keep the latest revision of each prompt."""
    prompts = context.get_task(token.task_id).prompts
    positions = context.get_positions(token.task_id, token.order_seed)
    rows = {}
    for answer in sorted(batch, key=lambda answer: answer["revision"]):
        key, response = answer["item"], answer["rating"]
        if key not in prompts:
            raise BadRequest(f"{key[:100]!r} is not an item of this task.")
        scale = prompts[key].feature.scale
        try:
            _validate_response(response, scale, is_retracted="retracted" in answer)
        except ValueError as error:
            raise BadRequest(f"Item {key!r} has rating {response!r:.100}, {error}.") from None
        response = scale.orient_response(response, swapped=bool(token.swapped))
        rows[key] = {**answer, "rating": response, "position": positions[key]}
        if response is not None and type(response) is not int:
            rows[key].update(rating=None, response=to_json(response).decode())
    return list(rows.values())


def _validate_response(response: Response, scale: Scale, *, is_retracted: bool) -> None:
    if response is None:
        if not (is_retracted or scale.allow_unknown):
            raise ValueError("but scale.allow_unknown is false")
    elif is_retracted:
        raise ValueError("but is retracted, so rating must be null")
    else:
        scale.validate_response(response)
