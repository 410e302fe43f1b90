"""The survey's Flask application: blueprints, security headers and error pages."""

import secrets
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, current_app, request
from flask.typing import ResponseReturnValue
from itsdangerous import BadSignature
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import Forbidden, HTTPException, InternalServerError, NotFound

from normstudy.errors import NormstudyError
from normstudy.server.context.study_context import StudyContext, get_study_context
from normstudy.server.db import settings
from normstudy.server.db.engine import Database
from normstudy.server.db.migrator import STUDY_MIGRATIONS, Migrations, is_schema_current
from normstudy.server.recruiting.launch.database_copy import get_probe_headers
from normstudy.server.recruiting.launch.readiness import compute_identity
from normstudy.server.recruiting.launch.relocation import create_redirector
from normstudy.server.recruiting.providers.registry import get_provider
from normstudy.server.static_files import MEDIA_TYPES, STATIC_FILES, STATIC_VERSION
from normstudy.server.survey import pages
from normstudy.server.survey.routes import survey

MAX_REQUEST_BYTES = 1_000_000
STATIC_MAX_AGE_SECONDS = 30 * 24 * 3600

# Recruitment providers embed the survey in a frame, so frame-ancestors is unrestricted.
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "media-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'self' {}"
)
# A task's URL contains its access token, so it must not be sent to other origins.
_SECURITY_HEADERS = [("Referrer-Policy", "same-origin"), ("X-Content-Type-Options", "nosniff")]
_NO_STORE = ("Cache-Control", "no-store")
_API_ENDPOINTS = ("survey.answers", "survey.save_replies", "survey.finish")


class _BufferedResponse(Response):
    """A response with a list body, which Granian sends in one step instead of streaming it."""

    def get_app_iter(self, environ: WSGIEnvironment) -> Iterable[bytes]:
        body = super().get_app_iter(environ)
        return list(body) if self.is_sequence else body


class _SurveyApp(Flask):
    response_class = _BufferedResponse

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        return func  # no view is async, and Flask would inspect each one at every request


def create_app(context: StudyContext) -> Flask:
    """Create the application that serves the survey of `context`."""
    app = _SurveyApp(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.extensions["study_context"] = context
    app.register_blueprint(survey)
    app.add_url_rule("/static-<version>/<path:name>", "static", send_static_file)
    app.add_url_rule("/healthz", "health", partial(check_health, context.database))
    app.add_url_rule("/identity", view_func=_get_identity)
    app.before_request(_reject_cross_site_posts)
    app.before_request(create_redirector(context))
    policy = _CONTENT_SECURITY_POLICY.format(get_provider(context).form_target or "").strip()
    headers = [*_SECURITY_HEADERS, ("Content-Security-Policy", policy)]
    app.wsgi_app = partial(_add_headers, app.wsgi_app, headers)  # type: ignore[method-assign]
    app.register_error_handler(HTTPException, _handle_http_error)
    app.register_error_handler(BadSignature, lambda _: _handle_http_error(NotFound()))
    app.register_error_handler(SQLAlchemyError, _handle_backend_error)
    app.register_error_handler(NormstudyError, _handle_backend_error)
    app.register_error_handler(Exception, _handle_unexpected_error)
    return app


def check_health(
    database: Database, migrations: Migrations = STUDY_MIGRATIONS
) -> ResponseReturnValue:
    """Return 200 only if the schema is current and this replica can commit a write."""
    try:
        if not is_schema_current(database, migrations):
            return "A newer normstudy has upgraded the database. Upgrade this one too.", 503
        name = f"health check {secrets.token_hex(8)}"
        with database.write() as connection:
            settings.write_setting(connection, name, "")
            settings.write_setting(connection, name, None)
    except (SQLAlchemyError, NormstudyError) as error:
        log_failure(error)
        return "The database cannot store answers. See the server's log.", 503
    return "ok"


def send_static_file(version: str, name: str) -> Response:
    """Send a static file, uncached if the page came from a replica with another `version`."""
    if name not in STATIC_FILES:
        raise NotFound
    policy = (
        f"public, max-age={STATIC_MAX_AGE_SECONDS}" if version == STATIC_VERSION else "no-store"
    )
    media_type = MEDIA_TYPES[PurePosixPath(name).suffix]
    return _BufferedResponse(
        STATIC_FILES[name], mimetype=media_type, headers={"Cache-Control": policy}
    )


def _get_identity() -> ResponseReturnValue:
    context, challenge = get_study_context(), request.args["challenge"]
    return compute_identity(context, challenge), get_probe_headers(context, challenge)


def _reject_cross_site_posts() -> None:
    # Every POST also needs a signed token, which covers browsers that omit this header.
    environ = request.environ
    fetch_site = environ.get("HTTP_SEC_FETCH_SITE", "same-origin")
    if fetch_site not in ("same-origin", "none") and request.method == "POST":
        raise Forbidden


def _add_headers(
    application: WSGIApplication,
    constant_headers: list[tuple[str, str]],
    environ: WSGIEnvironment,
    start_response: StartResponse,
) -> Iterable[bytes]:
    """Append `constant_headers`, and forbid caching unless the view has set a policy.

    As WSGI middleware, this avoids Werkzeug's validation cost.
    """

    def start_with_headers(status: str, headers: list[tuple[str, str]], *exc_info: Any) -> Any:
        cache_headers = [] if "Cache-Control" in dict(headers) else [_NO_STORE]
        return start_response(status, headers + constant_headers + cache_headers, *exc_info)

    return application(environ, start_with_headers)


def _handle_http_error(error: HTTPException) -> ResponseReturnValue:
    study, status = get_study_context().study, error.code or 500
    if request.endpoint in _API_ENDPOINTS:  # not shown to participants, so it can be specific
        return Response(error.description, status, mimetype="text/plain")
    text = study.wording.unavailable if status >= 500 else study.wording.bad_link
    return pages.render_error(study, text), status


def _handle_backend_error(error: Exception) -> ResponseReturnValue:
    """Return 503 after a failure of the database or the recruitment provider."""
    log_failure(error)
    study = get_study_context().study
    return pages.render_error(study, study.wording.unavailable), 503


def log_failure(error: Exception) -> None:
    """Log the first line of `error`. Later lines can quote a row, and so a participant id."""
    current_app.logger.error("A request failed: %s", str(error).partition("\n")[0])


def _handle_unexpected_error(error: Exception) -> ResponseReturnValue:
    # Flask's own record would include the path, which contains an access token.
    current_app.logger.error("%s failed", request.endpoint, exc_info=error)
    return _handle_http_error(InternalServerError())
