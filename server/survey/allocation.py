"""Assign tasks to participants. Statements are built once, since every entry runs them."""

import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from normstudy.names import normalize_name
from normstudy.server.context import slots
from normstudy.server.context.quotas import select_pair_tasks
from normstudy.server.context.study_context import StudyContext
from normstudy.server.context.tokens import AssignmentToken, ConsentToken, compute_hash
from normstudy.server.context.wording_versions import SERVED_WORDING, WordingVersion, insert_wording
from normstudy.server.db import models, settings
from normstudy.server.db.models import Assignment, Quota, Rater, State, Withdrawal, get_utc_now
from normstudy.server.survey.responses.replies import insert_replies
from normstudy.study.questions import ParsedReply
from normstudy.study.schema import DecisionKind, Pair

IDLE_TIMEOUT = timedelta(minutes=5)  # after it, a slot without answers can be reassigned

_exact, _similar = aliased(Rater), aliased(Rater)
# An exact match of the recruiter id has priority over a case-insensitive one.
_matching_pseudonym = sa.func.coalesce(
    sa.select(_exact.pseudonym)
    .filter_by(recruiter_id=sa.bindparam("recruiter_id"), simulated=sa.bindparam("is_simulated"))
    .scalar_subquery(),
    sa.select(_similar.pseudonym).filter_by(match_key=sa.bindparam("key")).scalar_subquery(),
)
# These two conditions take the parameters from `bind_recruiter_id`.
IS_PARTICIPANT = Rater.pseudonym == _matching_pseudonym
IS_WITHDRAWN_FINISHER = sa.or_(
    Withdrawal.finisher_key == sa.bindparam("finisher"), Withdrawal.payee == sa.bindparam("payee")
)

_is_served_quota = Quota.simulated == sa.bindparam("is_simulated")
_filled_count = Quota.taken - Quota.replacements
_has_free_slot = sa.and_(_is_served_quota, _filled_count < Quota.wanted)
_is_overdue = sa.and_(
    models.IS_ACTIVE,
    Assignment.started_at < sa.bindparam("cutoff"),
    sa.exists()
    .where(Quota.task_id == Assignment.task_id, _is_served_quota)
    .correlate_except(Quota),
)
# A paid service reserves its participant's slot, and an early release could cost them their pay.
_is_unpaid = sa.exists().where(Rater.pseudonym == Assignment.rater, Rater.submission.is_(None))
_is_idle = sa.and_(_is_overdue, ~slots.HAS_ANSWERS, _is_unpaid)
_is_reclaimable = sa.and_(
    Assignment.id == sa.bindparam("assignment"),
    Assignment.state == State.EXPIRED,
    Assignment.started_at >= sa.bindparam("cutoff"),
    _is_unpaid,
)
_is_paused = sa.select(models.Setting.name).filter_by(name=settings.PAUSED).exists()
# With EXISTS instead of COUNT, Postgres would plan a sequential scan.
_has_overdue = sa.select(sa.func.count(Assignment.id) > 0).where(_is_overdue).scalar_subquery()
_has_withdrawn = (
    sa.select(sa.func.count(Withdrawal.id) > 0).where(IS_WITHDRAWN_FINISHER).scalar_subquery()
)
_flags = sa.select(
    sa.select(Quota.task_id).where(_has_free_slot).exists().label("has_free_slot"),
    _has_overdue.label("has_overdue_slot"),
    _is_paused.label("is_paused"),
    _has_withdrawn.label("is_withdrawn_finisher"),
).subquery()
_SELECT_STATE = (
    sa.select(_flags, Rater.pseudonym, Rater.recruiter_id, Rater.owner, Rater.submission)
    .add_columns(Assignment.id, models.SHOWN_TASK_ID, Assignment.swapped, Assignment.state)
    .outerjoin_from(_flags, Rater, IS_PARTICIPANT)
    .outerjoin(Assignment, Assignment.rater == Rater.pseudonym)
    .order_by(Assignment.nth_task)
)
_served_wording_id = (
    sa.select(models.Setting.value).filter_by(name=SERVED_WORDING).scalar_subquery()
)
_INSERT_RATER = sa.insert(Rater).values(
    {each: sa.bindparam(each.name) for each in Rater.__table__.c}
)
_INSERT_ASSIGNMENT = sa.insert(Assignment)
_INSERT_BOTH = _INSERT_ASSIGNMENT.add_cte(_INSERT_RATER.cte())  # Postgres only


def _build_claim(*conditions: sa.ColumnElement[bool]) -> sa.Update:
    """Take a slot of the least filled task that the participant has not been assigned."""
    was_assigned = sa.exists().where(
        Assignment.rater == sa.bindparam("pseudonym"), Assignment.task_id == Quota.task_id
    )
    is_excluded = sa.exists().where(
        models.Decision.rater == sa.bindparam("pseudonym"),
        models.Decision.kind != DecisionKind.KEPT,
    )
    candidates = sa.select(Quota.task_id).where(~was_assigned, ~is_excluded, *conditions)
    least_filled = candidates.order_by(_filled_count, Quota.number).limit(1).correlate(None)
    claim = sa.update(Quota).filter_by(task_id=least_filled.scalar_subquery())
    return claim.values(taken=Quota.taken + 1).returning(
        *(Quota.task_id, Quota.version_id, (Quota.taken + Quota.number).label("sequence_number")),
        _served_wording_id.label("wording_id"),
    )


_CLAIM = _build_claim(_has_free_slot)
_CLAIM_OVER_QUOTA = _build_claim(_is_served_quota)
_CLAIM_IF_NEW = _CLAIM.where(
    _matching_pseudonym.is_(None), ~_has_withdrawn, ~_is_paused, ~_has_overdue
)


class AssignmentSummary(NamedTuple):
    """The columns of an assignment that allocation reads."""

    id: int
    task_id: int  # or the id of the task's version, after an amendment
    swapped: bool
    state: str


class AllocationState(NamedTuple):
    """The study's capacity, and what is stored for one recruiter id."""

    has_free_slot: bool
    has_overdue_slot: bool
    is_paused: bool
    is_withdrawn_finisher: bool
    pseudonym: str | None  # None for a new participant
    recruiter_id: str | None  # in the spelling first stored
    owner_id: int | None
    submission: str | None
    assignments: list[AssignmentSummary]  # oldest first

    def create_token(self, visitor_id: int) -> AssignmentToken:
        """Create the token that authorizes `visitor_id` to access the latest assignment."""
        latest, seed = self.assignments[-1], compute_hash(str(self.pseudonym)) >> 32
        is_owner = visitor_id == self.owner_id
        return AssignmentToken(
            latest.id, latest.task_id, seed, latest.swapped, visitor_id, is_owner
        )


_NEW_PARTICIPANT = AllocationState(True, False, False, False, None, None, None, None, [])


def bind_recruiter_id(context: StudyContext, recruiter_id: str) -> dict[str, object]:
    """Build the bound parameters of `IS_PARTICIPANT` and `IS_WITHDRAWN_FINISHER`.

    Parameters
    ----------
    context
        The study being served.
    recruiter_id
        Matched case-insensitively, except for simulated participants.

    Returns
    -------
    dict
        Parameter values by name.
    """
    keys = {
        "key": normalize_name(recruiter_id),
        "finisher": context.tokens.hash_finisher(recruiter_id),
        "payee": context.tokens.hash_payee(recruiter_id),  # release 0.1.0 stored no finisher key
    }
    exact_match = {"recruiter_id": recruiter_id, "is_simulated": context.simulated}
    return {**exact_match, **(dict.fromkeys(keys) if context.simulated else keys)}


def read_allocation_state(context: StudyContext, recruiter_id: str) -> AllocationState:
    """Read the study's capacity and the assignments of `recruiter_id`, in one query."""
    parameters = bind_recruiter_id(context, recruiter_id) | _bind_cutoff(context)
    with context.database.read() as connection:
        rows = connection.execute(_SELECT_STATE, parameters).all()
    assignments = [AssignmentSummary(*row[8:]) for row in rows if row.id is not None]
    return AllocationState._make([*rows[0][:8], assignments])


def assign_task(
    context: StudyContext,
    consent: ConsentToken,
    *,
    previous_id: int | None = None,
    pair: Pair | None = None,
    over_quota: bool = False,
    replies: Mapping[str, ParsedReply] | None = None,
) -> AssignmentToken | None:
    """Find the participant's current assignment, or assign the least filled task.

    Parameters
    ----------
    context
        The study being served.
    consent
        Identifies the participant and the visitor.
    previous_id
        A further task is assigned only if this is the participant's latest assignment and it is
        finished, which makes the request idempotent.
    pair
        Restricts the choice to the tasks of this category-feature pair.
    over_quota
        Allows a task whose quota is full. The budget still applies.
    replies
        To the required questions, by name. They are stored with a participant's first assignment.

    Returns
    -------
    AssignmentToken or None
        None if no slot is available to this participant.
    """
    claim = _CLAIM_OVER_QUOTA if over_quota else _CLAIM
    if pair and not over_quota:
        task_ids = select_pair_tasks(context.study, pair)
        shown_id = sa.func.coalesce(Quota.version_id, Quota.task_id)
        claim = _build_claim(_has_free_slot, shown_id.in_(task_ids))
    # Fast path without a read: `_CLAIM_IF_NEW` verifies that the state is `_NEW_PARTICIPANT`.
    is_default = claim is _CLAIM and previous_id is None
    try_claim = partial(_try_claim, context, consent, replies or {})
    if is_default and (token := try_claim(_CLAIM_IF_NEW, _NEW_PARTICIPANT)):
        return token
    # The read precedes the lock. Of two concurrent requests for one participant, one violates a
    # unique constraint, and its second attempt reads the other's assignment.
    with suppress(sa.exc.IntegrityError):
        if token := _find_or_claim(context, consent, partial(try_claim, claim), previous_id):
            return token
    return _find_or_claim(context, consent, partial(try_claim, claim), previous_id)


def chain_next_task(
    connection: sa.Connection, context: StudyContext, pseudonym: str, nth_task: int, swapped: bool
) -> None:
    """Assign the next task of a paid submission, unless it is complete or no task is left.

    The budget and a pause do not apply, because the participant already has a paid slot.

    Parameters
    ----------
    connection
        In the `Database.begin_exclusive` transaction that finishes the previous assignment.
    context
        The study being served.
    pseudonym, nth_task, swapped
        Of the previous assignment.
    """
    if nth_task >= context.get_max_tasks(connection):
        return
    parameters = _bind_cutoff(context)
    slots.expire_assignments(connection, _is_overdue, parameters)
    if claimed := connection.execute(_CLAIM, parameters | {"pseudonym": pseudonym}).first():
        _insert_assignment(connection, context, claimed, pseudonym, nth_task + 1, swapped)


def has_idle_slot(context: StudyContext) -> bool:
    """Check for a slot with no answer after `IDLE_TIMEOUT`, which `assign_task` would reuse."""
    query = sa.select(sa.func.count(Assignment.id)).where(_is_idle)
    with context.database.read() as connection:
        return bool(connection.scalar(query, _bind_cutoff(context, IDLE_TIMEOUT)))


def restore_slot(context: StudyContext, assignment_id: int) -> None:
    """Reactivate an assignment whose slot was released as idle, even beyond the quota.

    Parameters
    ----------
    context
        The study being served.
    assignment_id
        Ignored unless the assignment is expired but still within the time limit.
    """
    parameters = {"assignment": assignment_id, "cutoff": get_utc_now() - context.time_limit}
    with context.database.read() as connection:
        if connection.scalar(sa.select(Assignment.id).where(_is_reclaimable), parameters) is None:
            return
    statement = sa.update(Assignment).where(_is_reclaimable).values(state=State.ACTIVE)
    with context.database.begin_exclusive() as connection:
        for task_id in connection.scalars(
            statement.returning(Assignment.task_id), parameters
        ).all():
            slots.adjust_taken_slots(connection, task_id, 1)


def _find_or_claim(
    context: StudyContext,
    consent: ConsentToken,
    try_claim: Callable[[AllocationState], AssignmentToken | None],
    previous_id: int | None,
) -> AssignmentToken | None:
    state = read_allocation_state(context, consent.recruiter_id)
    assignments = state.assignments
    if assignments and (assignments[-1].id, assignments[-1].state) != (previous_id, State.FINISHED):
        return state.create_token(consent.visitor_id)
    is_blocked = state.is_withdrawn_finisher and not assignments
    is_paused = state.is_paused and not context.simulated
    if is_blocked or is_paused or len(assignments) >= context.study.tasks_per_rater:
        return None
    return try_claim(state)


def _try_claim(
    context: StudyContext,
    consent: ConsentToken,
    replies: Mapping[str, ParsedReply],
    claim: sa.Update,
    state: AllocationState,
) -> AssignmentToken | None:
    """Execute `claim`, and insert the assignment if it takes a slot."""
    is_new = state.pseudonym is None
    if is_new:
        # A random pseudonym cannot be traced to the recruiter id. Simulated ids are not private.
        pseudonym = consent.recruiter_id if context.simulated else f"rater-{secrets.token_hex(6)}"
        state = state._replace(pseudonym=pseudonym, owner_id=consent.visitor_id)
    parameters = _bind_cutoff(context) | {"pseudonym": state.pseudonym}
    idle_parameters = _bind_cutoff(context, IDLE_TIMEOUT)
    if claim is _CLAIM_IF_NEW:
        parameters |= bind_recruiter_id(context, consent.recruiter_id)

    with context.database.begin_exclusive() as connection:
        if state.has_overdue_slot:
            slots.expire_assignments(connection, _is_overdue, _bind_cutoff(context))
        if not slots.has_budget(connection, context):
            return None
        claimed = connection.execute(claim, parameters).first()
        is_full = claimed is None and claim is not _CLAIM_IF_NEW
        if is_full and slots.expire_assignments(connection, _is_idle, idle_parameters):
            claimed = connection.execute(claim, parameters).first()
        if claimed is None:
            return None
        rater_row = None
        if is_new:
            rater_row = {
                "pseudonym": state.pseudonym,
                "recruiter_id": consent.recruiter_id,
                "match_key": None if context.simulated else normalize_name(consent.recruiter_id),
                "simulated": context.simulated,
                "submission": consent.submission or None,
                "owner": consent.visitor_id,
                "consent_digest": consent.consent_digest,
                "consented_at": get_utc_now(),
            }
        # The scale's direction alternates within a task, but is constant for a participant.
        is_even = claimed.sequence_number % 2 == 0
        swapped = state.assignments[0].swapped if state.assignments else is_even
        swapped = swapped and context.study.swaps_ends
        nth_task = len(state.assignments) + 1
        assignment = _insert_assignment(
            connection, context, claimed, str(state.pseudonym), nth_task, swapped, rater_row
        )
        if replies and not state.assignments:
            insert_replies(connection, assignment.id, replies)
    return state._replace(assignments=[assignment]).create_token(consent.visitor_id)


def _insert_assignment(
    connection: sa.Connection,
    context: StudyContext,
    claimed: sa.Row[*tuple[Any, ...]],
    pseudonym: str,
    nth_task: int,
    swapped: bool,
    rater_row: Mapping[str, object] | None = None,
) -> AssignmentSummary:
    wording = context.wording
    if claimed.wording_id and not context.simulated and int(claimed.wording_id) != wording.id:
        # `context` predates an edit, so it may lack this task's question. The required questions,
        # which it has already asked, stay its own.
        wording = context.get_wording(int(claimed.wording_id), connection)
        optional = {name: each for name, each in wording.questions.items() if not each.required}
        questions = optional | context.study.required_questions
        if questions != wording.questions:
            wording = WordingVersion(**dict(wording) | {"questions": questions})
            insert_wording(connection, wording)
    shown_id = claimed.version_id or claimed.task_id
    assignment = AssignmentSummary(secrets.randbits(63), shown_id, swapped, State.ACTIVE)
    row = {
        "task_id": claimed.task_id,
        "version_id": claimed.version_id,
        "rater": pseudonym,
        "nth_task": nth_task,
        "code": slots.generate_completion_code(),
        "started_at": get_utc_now(),
        "wording_id": wording.id,
    }
    row = assignment._asdict() | row
    if rater_row and not context.database.is_sqlite:  # saves a round trip under the exclusive lock
        connection.execute(_INSERT_BOTH, {**row, **rater_row})
        return assignment
    if rater_row:
        connection.execute(_INSERT_RATER, rater_row)
    connection.execute(_INSERT_ASSIGNMENT, row)
    return assignment


def _bind_cutoff(context: StudyContext, timeout: timedelta | None = None) -> dict[str, object]:
    cutoff = get_utc_now() - (timeout or context.time_limit)
    return {"is_simulated": context.simulated, "cutoff": cutoff}
