"""Limit the researchers' requests that call a recruiting service.

Each holds the provider lock's connection while it waits for a second one, and a launch also needs a
free thread to check its own survey. Unlimited, they could take every connection or thread.
"""

from collections.abc import Callable
from functools import wraps
from threading import Condition

from werkzeug.exceptions import ServiceUnavailable

from normstudy.server.admin.access import get_access

MAX_CONCURRENT_STUDIES = 4  # in each process, with one request for each study
QUEUE_TIMEOUT_SECONDS = 3

_active_scopes: set[str] = set()
_condition = Condition()


def limit_provider_requests[**P, R](view: Callable[P, R]) -> Callable[P, R]:
    """Make a study's `view` wait for its turn, and raise ServiceUnavailable after a timeout."""

    @wraps(view)
    def run_in_turn(*args: P.args, **kwargs: P.kwargs) -> R:
        scope = get_access().scope
        with _condition:
            if not _condition.wait_for(lambda: _is_free(scope), QUEUE_TIMEOUT_SECONDS):
                raise ServiceUnavailable(
                    "Another launch or payment is under way, so this did nothing. Try again in a "
                    "minute."
                )
            _active_scopes.add(scope)
        try:
            return view(*args, **kwargs)
        finally:
            with _condition:
                _active_scopes.remove(scope)
                _condition.notify_all()

    return run_in_turn


def _is_free(scope: str) -> bool:
    return scope not in _active_scopes and len(_active_scopes) < MAX_CONCURRENT_STUDIES
