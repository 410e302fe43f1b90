"""The errors of a provider's API, classified by whether the call took effect, and their retry."""

from typing import NoReturn

import tenacity

from normstudy.errors import NormstudyError
from normstudy.server.recruiting.call_limits import get_remaining_seconds

MAX_ATTEMPTS = 6


class RejectedError(NormstudyError):
    """The provider rejected the call, so it had no effect."""


class NotFoundError(RejectedError):
    """The requested resource does not exist."""


class RateLimitError(RejectedError):
    """The call exceeded the provider's rate limit."""


class UnknownOutcomeError(NormstudyError):
    """The response is missing or is a server error, so the call may have taken effect."""


def _raise_last_error(state: tenacity.RetryCallState) -> NoReturn:
    cause = state.outcome and state.outcome.exception()
    raise NormstudyError(f"{cause} It is safe to run the command again.") from None


# Only for idempotent functions: reads, and writes that first read the provider's state.
call_with_retries = tenacity.retry(
    retry=tenacity.retry_if_exception_type((UnknownOutcomeError, RateLimitError)),
    stop=lambda state: (
        state.attempt_number >= MAX_ATTEMPTS or state.upcoming_sleep >= get_remaining_seconds()
    ),
    wait=tenacity.wait_exponential(0.2),
    retry_error_callback=_raise_last_error,
)
