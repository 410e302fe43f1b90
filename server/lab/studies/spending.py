"""Charge each study's recruit.budget to the budgets that the owner allowed the members."""

from decimal import Decimal

from sqlalchemy import ColumnElement, Connection, func, insert, select

from normstudy.errors import NormstudyError
from normstudy.server.db.engine import Database
from normstudy.server.lab.models import Commitment, Member
from normstudy.study.recruit import from_cents


def sum_commitments(connection: Connection, condition: ColumnElement[bool]) -> Decimal:
    """Return the total of the commitments that match `condition`."""
    return from_cents(connection.scalar(select(func.sum(Commitment.cents)).where(condition)) or 0)


def authorize_budget(
    control: Database, member_id: int, study_key: str, budget: Decimal, *, dry_run: bool = False
) -> None:
    """Charge a member for the part of a study's budget that nobody has authorized yet.

    Parameters
    ----------
    control
        The lab's control database.
    member_id
        The member who launches, resumes, pays, or raises the budget of a launched study.
    study_key
        The study.
    budget
        Its recruit.budget, which recruiting and payments never exceed.
    dry_run
        Whether only to check that the member could.

    Raises
    ------
    NormstudyError
        If the member may not spend, or the remainder of their own budget is too small.
    """
    with control.begin_exclusive() as connection:
        member = connection.execute(select(Member).filter_by(id=member_id)).one()
        if not (member.is_owner or member.can_spend):
            raise NormstudyError("You do not have the right to spend. Ask the lab's owner for it.")
        increase = budget - sum_commitments(connection, Commitment.study_key == study_key)
        committed = sum_commitments(connection, Commitment.member_id == member_id)
        available = max(Decimal(0), from_cents(member.budget_cents) - committed)
        if increase > available and not member.is_owner:
            raise NormstudyError(
                f"The study's budget needs {increase:,.2f} of your own budget, of which "
                f"{available:,.2f} is left. Lower the study's budget, or ask the lab's owner to "
                "raise yours."
            )
        if increase > 0 and not dry_run:
            row = {"study_key": study_key, "member_id": member_id, "cents": int(increase * 100)}
            connection.execute(insert(Commitment), row)
