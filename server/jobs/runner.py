"""Run queued jobs, each in a process of its own with a low priority and a timeout."""

import logging
import multiprocessing
import os
import shutil
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from threading import Event, Thread
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from normstudy.errors import NormstudyError
from normstudy.server.context.study_context import StudyContext
from normstudy.server.jobs.kinds import JOB_KINDS, JobInput
from normstudy.server.jobs.scheduler import log_failures
from normstudy.server.lab import models
from normstudy.server.lab.files import copy_files, store_file
from normstudy.server.lab.jobs import Job, JobQueue, JobState
from normstudy.server.lab.lab import LabLocation
from normstudy.server.survey.progress import count_withdrawn_tasks
from normstudy.server.threads import run_threads

TIMEOUT_SECONDS = 3600
POLL_SECONDS = 0.5
THREAD_COUNT = 2  # so that a short job need not wait for a long one

type FindContext = Callable[[str], StudyContext | None]  # the study of a job's scope, if it has one

logger = logging.getLogger(__name__)


class _JobStoppedError(Exception):
    """The server is stopping, or the job was deleted or claimed by another runner."""


@dataclass(frozen=True)
class JobRunner:
    """Runs the jobs of `queue`, which is a lab's if `lab_location` is set."""

    queue: JobQueue
    find_context: FindContext
    lab_location: LabLocation | None = None

    def run_in_background(self) -> AbstractContextManager[None]:
        """Run jobs until the block exits. Unfinished ones are then queued again."""

        def run_until_stopped(stop: Event) -> None:
            while not stop.wait(POLL_SECONDS):
                with log_failures("The job queue"):
                    if job := self.queue.claim_job():
                        self.run_job(job, stop)

        return run_threads(*[run_until_stopped] * THREAD_COUNT)

    def run_job(self, job: Job, stop: Event) -> None:
        """Run a claimed `job`, and store its output files or the cause of its failure."""
        queue = self.queue
        try:
            with _create_directory(job) as directory, _renew_lease(queue, job) as is_lost:
                job_input, withdrawal_count = self._prepare_input(job, Path(directory))
                _run_process(queue, job, job_input, lambda: stop.is_set() or is_lost.is_set())
                outputs = {}
                for path in sorted(job_input.output_directory.iterdir()):
                    with path.open("rb") as file:
                        outputs[path.name] = store_file(queue.database, job.id, file)
        except _JobStoppedError:
            queue.update_job(job, state=JobState.QUEUED, attempt=job.attempt - 1)
        except SQLAlchemyError:
            raise  # the lease expires, and the job starts again
        except Exception as error:  # noqa: BLE001
            queue.end_job(job, JobState.FAILED, message=_report_failure(error))
        else:
            values = {"withdrawal_count": withdrawal_count, "message": ""}
            if queue.end_job(job, JobState.DONE, outputs, **values):
                is_same = (models.Job.scope == job.scope) & (models.Job.kind == job.kind)
                queue.delete_jobs(is_same, models.Job.created_at < job.created_at)

    def _prepare_input(self, job: Job, directory: Path) -> tuple[JobInput, int]:
        """Also return the number of withdrawals before the job reads anything."""
        study_path, url, withdrawal_count = None, None, 0
        if context := self.find_context(job.scope):
            study_path, url = context.study_path, context.database.url.render_as_string(False)
            with context.database.read() as connection:
                withdrawal_count = count_withdrawn_tasks(connection)
        job_input = JobInput(job.parameters, directory, study_path, url, self.lab_location)
        copy_files(self.queue.database, job.inputs, job_input.input_directory)
        job_input.output_directory.mkdir()
        return job_input, withdrawal_count


def exit_with_parent() -> None:
    """Start a thread that ends this child process when its parent dies."""

    def wait_for_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=wait_for_parent, daemon=True).start()


@contextmanager
def _renew_lease(queue: JobQueue, job: Job) -> Iterator[Event]:
    """Yield an event that is set if the job is no longer this runner's."""
    is_lost = Event()

    def renew_until_done(is_done: Event) -> None:
        while not is_done.wait(POLL_SECONDS * 4):
            with suppress(SQLAlchemyError):  # the lease then expires, unless a later try succeeds
                if not queue.update_job(job):
                    is_lost.set()

    with run_threads(renew_until_done):
        yield is_lost


def _create_directory(job: Job) -> TemporaryDirectory[str]:
    """First delete those of killed attempts, since no erasure would reach their answers."""
    prefix = f"normstudy-job-{job.id}-"
    for path in Path(gettempdir()).glob(f"{prefix}*"):
        shutil.rmtree(path, ignore_errors=True)
    return TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)


def _report_failure(error: Exception) -> str:
    """Return the message for the job's page, and log `error` if it is unexpected."""
    if isinstance(error, NormstudyError):
        return str(error).replace("\0", "")  # Postgres cannot store NUL
    if isinstance(error, OSError):
        return f"The server could not read or write a file: {error.strerror or error}."
    if isinstance(error, SQLAlchemyError):  # its text can quote a participant's id
        return f"The database failed ({type(error).__name__}). Try again in a minute."
    logger.error("A job failed.", exc_info=error)
    return (
        f"The job failed with an internal error ({type(error).__name__}), and no answer was lost. "
        "The server's log has the details."
    )


def _run_process(
    queue: JobQueue, job: Job, job_input: JobInput, is_stopped: Callable[[], bool]
) -> None:
    # Not forked, since this process has threads and open databases.
    spawner = multiprocessing.get_context("spawn")
    receiver, sender = spawner.Pipe(duplex=False)
    process = spawner.Process(target=_run_in_child, args=(job.kind, job_input, sender))
    deadline, reported_at = time.monotonic() + TIMEOUT_SECONDS, 0.0
    with receiver:
        with sender:
            process.start()
        try:
            while (now := time.monotonic()) < deadline:
                if is_stopped():
                    raise _JobStoppedError
                match receiver.recv() if receiver.poll(POLL_SECONDS) else None:
                    case (JobState.DONE,):
                        return
                    case (JobState.FAILED, message):
                        raise NormstudyError(message)
                    case (JobState.RUNNING, message, percent) if now > reported_at + POLL_SECONDS:
                        queue.update_job(job, message=message, percent=percent)
                        reported_at = now
            raise NormstudyError(f"The job was stopped at its timeout of {TIMEOUT_SECONDS:g} s.")
        except EOFError:
            raise NormstudyError(
                "The job's process ended unexpectedly. The server may have run out of memory; its "
                "log has any other cause."
            ) from None
        finally:
            process.kill()
            process.join()


def _run_in_child(kind: str, job_input: JobInput, sender: Connection[Any, Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C queues the job again instead
    exit_with_parent()
    if hasattr(os, "nice"):
        os.nice(10)

    def report_progress(description: str, finished_count: int, total_count: int) -> None:
        sender.send((JobState.RUNNING, description, 100 * finished_count // max(total_count, 1)))

    try:
        JOB_KINDS[kind](job_input, report_progress)
    except Exception as error:  # noqa: BLE001
        sender.send((JobState.FAILED, job_input.remove_paths(_report_failure(error))))
    else:
        sender.send((JobState.DONE,))
