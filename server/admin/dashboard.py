"""The secret link that opens the pages of a study which is served alone."""

import secrets

from flask import Response, g, make_response, redirect, request
from werkzeug.exceptions import Forbidden

from normstudy.server.admin.access import DASHBOARD_PATH, DASHBOARD_SCOPE, StudyAccess
from normstudy.server.context.study_context import StudyContext, read_secret
from normstudy.server.context.tokens import compute_digest
from normstudy.server.db import settings
from normstudy.server.db.engine import Database
from normstudy.server.lab.jobs import JobQueue


def get_dashboard_path(database: Database, *, new_key: bool = False) -> str:
    """Return the dashboard's URL path, including its key.

    Parameters
    ----------
    database
        The database of a study that has been served.
    new_key
        Whether to rotate the key first, which revokes all earlier links and cookies.

    Returns
    -------
    str
    """
    with database.begin_exclusive() as connection:
        key = read_secret(connection, settings.DASHBOARD_KEY)
        if new_key:
            key = secrets.token_urlsafe()
            settings.write_setting(connection, settings.DASHBOARD_KEY, key)
    return f"{DASHBOARD_PATH}?key={key}"


def require_key(context: StudyContext) -> Response | None:
    """Grant the request access to `context` if it has the key, in its query or its cookie."""
    with context.database.read() as connection:
        key = read_secret(connection, settings.DASHBOARD_KEY)
    # The name is unique to the study, since cookies are shared between the ports of a host.
    cookie = f"normstudy_dashboard_{compute_digest(key)[:6]}"
    request_key = request.args.get("key") or request.cookies.get(cookie, "")
    if not secrets.compare_digest(request_key.encode(), key.encode()):
        raise Forbidden("Missing or invalid key. `normstudy dashboard STUDY` prints the link.")
    if "key" not in request.args:
        recruit = context.study.recruit
        survey_url = (recruit and recruit.url) or request.host_url.rstrip("/")
        g.access = StudyAccess(context, survey_url, JobQueue(context.database), DASHBOARD_SCOPE)
        return None
    # The redirect removes the key from the address bar, where screen sharing would expose it.
    response = make_response(redirect(DASHBOARD_PATH, 303))
    response.set_cookie(
        cookie, key, path=DASHBOARD_PATH, httponly=True, samesite="Lax", secure=request.is_secure
    )
    return response
