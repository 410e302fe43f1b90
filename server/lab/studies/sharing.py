"""Which members may open which studies."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, delete, insert, select, true

from normstudy.server.db.engine import Database
from normstudy.server.lab.accounts import Account
from normstudy.server.lab.models import Collaborator, HostedStudy, Member


def list_visible_studies(
    control: Database, account: Account, *conditions: ColumnElement[bool]
) -> Sequence[Row[*tuple[Any, ...]]]:
    """Read the studies that `account` owns or was added to, newest first, with the owner's email.

    The lab's owner sees them all, since they answer for the data and the money.
    """
    shared_keys = select(Collaborator.study_key).filter_by(member_id=account.id)
    is_visible = (HostedStudy.owner_id == account.id) | HostedStudy.key.in_(shared_keys)
    query = select(HostedStudy, Member.email.label("owner_email")).join(Member)
    query = query.where(true() if account.is_owner else is_visible, *conditions)
    with control.read() as connection:
        return connection.execute(query.order_by(HostedStudy.created_at.desc())).all()


def read_collaborator_ids(control: Database, study_key: str) -> set[int]:
    """Return the ids of the members who were added to a study."""
    with control.read() as connection:
        return set(
            connection.scalars(select(Collaborator.member_id).filter_by(study_key=study_key))
        )


def set_collaborators(control: Database, study_key: str, member_ids: Collection[int]) -> None:
    """Replace the members who were added to a study."""
    with control.begin_exclusive() as connection:
        connection.execute(delete(Collaborator).filter_by(study_key=study_key))
        for member_id in member_ids:
            connection.execute(
                insert(Collaborator), {"study_key": study_key, "member_id": member_id}
            )
