"""Identify a browser by its cookie, and derive ids for participants who enter without one.

URLs get shared, so a URL alone never authenticates an anonymous participant.
"""

import re
import secrets

from flask import Response, after_this_request, request

from normstudy.server.context.study_context import StudyContext
from normstudy.server.context.tokens import AssignmentToken, compute_digest
from normstudy.server.recruiting.providers.interface import EntryParameters
from normstudy.server.recruiting.providers.registry import get_provider
from normstudy.server.survey.pages import get_url_root

COOKIE_NAME = "normstudy_browser"
MAX_AGE_SECONDS = 180 * 24 * 3600

_ANONYMOUS_ID = re.compile(r"anonymous-[0-9a-f]{1,16}", re.IGNORECASE)


def get_browser_id() -> str | None:
    """Return the browser id in the request's cookie, or None if it has none."""
    return request.cookies.get(_get_cookie_name())


def ensure_browser_cookie() -> str:
    """Set or renew the cookie on the current response, and return its random browser id."""
    browser_id = get_browser_id() or secrets.token_urlsafe(16)

    @after_this_request
    def set_cookie(response: Response) -> Response:
        name, path = _get_cookie_name(), get_url_root() or "/"
        response.set_cookie(
            name, browser_id, MAX_AGE_SECONDS, path=path, httponly=True, samesite="Lax"
        )
        return response

    return browser_id


def parse_entry(context: StudyContext, browser_id: str) -> EntryParameters | None:
    """Identify the participant from the current request's query string.

    Parameters
    ----------
    context
        The study being served.
    browser_id
        The cookie's value. In a study without [recruit], the id is derived from it if the query has
        no id, a placeholder, or an anonymous id, which could belong to another browser.

    Returns
    -------
    EntryParameters or None
        None for a preview.
    """
    entry = get_provider(context).parse_entry(request.args)
    has_id = "id" in request.args and entry and not _ANONYMOUS_ID.fullmatch(entry.recruiter_id)
    if context.study.recruit or has_id:
        return entry
    return EntryParameters(_derive_anonymous_id(context, browser_id))


def is_own_anonymous_token(context: StudyContext, token: AssignmentToken) -> bool:
    """Check whether `token` belongs to the anonymous participant of the request's cookie."""
    if not (browser_id := get_browser_id()):
        return False
    anonymous_id = _derive_anonymous_id(context, browser_id)
    return token.visitor_id == context.tokens.compute_visitor_id(browser_id, anonymous_id)


def _get_cookie_name() -> str:
    """A mounted study also receives the cookie of a study at the root, so their names differ."""
    return f"{COOKIE_NAME}_{compute_digest(root)[:8]}" if (root := get_url_root()) else COOKIE_NAME


def _derive_anonymous_id(context: StudyContext, browser_id: str) -> str:
    return f"anonymous-{context.tokens.compute_visitor_id(browser_id, ''):x}"
