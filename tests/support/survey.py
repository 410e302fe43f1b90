"""An in-process survey server for tests."""

import html
import re
from contextlib import ExitStack
from datetime import timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from sqlalchemy import select, update

from normstudy.io.writer import PRIVATE_MODE
from normstudy.server.admin.dashboard import get_dashboard_path
from normstudy.server.context.study_context import StudyContext, prepare_database
from normstudy.server.db.models import Answer, Assignment, get_utc_now
from normstudy.server.db.storage import build_sqlite_url, open_database, resolve_database_url
from normstudy.server.jobs.live_cleaning import clean_changed_pairs
from normstudy.server.simulation.client import SurveyClient
from normstudy.server.sites import create_study_site
from normstudy.study.schema import load_study
from tests.support.studies import edit_study


def read_hidden_fields(page):
    """Return the values of the hidden inputs in the HTML `page`, by name."""
    fields = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page)
    return {name: html.unescape(value) for name, value in fields}


@cache
def _build_migrated_sqlite_file():
    with TemporaryDirectory() as directory:
        path = Path(directory, "empty.sqlite3")
        with open_database(build_sqlite_url(path), create=True):
            pass
        return path.read_bytes()


class Survey(ExitStack):
    """Serves `study_path` through WSGI, on the `database` URL or, if it is None, on SQLite."""

    def __init__(self, study_path, database):
        super().__init__()
        self.study_path = study_path
        self.database_url = database
        url = resolve_database_url(study_path, database)
        if not database and not (path := Path(url.database)).exists():
            path.touch(PRIVATE_MODE)
            path.write_bytes(_build_migrated_sqlite_file())  # faster than migrating each one
        self.database = self.enter_context(open_database(url, create=True))
        self.restart()

    def restart(self, *replacements, append=""):
        """Apply any edits to the study file, and recreate the application."""
        edit_study(self.study_path, *replacements, append=append)
        study = load_study(self.study_path)
        prepare_database(study, self.database)
        self.context = StudyContext(self.study_path, study, self.database)
        self.app = create_study_site(self.context)

    def create_browser(self):
        """Create an HTTP client with its own cookies."""
        transport = httpx.WSGITransport(app=self.app)
        return self.enter_context(httpx.Client(transport=transport, base_url="http://survey.test"))

    def create_client(self, recruiter_id):
        """Create a participant's client, which has made no request yet."""
        return SurveyClient(self.create_browser(), recruiter_id)

    def start(self, recruiter_id):
        """Enter and consent as `recruiter_id`, and return the client at the rating page."""
        rater = self.create_client(recruiter_id)
        assert rater.start(), rater.page
        return rater

    def complete(self, recruiter_id, ratings):
        """Finish a task with `ratings` and correct attention checks, and return the client."""
        rater = self.start(recruiter_id)
        rater.save(
            rater.to_displayed_ratings({item: ratings[item] for item in rater.items})
            | rater.task["checks"]
        )
        rater.finish()
        return rater

    def run_live_cleaning(self):
        return list(clean_changed_pairs(self.context.study, self.database))

    def open_dashboard(self):
        """Create an HTTP client that is authenticated to the dashboard."""
        browser = self.create_browser()
        browser.get(get_dashboard_path(self.database))
        return browser

    def query(self, *columns):
        with self.database.read() as connection:
            return [tuple(row) for row in connection.execute(select(*columns))]

    def read_answers(self):
        return sorted(self.query(Answer.item, Answer.rating))

    def set_assignments_overdue(self):
        started_at = get_utc_now() - timedelta(minutes=61)
        with self.database.write() as connection:
            connection.execute(update(Assignment).values(started_at=started_at))
