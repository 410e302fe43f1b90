"""Route each request of a server to a survey's application or to the researcher's."""

from collections.abc import Iterable
from contextlib import nullcontext
from functools import cache, partial
from threading import BoundedSemaphore, Lock
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from cachetools import TTLCache, cached
from flask import Flask, redirect
from werkzeug.exceptions import NotFound, ServiceUnavailable

from normstudy.server.admin.access import ADMIN_PATH, DASHBOARD_PATH
from normstudy.server.app import check_health, create_app
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.migrator import LAB_MIGRATIONS
from normstudy.server.jobs.scheduler import log_failures
from normstudy.server.lab.lab import Lab
from normstudy.server.lab.studies.lab_study import SURVEY_PREFIX, LabStudy
lazy from normstudy.server.admin.app import create_dashboard_app, create_lab_app

MAX_VERSION_AGE_SECONDS = 1  # how long a replica may serve the version before an edit
# A launch checks that its version is being served. A save needs only the stored task.
_MAX_AGE_BY_PAGE = {"identity": 0, "answers": 60}
MAX_CACHED_NAMES = 1000
MAX_CONCURRENT_SAVES = 2


def create_study_site(context: StudyContext) -> WSGIApplication:
    """Return the application of `serve`: the survey, with its dashboard at `DASHBOARD_PATH`."""
    survey_app = create_app(context)
    get_dashboard_app = cache(lambda: create_dashboard_app(context))

    def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        app = get_dashboard_app() if _mount(environ, DASHBOARD_PATH) else survey_app
        return app(environ, start_response)

    return dispatch


def create_lab_site(lab: Lab) -> WSGIApplication:
    """Return the application of `lab`: its pages, each study's survey, and the health check."""
    admin_app, root_app = create_lab_app(lab), Flask(__name__, static_folder=None)
    root_app.add_url_rule("/", "home", lambda: redirect(f"{ADMIN_PATH}/"))
    root_app.add_url_rule("/healthz", "health", partial(check_health, lab.control, LAB_MIGRATIONS))
    names = TTLCache[str, LabStudy | None](MAX_CACHED_NAMES, MAX_VERSION_AGE_SECONDS)
    find_study = cached(names, key=str, lock=Lock())(lab.find_study)
    # A worker has many threads for those that wait on a provider. Saves in all of them would
    # overflow the pool, and reconnect each time. A SQLite study's lock must not stall the others.
    save_limit = nullcontext() if lab.control.is_sqlite else BoundedSemaphore(MAX_CONCURRENT_SAVES)

    def find_survey_app(environ: WSGIEnvironment) -> WSGIApplication:
        name = environ["PATH_INFO"].removeprefix(SURVEY_PREFIX).partition("/")[0]
        _mount(environ, SURVEY_PREFIX + name)
        with log_failures("Opening a study"):
            if not (study := find_study(name) or lab.find_study(name)):
                return NotFound("There is no study at this address. Check the link.")
            page = environ["PATH_INFO"].rpartition("/")[2]
            return study.get_version(_MAX_AGE_BY_PAGE.get(page, MAX_VERSION_AGE_SECONDS)).app
        return ServiceUnavailable("The study is unavailable. Try again in a minute.")

    def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"].startswith(SURVEY_PREFIX):
            with save_limit if environ["PATH_INFO"].endswith("/answers") else nullcontext():
                return find_survey_app(environ)(environ, start_response)
        return (admin_app if _mount(environ, ADMIN_PATH) else root_app)(environ, start_response)

    return dispatch


def _mount(environ: WSGIEnvironment, prefix: str) -> bool:
    """If the request's path is `prefix` or below it, move `prefix` to SCRIPT_NAME."""
    path: str = environ["PATH_INFO"]
    if not (path == prefix or path.startswith(f"{prefix}/")):
        return False
    script_name = environ.get("SCRIPT_NAME", "") + prefix
    environ.update(SCRIPT_NAME=script_name, PATH_INFO=path.removeprefix(prefix) or "/")
    return True
