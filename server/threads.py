"""Run loops in background threads for the duration of a block."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread


@contextmanager
def run_threads(
    *loops: Callable[[Event], None], join_timeout: float | None = None
) -> Iterator[None]:
    """Call each of `loops` in a thread, with an event that is set when the block exits.

    The exit then waits for each thread, for at most `join_timeout` seconds.
    """
    stop = Event()
    threads = [Thread(target=loop, args=[stop], daemon=True) for loop in loops]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(join_timeout)
