"""Move a study to another address, so that only one database recruits and pays.

A provider fixes a posting's URL once it is published. So the old database records the new address,
redirects participants to it, and no longer acts on the provider. A copy of that database runs the
study only where `recruit.url` is the recorded address. A study without [recruit] has no such key,
so its copy has the address as `DESTINATION`, which only a lab reads.
"""

import json
from collections.abc import Callable
from threading import Lock
from urllib.parse import quote

from cachetools import TTLCache, cached
from flask import redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Conflict

from normstudy.errors import NormstudyError
from normstudy.server.context.launch_record import read_launch
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db import settings
from normstudy.server.db.engine import Database
from normstudy.study.recruit import validate_url

DESTINATION = "destination"  # the name of a setting
CACHE_SECONDS = 1  # so that saving an answer needs no further query
SETTLING_SECONDS = 5  # after a move, for the requests that were admitted before it to commit
MAX_URL_LENGTH = 2000


def parse_address(text: str) -> str:
    """Return a survey's base URL without a final slash, or raise NormstudyError."""
    url = text.strip().rstrip("/")
    try:
        if url.isprintable() and len(url) <= MAX_URL_LENGTH and not set(url) & set("?#"):
            return validate_url(url)
    except ValueError:
        pass
    raise NormstudyError(
        f"The study's address must be a URL such as https://example.org/s/name, got {url[:100]!r}."
    )


def read_new_address(context: StudyContext) -> str | None:
    """Return the address at which the study runs, or None if it runs here."""
    with context.database.read() as connection:
        url = settings.read_setting(connection, settings.MOVED_TO)
    return None if context.study.recruit and context.study.recruit.url == url else url


def validate_not_moved(context: StudyContext) -> None:
    """Raise NormstudyError if the study runs at another address."""
    if url := read_new_address(context):
        raise NormstudyError(f"This is a copy of a study that recruits and pays only at {url}.")


def write_address(database: Database, url: str, *, is_own: bool = False) -> None:
    """Record that the study runs at `url`, which `is_own` says is served from `database`."""
    with database.begin_exclusive() as connection:
        settings.write_setting(connection, settings.MOVED_TO, None if is_own else url)
        settings.write_setting(connection, DESTINATION, None)
        if launch := read_launch(connection):
            launch.frozen_keys["url"] = json.dumps(url)
            text = launch.model_dump_json(by_alias=True)
            settings.write_setting(connection, settings.LAUNCH, text)


def create_redirector(context: StudyContext) -> Callable[[], ResponseReturnValue | None]:
    """Return the survey's `before_request` function, which redirects if the study has moved."""
    get_address = cached(TTLCache(1, CACHE_SECONDS), lock=Lock())(lambda: read_new_address(context))

    def redirect_if_moved() -> ResponseReturnValue | None:
        is_local = context.simulated or request.endpoint in ("health", "static")
        if is_local or not (url := get_address()):
            return None
        if request.method == "POST":  # browsers would block its redirect; the page asks to reload
            raise Conflict("The study has moved. Reload the page.")
        query = request.query_string.decode(errors="replace")
        return redirect(f"{url}{quote(request.path)}{'?' * bool(query)}{query}", 307)

    return redirect_if_moved
