"""An in-process lab for tests."""

import re
from contextlib import ExitStack
from decimal import Decimal
from threading import Event
from urllib.parse import quote

import httpx

from normstudy.server.jobs.runner import JobRunner
from normstudy.server.lab import accounts
from normstudy.server.lab.lab import open_lab
from normstudy.server.lab.studies.definition import Definition
from normstudy.server.simulation.client import SurveyClient
from normstudy.server.sites import create_lab_site
from tests.support.loopback import serve_on_loopback
from tests.support.studies import RATINGS, STUDY

BASE_URL = "http://lab.test"
PASSWORD = "correct horse battery"


class MemberClient(httpx.Client):
    """A member's browser, which posts forms as static/forms.js does."""

    member_id = None

    def read_csrf_token(self):
        page = self.get("/admin/sign-in").text
        return re.search(r'name="csrf_token" value="([^"]+)"', page)[1]

    def submit(self, path, data=None, **options):
        """Post a form with its CSRF token, and return the response, whose body is JSON."""
        data = {"csrf_token": self.read_csrf_token(), **(data or {})}
        return self.post(path, data=data, headers={"X-Requested-With": "fetch"}, **options)


class LabSite(ExitStack):
    """Serves a lab in `directory` through WSGI, on the `database` URL or else on SQLite."""

    def __init__(self, directory, database=None):
        super().__init__()
        self.lab = self.enter_context(open_lab(directory, database))
        self.lab.write_url(BASE_URL)
        self.runner = JobRunner(self.lab.jobs, self.lab.find_context, self.lab.location)
        self.app = create_lab_site(self.lab)
        self.owner = self._sign_in(accounts.ensure_owner(self.lab.control).id)

    def start_server(self):
        """Also serve the lab on loopback, at `url`, which becomes its public address."""
        self.url = self.enter_context(serve_on_loopback(self.app))
        self.lab.write_url(self.url)

    def create_browser(self):
        transport = httpx.WSGITransport(app=self.app)
        return self.enter_context(MemberClient(transport=transport, base_url=BASE_URL))

    def add_member(self, email, budget=0):
        """Invite a member, who may spend if `budget` is not 0, and return their browser."""
        control = self.lab.control
        token = accounts.invite_member(
            control, email, can_spend=bool(budget), budget=Decimal(budget)
        )
        account = accounts.find_account(control, token, accounts.CredentialKind.PASSWORD_LINK)
        return self._sign_in(account.id)

    def create_study(self, browser, text=STUDY, title="test"):
        """Create a study for the member of `browser`, and return its `LabStudy`."""
        return self.lab.create_study(title, browser.member_id, lambda _: Definition(text))

    def complete_task(self, name, recruiter_id, ratings=RATINGS, **replies):
        """Finish a task of the study `name` as a participant, and return their client."""
        rater = SurveyClient(
            self.create_browser(), recruiter_id, f"/s/{name}/?id={quote(recruiter_id)}"
        )
        assert rater.start(), rater.page
        rater.save(ratings)
        rater.finish(**replies)
        return rater

    def run_jobs(self):
        """Run the queued jobs, each in its own process."""
        while job := self.lab.jobs.claim_job():
            self.runner.run_job(job, Event())

    def _sign_in(self, member_id):
        browser, kind = self.create_browser(), accounts.CredentialKind.SIGN_IN_LINK
        browser.get(f"/admin/enter/{accounts.create_credential(self.lab.control, member_id, kind)}")
        browser.member_id = member_id
        return browser
