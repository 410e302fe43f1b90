"""Record the submissions that the researcher has rejected on the provider's website."""

from collections.abc import Collection

from sqlalchemy import Connection, and_, delete, insert, select, update

from normstudy.server.db.engine import Database
from normstudy.server.db.models import (
    Assignment,
    Decision,
    Exclusion,
    ExclusionSource,
    Quota,
    Rater,
    get_utc_now,
)
from normstudy.server.recruiting.providers.interface import Submission, SubmissionState
from normstudy.study.schema import DecisionKind

_PAYABLE_STATES = SubmissionState.PAID, SubmissionState.SUBMITTED, SubmissionState.ACTIVE
_IS_REJECTION = Decision.source == ExclusionSource.PROVIDER
_SELECT_REJECTIONS = (
    select(Rater.recruiter_id, Rater.pseudonym, Decision.kind)
    .outerjoin(Decision, and_(Decision.rater == Rater.pseudonym, _IS_REJECTION))
    .where(~Rater.simulated)
)


def sync_rejections(database: Database, submissions: list[Submission]) -> dict[str, Submission]:
    """Store a decision for each rejection, and delete it once the rejection is overturned.

    Parameters
    ----------
    database
        The study's database.
    submissions
        All submissions of its posting.

    Returns
    -------
    dict
        By participant id, the rejected submission of each who has no other that could be paid.
    """
    payable_ids = {each.participant_id for each in submissions if each.state in _PAYABLE_STATES}
    rejected = {
        each.participant_id: each
        for each in submissions
        if each.raw_status.casefold() == "rejected" and each.participant_id not in payable_ids
    }
    with database.read() as connection:
        has_changes = bool(_find_changes(connection, submissions, rejected))
    if has_changes:
        with database.begin_exclusive() as connection:
            for pseudonym, is_rejected in _find_changes(connection, submissions, rejected).items():
                (_insert_rejection if is_rejected else _delete_rejection)(connection, pseudonym)
    return rejected


def _find_changes(
    connection: Connection, submissions: list[Submission], rejected_ids: Collection[str]
) -> dict[str, bool]:
    """Return whether each participant is now rejected, by pseudonym, where the database differs."""
    is_rejected = {each.participant_id: each.participant_id in rejected_ids for each in submissions}
    return {
        pseudonym: kind is None
        for recruiter_id, pseudonym, kind in connection.execute(_SELECT_REJECTIONS)
        if is_rejected.get(recruiter_id) == (kind is None)
    }


def _insert_rejection(connection: Connection, pseudonym: str) -> None:
    values = {"source": ExclusionSource.PROVIDER, "kind": DecisionKind.REJECTED, "reason": ""}
    connection.execute(insert(Decision).values(**values, rater=pseudonym, decided_at=get_utc_now()))


def _delete_rejection(connection: Connection, pseudonym: str) -> None:
    connection.execute(delete(Decision).where(Decision.rater == pseudonym, _IS_REJECTION))
    # Before the live cleaning has run again, the replacement would get a slot that no provider can
    # revoke. So it is withdrawn here, and the live cleaning restores it if a rule still needs it.
    task_ids = select(Assignment.task_id).filter_by(rater=pseudonym).join(Exclusion)
    task_ids = task_ids.where(Exclusion.source == ExclusionSource.PROVIDER)
    statement = update(Quota).where(Quota.task_id.in_(task_ids), Quota.replacements > 0)
    connection.execute(statement.values(replacements=Quota.replacements - 1))
