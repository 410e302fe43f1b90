"""Synchronize a posting's slot count and state with the study's quotas and budget."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from normstudy.errors import NormstudyError
from normstudy.server.context.launch_record import Launch, PausedBy, read_launch, save_launch
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db import settings
from normstudy.server.recruiting.demand import count_missing_raters
from normstudy.server.recruiting.launch.database_copy import validate_not_a_copy
from normstudy.server.recruiting.launch.relocation import read_new_address, validate_not_moved
from normstudy.server.recruiting.providers.errors import NotFoundError, call_with_retries
from normstudy.server.recruiting.providers.interface import (
    DraftProvider,
    PostingState,
    RecruitmentProvider,
)
from normstudy.server.recruiting.providers.registry import get_provider, require_paid_provider
from normstudy.server.recruiting.reconciliation import (
    Reconciliation,
    reconcile_posting,
)
from normstudy.study.recruit import round_up_to_cents

SYNC_INTERVAL_SECONDS = 30
LOCK_TIMEOUT_SECONDS = 120

logger = logging.getLogger(__name__)


class CapacityChange(NamedTuple):
    """What a synchronization did. A posting is open if a new participant can take a slot."""

    added_slots: int = 0
    was_open: bool = False
    is_open: bool = False


@contextmanager
def lock_launch(context: StudyContext) -> Iterator[Launch | None]:
    """Hold the provider lock, which every change on the provider requires.

    Yields
    ------
    Launch or None
        The launch record, recovered if the launch was interrupted, or None if there is none.

    Raises
    ------
    NormstudyError
        If the lock times out, the provider has changed since launch, or the database is a copy.
    """
    with context.database.acquire_provider_lock(LOCK_TIMEOUT_SECONDS):
        launch = _read_validated_launch(context)
        yield launch and recover_launch(context, launch)


def recover_launch(context: StudyContext, launch: Launch) -> Launch:
    """Update and return an unpublished `launch` with its posting's id and state on the provider."""
    if launch.is_published:
        return launch
    provider, is_published = require_paid_provider(context), False
    if posting_id := launch.posting_id or provider.find_posting_id(launch.reference):
        try:
            is_published = provider.fetch_posting(posting_id).state is not PostingState.DRAFT
        except NotFoundError:  # the draft was deleted on the provider's website
            posting_id = None
    if is_published and launch.is_draft and isinstance(provider, DraftProvider):
        logger.info("The draft %s was published on %s's website.", posting_id, provider.name)
        launch = _adopt_website_edits(provider, launch, str(posting_id))
        write_paused_setting(context, paused=False)
    elif is_published:
        logger.info("Recovered the interrupted launch of posting %s.", posting_id)
    return save_launch(context.database, launch, posting_id=posting_id, is_published=is_published)


def _adopt_website_edits(provider: DraftProvider, launch: Launch, posting_id: str) -> Launch:
    """The budget must count the reward that the provider pays, even if it was edited there."""
    terms = provider.fetch_terms(posting_id)
    changes: dict[str, object] = {"edited_fields": terms.list_edited_fields(launch)}
    if terms.reward != launch.reward:
        changes["reward"] = terms.reward
        changes["slot_cost"] = round_up_to_cents(provider.get_price(terms.reward, 1))
        changes["frozen_keys"] = launch.frozen_keys | {"reward": f"{terms.reward:.2f}"}
    return launch.model_copy(update=changes)


def write_paused_setting(context: StudyContext, *, paused: bool) -> None:
    """Set whether the server rejects new participants, for a study without a posting to pause."""
    with context.database.begin_exclusive() as connection:
        settings.write_setting(connection, settings.PAUSED, "yes" if paused else None)


def _read_validated_launch(context: StudyContext) -> Launch | None:
    with context.database.read() as connection:
        launch = read_launch(connection)
    validate_not_moved(context)  # after that read, so a moved study's URL is never requested
    api_url = get_provider(context).get_api_url() or get_provider(context).name
    if launch and launch.api_url != api_url:
        raise NormstudyError(
            f"This study was launched on {launch.api_url}, but is now configured for {api_url}. "
            "Revert that change, or start a new study with its own file name."
        )
    if launch:
        validate_not_a_copy(context, json.loads(launch.frozen_keys["url"]))
    return launch


def reconcile_if_launched(context: StudyContext) -> Reconciliation | None:
    """Return the reconciliation of the study's published posting, or None if it has none."""
    launch = _read_validated_launch(context)
    if launch and not launch.is_published:
        with lock_launch(context) as recovered_launch:
            launch = recovered_launch
    return reconcile_posting(context, launch) if launch and launch.is_published else None


def sync_capacity(
    context: StudyContext, provider: RecruitmentProvider, launch: Launch, *, resume: bool = False
) -> CapacityChange:
    """Add the required slots, or pause the posting if new participants would not be admitted.

    The caller must hold `lock_launch`.

    Parameters
    ----------
    resume
        Whether to override a pause or stop by the researcher, including on the provider's website.

    Returns
    -------
    CapacityChange

    Raises
    ------
    NormstudyError
        If `resume` is set, but the posting is stopped and requires no slot that would restart it.
    """
    posting_id, snapshot = str(launch.posting_id), reconcile_posting(context, launch)
    paused_by = None if resume else _infer_paused_by(provider, snapshot)
    max_assignments = snapshot.compute_max_assignments()
    reward_offset = len(snapshot.payables) + snapshot.active_raters - snapshot.taken_slots
    changes = {"max_assignments": max_assignments, "reward_offset": reward_offset}
    launch = save_launch(context.database, launch, paused_by=paused_by, **changes)
    can_admit = snapshot.missing_participants > 0 and max_assignments > snapshot.taken_slots
    may_send_raters = snapshot.free_slots > 0 or snapshot.has_overdue_submission

    if paused_by is PausedBy.RESEARCHER:
        ensure_paused(provider, posting_id)
    elif paused_by is PausedBy.PROVIDER_WEBSITE:
        pass
    elif can_admit and not snapshot.has_only_surplus_slots:
        slot_count = min(snapshot.required_slots, snapshot.allowed_slots)
        _ensure_slots(provider, posting_id, slot_count)
        ensure_open(provider, posting_id)
        save_launch(context.database, launch, paused_by=None)
        if resume and _is_still_stopped(provider, snapshot):
            raise NormstudyError(
                f"The study was stopped on {provider.name}'s website, and only an additional slot "
                "restarts it. Add one there; normstudy then continues."
            )
        added_slots = max(0, slot_count - snapshot.posting.slot_count)
        was_open = snapshot.posting.state is PostingState.OPEN and snapshot.free_slots > 0
        return CapacityChange(added_slots, was_open, snapshot.free_slots + added_slots > 0)
    elif snapshot.posting.state is PostingState.PAUSED or may_send_raters:
        save_launch(context.database, launch, paused_by=PausedBy.CAPACITY_SYNC)
        ensure_paused(provider, posting_id)
    return CapacityChange()


def _is_still_stopped(provider: RecruitmentProvider, snapshot: Reconciliation) -> bool:
    """Read the posting again, since a return between the snapshot's reads resembles a stop."""
    posting_id = str(snapshot.launch.posting_id)
    return snapshot.is_stopped and provider.fetch_posting(posting_id).state is PostingState.CLOSED


def _infer_paused_by(provider: RecruitmentProvider, snapshot: Reconciliation) -> PausedBy | None:
    previous, state = snapshot.launch.paused_by, snapshot.posting.state
    if previous is PausedBy.RESEARCHER:
        return previous
    if _is_still_stopped(provider, snapshot):
        return PausedBy.PROVIDER_WEBSITE
    if state is PostingState.OPEN:
        return None
    return previous or (PausedBy.PROVIDER_WEBSITE if state is PostingState.PAUSED else None)


# These functions log before the request, because one whose response is lost still takes effect.
@call_with_retries
def _ensure_slots(provider: RecruitmentProvider, posting_id: str, total: int) -> None:
    if (posting := provider.fetch_posting(posting_id)).slot_count < total:
        logger.info("Raising the slot count of posting %s to %d.", posting_id, total)
        provider.raise_slot_count(posting_id, posting, total)


@call_with_retries
def ensure_open(provider: RecruitmentProvider, posting_id: str) -> None:
    """Open the posting if it is a draft or paused."""
    posting = provider.fetch_posting(posting_id)
    if posting.state in (PostingState.DRAFT, PostingState.PAUSED):
        logger.info("Opening posting %s.", posting_id)
        provider.open_posting(posting_id, posting)


@call_with_retries
def ensure_paused(provider: RecruitmentProvider, posting_id: str) -> None:
    """Pause the posting if it is open."""
    if provider.fetch_posting(posting_id).state is PostingState.OPEN:
        logger.info("Pausing posting %s.", posting_id)
        provider.pause_posting(posting_id)


class CapacitySync:
    """The background job that runs `sync_capacity`.

    It runs when the number of missing raters changes, and otherwise every SYNC_INTERVAL_SECONDS.
    """

    def __init__(self, context: StudyContext, provider: RecruitmentProvider) -> None:
        self._context, self._provider = context, provider
        self._missing_raters, self._next_sync_at = -1, 0.0

    def __call__(self) -> Iterator[None]:
        with self._context.database.read() as connection:
            launch = read_launch(connection)
            missing_raters = count_missing_raters(connection).total()
        now = time.monotonic()
        if not launch or (missing_raters == self._missing_raters and now < self._next_sync_at):
            return
        self._missing_raters, self._next_sync_at = missing_raters, now + SYNC_INTERVAL_SECONDS
        if read_new_address(self._context):
            return
        with lock_launch(self._context) as launch:
            if launch and launch.is_published:
                sync_capacity(self._context, self._provider, launch)
        yield
