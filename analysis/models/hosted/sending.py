"""Send many prompts concurrently."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event

from normstudy.analysis.models.hosted.client import RateLimitError

MAX_CONCURRENCY = 32
_PROGRESS_INTERVAL_SECONDS = 0.2


def run_concurrently[Job](
    run_job: Callable[[Job], None], jobs: Sequence[Job], report_progress: Callable[[], None]
) -> None:
    """Call `run_job` on each of `jobs`, halving the concurrency whenever it is rate-limited.

    The first job runs alone, so that a wrong key or parameter fails only one request. After an
    error or an interrupt, the running jobs finish, because their answers are paid for.

    Parameters
    ----------
    run_job
        Called in a thread, and again for a job that raised `RateLimitError`.
    jobs
        At least one.
    report_progress
        Called periodically in the caller's thread.
    """
    report_progress()
    run_job(jobs[0])
    queue, concurrency = deque(jobs[1:]), MAX_CONCURRENCY
    while queue:
        try:
            _drain_queue(run_job, queue, concurrency, report_progress)
        except RateLimitError:
            if not (concurrency := concurrency // 2):
                raise


def _drain_queue[Job](
    run_job: Callable[[Job], None],
    queue: deque[Job],
    concurrency: int,
    report_progress: Callable[[], None],
) -> None:
    """Run the jobs of `queue` until one fails. Failed jobs return to it."""
    stop = Event()

    def take_job() -> Job | None:
        with suppress(IndexError):
            return None if stop.is_set() else queue.popleft()
        return None

    def run_jobs() -> None:
        for job in iter(take_job, None):
            try:
                run_job(job)
            except BaseException:
                stop.set()
                queue.appendleft(job)
                raise

    with ThreadPoolExecutor(concurrency) as executor:
        try:
            workers = [executor.submit(run_jobs) for _ in range(concurrency)]
            while wait(workers, _PROGRESS_INTERVAL_SECONDS).not_done:
                report_progress()
        finally:
            stop.set()
    for worker in workers:
        worker.result()
