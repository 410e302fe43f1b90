"""Count and release slots. A quota's count changes only under `Database.begin_exclusive`."""

import secrets
from collections import Counter

from sqlalchemy import ColumnElement, Connection, and_, bindparam, exists, func, select, update
from sqlalchemy.orm import aliased

from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.models import IS_ACTIVE, Answer, Assignment, Quota, Rater, State

CODE_ALPHABET = "ACDEFHJKMNPRTWXY3479"  # no visually ambiguous characters
HAS_ANSWERS = exists().where(Answer.assignment_id == Assignment.id)
_later = aliased(Assignment)
IS_LATEST = ~exists().where(_later.rater == Assignment.rater, _later.nth_task > Assignment.nth_task)

_adjusted_count = Quota.taken + bindparam("delta")
_ADJUST_TAKEN = update(Quota).filter_by(task_id=bindparam("id")).values(taken=_adjusted_count)


def count_taken_slots(connection: Connection, tasks_per_submission: int) -> int:
    """Count the slots that the budget pays for, which are those of real participants.

    Parameters
    ----------
    connection
        To the study's database.
    tasks_per_submission
        If it is over 1, a participant's assignments share one slot.

    Returns
    -------
    int
        The number of active and finished assignments, or of participants whose latest one is so.
    """
    if tasks_per_submission == 1:
        return connection.scalar(select(func.sum(Quota.taken)).where(~Quota.simulated)) or 0
    query = select(func.count()).select_from(Assignment).join(Rater).where(~Rater.simulated)
    return connection.scalar(query.where(IS_LATEST, Assignment.state != State.EXPIRED)) or 0


def has_budget(connection: Connection, context: StudyContext) -> bool:
    """Check that the launch budget, if there is one, covers one more slot."""
    if (launch := context.get_launch(connection)) is None:
        return True
    return count_taken_slots(connection, launch.tasks_per_submission) < launch.max_assignments


def adjust_taken_slots(connection: Connection, task_id: int, delta: int) -> None:
    """Add `delta`, which may be negative, to the number of taken slots of `task_id`."""
    connection.execute(_ADJUST_TAKEN, {"id": task_id, "delta": delta})


def expire_assignments(
    connection: Connection, condition: ColumnElement[bool], parameters: dict[str, object]
) -> bool:
    """Mark assignments as expired and release their slots.

    Parameters
    ----------
    connection
        In a `Database.begin_exclusive` transaction.
    condition
        Selects the assignments. It must match active ones only.
    parameters
        The bound parameters of `condition`.

    Returns
    -------
    bool
        Whether any slot was released.
    """
    statement = update(Assignment).where(condition).values(state=State.EXPIRED)
    counts = Counter(connection.scalars(statement.returning(Assignment.task_id), parameters))
    for task_id, count in counts.items():
        adjust_taken_slots(connection, task_id, -count)
    return bool(counts)


def release_slots(context: StudyContext, condition: ColumnElement[bool]) -> None:
    """Release the slots of real participants' active assignments.

    Parameters
    ----------
    context
        The study being served.
    condition
        Selects the assignments by columns of `Rater` or `Assignment`.
    """
    is_selected = exists().where(Rater.pseudonym == Assignment.rater, ~Rater.simulated, condition)
    with context.database.begin_exclusive() as connection:
        expire_assignments(connection, and_(IS_ACTIVE, is_selected), {})


def generate_completion_code() -> str:
    """Generate a random code of eight characters from `CODE_ALPHABET`."""
    # One call to the system's random source, instead of one for each character.
    base = len(CODE_ALPHABET)
    number = secrets.randbelow(base**8)
    return "".join([CODE_ALPHABET[number // base**index % base] for index in range(8)])
