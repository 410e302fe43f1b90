"""Record the researcher's decision to exclude or keep a participant. Live cleaning applies it."""

import logging
import re
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select

from normstudy.errors import NormstudyError
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.models import Decision, ExclusionSource, Rater, get_utc_now
from normstudy.server.survey import allocation
from normstudy.study.schema import DecisionKind

logger = logging.getLogger(__name__)

MAX_REASON_LENGTH = 500


@dataclass(frozen=True)
class DecisionResult:
    """The participant of a decision, and the researcher's decision that it replaced, if any."""

    pseudonym: str
    previous: DecisionKind | None


def exclude_participant(context: StudyContext, participant_id: str, reason: str) -> DecisionResult:
    """Exclude all of a participant's ratings, under every preset. Their data and pay are unchanged.

    Parameters
    ----------
    context
        The study.
    participant_id
        A recruiter id, a pseudonym, or a rater's name in raters.csv.
    reason
        Stored with the time. It is written to raters.csv, but not to a report or an export.

    Returns
    -------
    DecisionResult

    Raises
    ------
    NormstudyError
        If no participant has `participant_id`, or `reason` is empty or too long.
    """
    return _replace_decision(context, participant_id, DecisionKind.EXCLUDED, reason)


def keep_participant(context: StudyContext, participant_id: str, reason: str) -> DecisionResult:
    """Keep a participant whatever the rules say. The parameters are as for `exclude_participant`.

    Raises
    ------
    NormstudyError
        As `exclude_participant` does, and if the provider lists the participant as rejected.
    """
    return _replace_decision(context, participant_id, DecisionKind.KEPT, reason)


def undo_decision(context: StudyContext, participant_id: str) -> DecisionResult:
    """Delete the researcher's decision, so that the rules apply to the participant again.

    Raises
    ------
    NormstudyError
        If no participant has `participant_id`, or there is no decision about them.
    """
    return _replace_decision(context, participant_id, None, "")


def _replace_decision(
    context: StudyContext, participant_id: str, kind: DecisionKind | None, reason: str
) -> DecisionResult:
    reason = " ".join(reason.split())
    if kind and not (0 < len(reason) <= MAX_REASON_LENGTH and "\0" not in reason):
        raise NormstudyError(
            f"reason must be text of 1 to {MAX_REASON_LENGTH} characters, got {len(reason)}."
        )
    with context.database.begin_exclusive() as connection:
        pseudonym = _find_pseudonym(context, connection, participant_id.strip())
        stored = select(Decision.source, Decision.kind).filter_by(rater=pseudonym)
        kinds = {source: DecisionKind(value) for source, value in connection.execute(stored)}
        previous = kinds.get(ExclusionSource.RESEARCHER)
        if ExclusionSource.PROVIDER in kinds and (
            kind is DecisionKind.KEPT or not (kind or previous)
        ):
            raise NormstudyError(
                f'"{participant_id}" was rejected on the recruiting service. To use their '
                "ratings, approve the submission there."
            )
        if not (kind or previous):
            raise NormstudyError(f'There is no decision about "{participant_id}" to undo.')
        key = {"rater": pseudonym, "source": ExclusionSource.RESEARCHER}
        connection.execute(delete(Decision).filter_by(**key))
        if kind:
            values = {"kind": kind, "reason": reason, "decided_at": get_utc_now()}
            connection.execute(insert(Decision).values(**key, **values))
    logger.info("The researcher's decision about a participant is now: %s.", kind or "none")
    return DecisionResult(pseudonym, previous)


def _find_pseudonym(context: StudyContext, connection: Connection, participant_id: str) -> str:
    """Match a pseudonym first, since a participant can choose any recruiter id."""
    query, parameters = (
        select(Rater.pseudonym),
        allocation.bind_recruiter_id(context, participant_id),
    )
    by_pseudonym = query.filter_by(
        pseudonym=re.sub(r"-list\d+$", "", participant_id), simulated=context.simulated
    )
    pseudonym = connection.scalar(by_pseudonym) or connection.scalar(
        query.where(allocation.IS_PARTICIPANT), parameters
    )
    if pseudonym is None:
        raise NormstudyError(
            f'No participant has the id or pseudonym "{participant_id}". The dashboard lists the '
            "participants."
        )
    return pseudonym
