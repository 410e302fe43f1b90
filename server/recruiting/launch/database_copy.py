"""Detect that a command or server uses a copy of the database that participants write to.

A copy has the original's keys and launch record, but not its later answers and payments. To
distinguish them, the caller writes a probe row and asks the public server whether it exists.
"""

import secrets

import httpx

from normstudy.errors import NormstudyError
from normstudy.server.context.study_context import StudyContext
from normstudy.server.context.tokens import compute_digest
from normstudy.server.db import settings

TIMEOUT_SECONDS = 5
_HEADER = "Normstudy-Missing-Probe"


def validate_not_a_copy(context: StudyContext, url: str) -> None:
    """Raise NormstudyError if `url` serves this study from another database than `context`'s.

    The check passes if `url` is unreachable or serves another study, so that the participants of
    a finished study can still be paid.
    """
    challenge, identity_url = secrets.token_hex(), f"{url}/identity"
    _write_probe(context, challenge, "")
    try:
        response = httpx.get(
            identity_url,
            params={"challenge": challenge},
            timeout=TIMEOUT_SECONDS,
            follow_redirects=True,
        )
    except httpx.HTTPError:
        return
    finally:
        _write_probe(context, challenge, None)
    if response.headers.get(_HEADER) == context.tokens.compute_mac(_HEADER, challenge):
        raise NormstudyError(
            f"{context.database} is a copy: {url} serves this study from another database. "
            "Run the command with that database, or serve this one there."
        )


def get_probe_headers(context: StudyContext, challenge: str) -> dict[str, str]:
    """Return a header, signed with the study's key, if the row for `challenge` is absent."""
    with context.database.read() as connection:
        is_visible = settings.read_setting(connection, _get_probe_name(challenge)) is not None
    return {} if is_visible else {_HEADER: context.tokens.compute_mac(_HEADER, challenge)}


def _write_probe(context: StudyContext, challenge: str, value: str | None) -> None:
    with context.database.write() as connection:
        settings.write_setting(connection, _get_probe_name(challenge), value)


def _get_probe_name(challenge: str) -> str:
    return f"probe {compute_digest(challenge)}"
