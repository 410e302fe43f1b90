"""Pause and resume the entry of new participants."""

import logging

from sqlalchemy import func, select

from normstudy.errors import NormstudyError
from normstudy.formatting import format_count
from normstudy.server.context.launch_record import PausedBy, save_launch
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.models import IS_ACTIVE, Assignment, StoredTask, get_utc_now
from normstudy.server.recruiting.capacity import (
    LOCK_TIMEOUT_SECONDS,
    CapacityChange,
    ensure_paused,
    lock_launch,
    sync_capacity,
    write_paused_setting,
)
from normstudy.server.recruiting.launch import relocation
from normstudy.server.recruiting.providers.registry import require_paid_provider

logger = logging.getLogger(__name__)


def set_entry_paused(context: StudyContext, *, paused: bool) -> CapacityChange | None:
    """Pause or resume entry, and return the change if a posting was resumed.

    Active assignments can still be finished.
    """
    with lock_launch(context) as launch:
        if launch is None or launch.is_draft:
            write_paused_setting(context, paused=paused)
            logger.info("%s entry by link.", "Paused" if paused else "Resumed")
        elif launch.is_published and paused:
            save_launch(context.database, launch, paused_by=PausedBy.RESEARCHER)
            ensure_paused(require_paid_provider(context), str(launch.posting_id))
        elif launch.is_published:
            launch = save_launch(context.database, launch, paused_by=None)
            return sync_capacity(context, require_paid_provider(context), launch, resume=True)
    return None


def move_study(context: StudyContext, url: str) -> None:
    """Pause a study, and record that it runs at `url`; see launch/relocation.py.

    Raises
    ------
    NormstudyError
        If the study has already moved or cannot be paused. Also if a participant is at work, since
        an open page cannot save to `url`; the study then stays paused.
    """
    set_entry_paused(context, paused=True)
    is_recent = Assignment.started_at >= get_utc_now() - context.time_limit
    query = select(func.count()).select_from(Assignment).join(StoredTask)
    with context.database.read() as connection:
        active_count = connection.scalar(query.where(IS_ACTIVE, is_recent, ~StoredTask.simulated))
    if active_count:
        raise NormstudyError(
            f"The study is paused but not moved, with {format_count(active_count, 'participant')} "
            "still at work. Move it when they have finished, or after their time limit of "
            f"{context.time_limit.total_seconds() / 60:.0f} minutes."
        )
    with context.database.acquire_provider_lock(LOCK_TIMEOUT_SECONDS):  # awaits any payment
        relocation.write_address(context.database, url)
