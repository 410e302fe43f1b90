"""Verify participants who enter from the provider on which the study is launched."""

import re
from collections.abc import Mapping

from sqlalchemy import and_, update

from normstudy.errors import NormstudyError
from normstudy.server.context.slots import release_slots
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.models import Rater
from normstudy.server.recruiting.call_limits import CallLimiter
from normstudy.server.recruiting.providers.interface import EntryParameters, RecruitmentProvider
from normstudy.server.recruiting.providers.registry import get_provider
from normstudy.server.recruiting.reconciliation import release_abandoned_slots

_SUBMISSION_ID = re.compile("[A-Za-z0-9]{1,64}")

_limiter = CallLimiter()


def verify_submission(
    context: StudyContext, entry: EntryParameters, query: Mapping[str, str], stored_id: str | None
) -> str | None:
    """Verify the submission id in `entry` with the provider.

    Parameters
    ----------
    entry, query
        The ids in the entry URL, and its whole query.
    stored_id
        The submission id already stored for this participant, which is not verified again.

    Returns
    -------
    str or None
        The submission id to store, "" if the study is not launched, or None if `entry` is invalid.

    Raises
    ------
    NormstudyError
        If the launch record is missing or incomplete, or the provider's API is unavailable.
    """
    provider, launch, submission_id = get_provider(context), context.get_launch(), entry.submission
    admits_plain_links = launch is None or launch.is_draft
    if not isinstance(provider, RecruitmentProvider) or (admits_plain_links and not submission_id):
        return ""
    if launch is None:  # the assignment would be stored outside the study's budget
        raise NormstudyError(
            f"A participant entered from {provider.name}, but {context.database} has no launch "
            "record. Serve the database from which the study was launched."
        )
    if stored_id and submission_id in ("", stored_id):
        return stored_id
    if submission_id and launch.posting_id is None:
        raise NormstudyError("A participant entered before the launch record had a posting id.")
    if not _SUBMISSION_ID.fullmatch(submission_id):
        return None
    with _limiter.limit_calls():
        if not provider.is_valid_entry(entry, query, str(launch.posting_id)):
            return None
    # MTurk reuses the id of an abandoned submission for the next worker.
    is_other_participant = Rater.recruiter_id != entry.recruiter_id
    release_slots(context, and_(Rater.submission == submission_id, is_other_participant))
    with context.database.write() as connection:  # matches no row for a new participant
        statement = update(Rater).filter_by(recruiter_id=entry.recruiter_id, simulated=False)
        connection.execute(statement.values(submission=submission_id))
    return submission_id


def release_returned_slots(context: StudyContext) -> bool:
    """Release the slots of returned submissions, which the provider refills immediately.

    Returns
    -------
    bool
        False if the study has no posting, so that nothing was checked.
    """
    provider, launch = get_provider(context), context.get_launch()
    if not (launch and launch.posting_id and isinstance(provider, RecruitmentProvider)):
        return False
    with _limiter.limit_calls():
        submissions = provider.list_submissions(launch.posting_id, only_released=True)
    release_abandoned_slots(context, submissions)
    return True
