"""Calls to Prolific's REST API: authorization, errors and pagination."""

import os
import time
from collections.abc import Iterator, Mapping
from decimal import Decimal
from email.utils import parsedate_to_datetime
from math import ceil
from typing import Any

import httpx

from normstudy.errors import NormstudyError
from normstudy.server.recruiting.call_limits import MAX_PAGE_COUNT, get_remaining_seconds
from normstudy.server.recruiting.providers import errors

DEFAULT_URL = "https://api.prolific.com/api/v1"
TIMEOUT_SECONDS = 30
PAGE_SIZE = 100
MAX_RETRY_AFTER_SECONDS = 60  # a longer delay fails the call instead of blocking it
_DAY_SECONDS = 24 * 3600
_ERROR_CLASSES = {404: errors.NotFoundError, 429: errors.RateLimitError}


class ProlificApi:
    """A client that reads PROLIFIC_TOKEN and PROLIFIC_API_URL from the environment.

    Raises
    ------
    NormstudyError
        If PROLIFIC_TOKEN is missing or is not printable ASCII.
    """

    def __init__(self) -> None:
        self.url = os.environ.get("PROLIFIC_API_URL", DEFAULT_URL).rstrip("/")
        self._token = os.environ.get("PROLIFIC_TOKEN", "").strip()
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise NormstudyError(
                "PROLIFIC_TOKEN is not set. Create an API token on Prolific's website, and put it "
                "in that environment variable, both here and where the study is served."
            )
        headers = {"Authorization": f"Token {self._token}"}
        self._http = httpx.Client(base_url=self.url, headers=headers)
        self._retry_at = 0.0  # on the monotonic clock

    def close(self) -> None:
        """Close the connection pool."""
        self._http.close()

    def send(self, method: str, path: str, **request: Any) -> Any:
        """Send one request, without retries, and return its JSON body.

        Raises
        ------
        RejectedError
            If the request had no effect.
        UnknownOutcomeError
            If the request may have taken effect.
        """
        self._wait_for_rate_limit()
        timeout = min(TIMEOUT_SECONDS, get_remaining_seconds())
        if timeout <= 0:
            raise errors.RateLimitError(f"Timed out before sending {method} {path} to Prolific.")
        try:
            response = self._http.request(method, path, timeout=timeout, **request)
        except httpx.HTTPError as error:
            raise errors.UnknownOutcomeError(
                f"Prolific did not respond at {self.url} ({type(error).__name__}). "
                "Check your connection."
            ) from None
        if response.is_error and (header := response.headers.get("Retry-After")):
            self._retry_at = max(self._retry_at, time.monotonic() + _parse_retry_after(header))
        try:
            body = response.json(parse_float=Decimal)
        except ValueError:
            body = None
        if response.is_success and (body is not None or method != "GET"):
            return body
        status, message = (
            response.status_code,
            _extract_message(body)[:500] or response.reason_phrase,
        )
        detail = f"{method} {path} ({status}): {message}".replace(self._token, "[token]").rstrip(
            "."
        )
        if not response.is_client_error or status == httpx.codes.REQUEST_TIMEOUT:
            raise errors.UnknownOutcomeError(f"Prolific failed at {detail}.")
        raise _ERROR_CLASSES.get(status, errors.RejectedError)(f"Prolific rejected {detail}.")

    @errors.call_with_retries
    def get(self, path: str, **query: object) -> Any:
        """Send a GET request, with retries, and return its JSON body."""
        return self.send("GET", path, params=query)

    def list_rows(
        self, path: str, query: Mapping[str, object] = frozendict(), *, by_offset: bool = False
    ) -> Iterator[dict[str, Any]]:
        """Yield the results of every page of `path`.

        Parameters
        ----------
        query
            Query parameters other than those for paging.
        by_offset
            Whether the route takes `limit` and `offset`, rather than `page` and `page_size`.

        Raises
        ------
        NormstudyError
            If the pages do not advance or do not end. A partial list is never returned as complete.
        """
        row_count, previous_rows = 0, None
        for page in range(1, MAX_PAGE_COUNT + 1):
            # The response's link is not followed, so that the token goes to no other host.
            if by_offset:
                body = self.get(path, **query, limit=PAGE_SIZE, offset=row_count)
            else:
                body = self.get(path, **query, page=page, page_size=PAGE_SIZE)
            rows = body["results"]
            if rows == previous_rows:
                break
            yield from rows
            row_count, previous_rows = row_count + len(rows), rows
            if not by_offset:
                has_next_page = ((body.get("_links") or {}).get("next") or {}).get("href")
            elif (total := (body.get("meta") or {}).get("count")) is not None:
                has_next_page = row_count < total
            else:
                has_next_page = len(rows) >= PAGE_SIZE
            if not has_next_page:
                return
        raise NormstudyError(f"Prolific's {path} did not end after {page:,} pages. Retry later.")

    def _wait_for_rate_limit(self) -> None:
        """Sleep for the remaining Retry-After delay. Raise RateLimitError if it is too long."""
        delay = self._retry_at - time.monotonic()
        if delay > min(MAX_RETRY_AFTER_SECONDS, get_remaining_seconds()):
            message = f"Prolific allows no requests in the next {ceil(delay):,} seconds."
            raise errors.RateLimitError(message)
        if delay > 0:
            time.sleep(delay)


def _parse_retry_after(header: str) -> float:
    """Return the delay in seconds, from a number or an HTTP date. 0 if it is neither."""
    if header.isascii() and header.isdigit():
        return min(float(header), _DAY_SECONDS)
    try:
        return min(parsedate_to_datetime(header).timestamp() - time.time(), _DAY_SECONDS)
    except ValueError:
        return 0


def _extract_message(error: object) -> str:
    """Return the message in any of Prolific's error formats."""
    if isinstance(error, list):
        return " ".join(map(_extract_message, error))
    if not isinstance(error, dict):
        return str(error or "")
    for key in ("error", "detail", "message", "title"):
        if error.get(key):
            return _extract_message(error[key])
    return " ".join(f"{field}: {_extract_message(problem)}" for field, problem in error.items())
