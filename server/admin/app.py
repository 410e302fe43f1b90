"""The researcher's Flask applications: a lab's, and the dashboard, which has its study pages."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from flask import Blueprint, Flask, Response, current_app, render_template, request
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from jinja2 import StrictUndefined
from sqlalchemy.exc import SQLAlchemyError
from werkzeug import exceptions
from werkzeug.middleware.proxy_fix import ProxyFix

from normstudy import templates
from normstudy.errors import NormstudyError
from normstudy.formatting import format_coefficient, format_count
from normstudy.server.admin import forms
from normstudy.server.admin.access import ADMIN_PATH, DASHBOARD_PATH
from normstudy.server.admin.dashboard import require_key
from normstudy.server.admin.editor import new_study
from normstudy.server.admin.editor import routes as editor
from normstudy.server.admin.lab import members, sign_in, studies
from normstudy.server.admin.study import (
    overview,
    participants,
    prediction,
    preview,
    recruiting,
    results,
    settings,
)
from normstudy.server.admin.transfer import backup, bring_in, imports
from normstudy.server.admin.wording import reword_message
from normstudy.server.app import log_failure, send_static_file
from normstudy.server.context.study_context import StudyContext
from normstudy.server.context.tokens import compute_digest
from normstudy.server.db.settings import SIGNING_KEY
from normstudy.server.lab.lab import Lab
from normstudy.server.static_files import STATIC_VERSION
from normstudy.study.loader import MAX_BYTES as MAX_STUDY_FILE_BYTES

MAX_FORM_PARTS = 20_000
_STUDY_PAGES = [overview.pages, participants.pages, preview.pages, results.pages]
_LAB_STUDY_PAGES = [
    editor.pages,
    recruiting.launch_pages,
    recruiting.payment_pages,
    prediction.pages,
    settings.pages,
    backup.pages,
]  # the dashboard lacks these
_LAB_PAGES = [
    sign_in.pages,
    members.pages,
    studies.pages,
    new_study.pages,
    bring_in.pages,
    imports.pages,
]
_STUDY_TABS = [
    ("Overview", "study.overview.show_overview"),
    ("Edit", "study.editor.show_editor"),
    ("Preview", "study.preview.show_pages"),
    ("Participants", "study.participants.show_list"),
    ("Payments", "study.payments.show_payments"),
    ("Results", "study.results.show_results"),
    ("Model", "study.prediction.show_quote"),
    ("Settings", "study.settings.show_settings"),
]
_DEFAULT_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'self'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
}


class _SessionInterface(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure  # a lab on a laptop has no HTTPS


def create_lab_app(lab: Lab) -> Flask:
    """Create the application at `ADMIN_PATH`. A view needs a sign-in unless it is marked public."""
    app = _create_app(str(lab.read_setting(SIGNING_KEY)), ADMIN_PATH, sign_in.require_sign_in)
    app.extensions["lab"] = lab
    sign_in.create_login_manager().init_app(app)
    study = _create_study_blueprint([*_STUDY_PAGES, *_LAB_STUDY_PAGES])
    studies.require_membership(study)
    app.register_blueprint(study, url_prefix="/studies/<study_name>")
    for blueprint in _LAB_PAGES:
        app.register_blueprint(blueprint)
    return app


def create_dashboard_app(context: StudyContext) -> Flask:
    """Create the application at `DASHBOARD_PATH`, all of whose views need the dashboard key."""
    secret_key = context.tokens.compute_mac("dashboard session", "")
    app = _create_app(secret_key, DASHBOARD_PATH, partial(require_key, context))
    app.register_blueprint(_create_study_blueprint(_STUDY_PAGES))
    return app


def _create_app(
    secret_key: str, path: str, authenticate: Callable[[], ResponseReturnValue | None]
) -> Flask:
    app = Flask(__name__, template_folder=Path(templates.__file__).parent)
    app.config.update(
        SECRET_KEY=secret_key,
        # Cookies are shared between the ports of a host.
        SESSION_COOKIE_NAME=f"normstudy_session_{compute_digest(secret_key)[:6]}",
        SESSION_COOKIE_PATH=path,
        SESSION_COOKIE_SAMESITE="Lax",
        MAX_CONTENT_LENGTH=forms.MAX_FORM_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_STUDY_FILE_BYTES,
        MAX_FORM_PARTS=MAX_FORM_PARTS,
        WTF_CSRF_TIME_LIMIT=None,  # a form stays valid for as long as its sign-in
    )
    app.session_interface = _SessionInterface()
    app.wsgi_app = ProxyFix(app.wsgi_app, x_for=0)  # type: ignore[method-assign]
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(
        static_version=STATIC_VERSION,
        format_count=format_count,
        is_lab=path == ADMIN_PATH,
        is_background_request=forms.is_background_request,
    )

    @app.context_processor
    def list_study_tabs() -> dict[str, object]:
        return {"study_tabs": [tab for tab in _STUDY_TABS if tab[1] in app.view_functions]}

    app.jinja_env.filters.update(
        coefficient=format_coefficient,
        number="{:,}".format,
        money="{:,.2f}".format,
        reword=reword_message if path == ADMIN_PATH else str,
    )
    app.add_url_rule("/static-<version>/<path:name>", "survey_static", send_static_file)

    @app.before_request
    def admit_request() -> ResponseReturnValue | None:
        if request.endpoint in ("static", "survey_static"):
            return None
        if (view := app.view_functions.get(str(request.endpoint))) in forms.MAX_BYTES_BY_VIEW:
            request.max_content_length = forms.MAX_BYTES_BY_VIEW[view]
        return authenticate()

    forms.csrf.init_app(app)  # after `admit_request`, since it reads the body
    app.after_request(_add_default_headers)
    app.register_error_handler(Exception, _handle_error)
    return app


def _create_study_blueprint(children: list[Blueprint]) -> Blueprint:
    study = Blueprint("study", __name__)
    for child in children:
        study.register_blueprint(child)
    return study


def _add_default_headers(response: Response) -> Response:
    for name, value in _DEFAULT_HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _handle_error(error: Exception) -> ResponseReturnValue:
    match error:
        case CSRFError():
            status, message = 400, "This page is out of date. Copy what you typed, and reload it."
        case exceptions.RequestEntityTooLarge():
            megabytes = (request.max_content_length or 0) // 10**6
            status = 413
            message = f"A request can have {megabytes:,} MB and {MAX_FORM_PARTS:,} files or fields."
        case exceptions.HTTPException():
            status, message = error.code or 500, str(error.description)
        case NormstudyError():
            status, message = 422, current_app.jinja_env.filters["reword"](str(error))
        case SQLAlchemyError():
            log_failure(error)
            status, message = 503, "The database is unavailable. Try again in a minute."
        case _:  # Flask's own record would include the path, which can contain a token
            current_app.logger.error("%s failed", request.endpoint, exc_info=error)
            status, message = 500, "The request failed. The server's log has the cause."
    if forms.is_background_request():
        return {"error": message}, status
    return render_template("admin/message.html", message=message, status=status), status
