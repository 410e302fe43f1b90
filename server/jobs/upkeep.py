"""The periodic jobs of one served study, and of all the studies of a lab."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.engine import Database
from normstudy.server.jobs.scheduler import INTERVAL_SECONDS, Job, log_failures
from normstudy.server.lab import accounts
from normstudy.server.lab.jobs import JobQueue
from normstudy.server.lab.lab import Lab
from normstudy.server.recruiting.capacity import CapacitySync
from normstudy.server.recruiting.providers.interface import RecruitmentProvider
from normstudy.server.recruiting.providers.registry import get_provider
lazy from normstudy.server.jobs.live_cleaning import clean_changed_pairs

IDLE_VISIT_COUNT = 10
ACTIVE_SECONDS = 600

type CreateJob = Callable[[StudyContext, str], Job]  # from a study and the scope of its results


def list_study_jobs(context: StudyContext, queue: JobQueue, scope: str) -> list[Job]:
    """Return the jobs of a study that is served alone, whose results are in `queue` at `scope`."""
    factories = (_create_cleaning_job, _create_capacity_job, partial(_create_storage_job, queue))
    return [*(create(context, scope) for create in factories), partial(_delete_expired, queue)]


def list_lab_jobs(lab: Lab) -> list[Job]:
    """Return jobs that visit each study in turn, so that more studies need no more threads."""
    cleaned_at: dict[str, float] = {}  # by key; it tells the active studies from the idle ones

    def create_cleaning_job(context: StudyContext, key: str) -> Job:
        def clean_and_mark_active() -> Iterator[object]:
            for step in _create_cleaning_job(context, key)():
                cleaned_at[key] = time.monotonic()
                yield step

        return clean_and_mark_active

    return [
        _repeat_for_studies(lab, create_cleaning_job, cleaned_at),
        _repeat_for_studies(lab, _create_capacity_job, cleaned_at),
        _repeat_for_studies(lab, partial(_create_storage_job, lab.jobs), cleaned_at, archived=True),
        partial(_delete_expired, lab.jobs, lab.control),
    ]


def _repeat_for_studies(
    lab: Lab, create_job: CreateJob, cleaned_at: Mapping[str, float], *, archived: bool = False
) -> Job:
    """Each run visits the recently cleaned studies, and the next `IDLE_VISIT_COUNT` of all."""
    jobs_by_key: dict[str, tuple[StudyContext, Job]] = {}
    visited_at: dict[str, float] = {}

    def run_for_each_study() -> Iterator[object]:
        studies, now = lab.list_studies(archived=archived), time.monotonic()
        studies.sort(key=lambda study: visited_at.get(study[0], -math.inf))
        for index, (key, name) in enumerate(studies):
            if index >= IDLE_VISIT_COUNT and now - cleaned_at.get(key, -math.inf) > ACTIVE_SECONDS:
                continue
            visited_at[key] = now
            with log_failures(f"A background job of {name}"):
                context = lab.open_study(key, name).get_version(INTERVAL_SECONDS).context
                if key not in jobs_by_key or jobs_by_key[key][0] is not context:
                    jobs_by_key[key] = context, create_job(context, key)
                yield from jobs_by_key[key][1]()
            yield name

    return run_for_each_study


def _create_cleaning_job(context: StudyContext, _scope: str) -> Job:
    # The lambda defers the lazy import to the job's thread, so that start-up does not wait.
    return lambda: clean_changed_pairs(context.study, context.database)


def _create_capacity_job(context: StudyContext, _scope: str) -> Job:
    provider = get_provider(context)
    return (
        CapacitySync(context, provider)
        if isinstance(provider, RecruitmentProvider)
        else lambda: iter(())
    )


def _create_storage_job(queue: JobQueue, context: StudyContext, scope: str) -> Job:
    def maintain_storage() -> Iterator[None]:
        context.database.checkpoint_wal()  # keeps the main file at most a few seconds behind
        queue.delete_outdated(scope, context.database)
        yield

    return maintain_storage


def _delete_expired(queue: JobQueue, control: Database | None = None) -> Iterator[None]:
    queue.delete_expired()
    if control:
        with control.write() as connection:
            accounts.delete_expired(connection)
    yield
