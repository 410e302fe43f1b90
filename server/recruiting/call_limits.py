"""Limit the threads and the time that participants' requests spend on a provider's API."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from normstudy.errors import NormstudyError

MAX_CONCURRENT_CALLS = 16  # for each worker, which has additional threads for other requests
QUEUE_TIMEOUT_SECONDS = 2
REQUEST_TIMEOUT_SECONDS = 10  # for all of one request's API calls, with their retries
MAX_PAGE_COUNT = 10_000  # for one paginated list: a million rows

_deadline = ContextVar("deadline", default=math.inf)


def get_remaining_seconds() -> float:
    """Return the time until the current request's deadline, or infinity outside a request."""
    return _deadline.get() - time.monotonic()


class CallLimiter:
    """Admits MAX_CONCURRENT_CALLS requests at once, so a stalled API cannot block every thread."""

    def __init__(self) -> None:
        self._semaphore = threading.BoundedSemaphore(MAX_CONCURRENT_CALLS)
        self._is_stalled = False

    @contextmanager
    def limit_calls(self) -> Iterator[None]:
        """Run the block with a deadline of REQUEST_TIMEOUT_SECONDS.

        Raises
        ------
        NormstudyError
            If no running block ends within QUEUE_TIMEOUT_SECONDS. Waiting occupies a thread too,
            so later requests then fail immediately, until a block succeeds.
        """
        if not self._semaphore.acquire(timeout=0 if self._is_stalled else QUEUE_TIMEOUT_SECONDS):
            self._is_stalled = True
            raise NormstudyError(
                f"{MAX_CONCURRENT_CALLS} requests are already waiting for the provider's API."
            )
        try:
            with _deadline.set(time.monotonic() + REQUEST_TIMEOUT_SECONDS):
                yield
            self._is_stalled = False
        finally:
            self._semaphore.release()
