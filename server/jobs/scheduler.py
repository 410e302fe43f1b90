"""Run periodic jobs in background threads while a study is served."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from threading import Event, Lock

from cachetools import TTLCache
from sqlalchemy.exc import SQLAlchemyError

from normstudy.errors import NormstudyError
from normstudy.server.db.engine import Database
from normstudy.server.db.migrator import STUDY_MIGRATIONS, Migrations, is_schema_current
from normstudy.server.threads import run_threads

INTERVAL_SECONDS = 2
DUTY_CYCLE = 0.05  # so that requests keep most of the CPU, however large the study is
MAX_SLEEP_SECONDS = 120
# A step that took longer was waiting for a service, which must not delay a lab's other studies.
MAX_WALL_TO_CPU_RATIO = 4
JOIN_TIMEOUT_SECONDS = 5
LOG_INTERVAL_SECONDS = 300  # between records of the same failure

# A job yields after each step, so that it can be throttled or stopped.
type Job = Callable[[], Iterator[object]]

logger = logging.getLogger(__name__)
_recent_failures = TTLCache[object, None](1000, LOG_INTERVAL_SECONDS)
_recent_failures_lock = Lock()


def run_in_background(
    database: Database, jobs: Iterable[Job], migrations: Migrations = STUDY_MIGRATIONS
) -> AbstractContextManager[None]:
    """Run each of `jobs` with `run_periodically`, in its own thread, until the block exits."""
    loops = (partial(run_periodically, database, job, migrations=migrations) for job in jobs)
    return run_threads(*loops, join_timeout=JOIN_TIMEOUT_SECONDS)


def run_periodically(
    database: Database, job: Job, stop: Event, migrations: Migrations = STUDY_MIGRATIONS
) -> None:
    """Repeat a job, sleeping after each step in proportion to the step's duration.

    Parameters
    ----------
    database
        The loop exits if a newer release migrates it.
    job
        Its exceptions are logged, and it is then retried.
    stop
        The loop exits when it is set.
    migrations
        Those of `database`.
    """
    is_first_step = True  # it includes the imports, which say nothing about later steps
    while not stop.wait(INTERVAL_SECONDS):
        with log_failures("A background job"):
            if not is_schema_current(database, migrations):
                logger.error("A newer normstudy has upgraded the database. Background jobs stop.")
                return
            start_time, start_cpu_time = time.monotonic(), time.thread_time()
            for _ in job():
                cpu_seconds = time.thread_time() - start_cpu_time
                seconds = min(time.monotonic() - start_time, cpu_seconds * MAX_WALL_TO_CPU_RATIO)
                if stop.wait(0 if is_first_step else min(seconds / DUTY_CYCLE, MAX_SLEEP_SECONDS)):
                    return
                start_time, start_cpu_time = time.monotonic(), time.thread_time()
                is_first_step = False


@contextmanager
def log_failures(subject: str) -> Iterator[None]:
    """Log and suppress the block's exception, since the survey must keep running."""
    try:
        yield
    except Exception as error:
        cause = str(error).partition("\n")[0]  # later lines can quote a participant id
        with _recent_failures_lock:
            if (subject, type(error), cause) in _recent_failures:
                return
            _recent_failures[subject, type(error), cause] = None
        if isinstance(error, SQLAlchemyError | NormstudyError):
            logger.error("%s failed; retrying: %s", subject, cause)
        else:
            logger.exception("%s failed; retrying.", subject)
