"""Time each route and job of a lab in this process, by running one study from start to deletion."""

import json
import os
import re
from collections import defaultdict
from contextlib import suppress
from statistics import median_high
from threading import Event

from sqlalchemy import select
from werkzeug.exceptions import HTTPException

from benchmarks.measure import measure_call
from benchmarks.timing.inputs import iter_simulated_raters, submit_ratings
from benchmarks.timing.routes import format_route, list_app_routes
from normstudy.server.admin.access import ADMIN_PATH
from normstudy.server.admin.app import create_lab_app
from normstudy.server.context.screenings import record_screening
from normstudy.server.context.tokens import compute_digest
from normstudy.server.db.models import Rater
from normstudy.server.jobs.kinds import JOB_KINDS
from normstudy.server.jobs.live_cleaning import clean_changed_pairs
from normstudy.server.lab import accounts
from normstudy.server.simulation.client import SurveyClient
from normstudy.server.static_files import STATIC_VERSION
from tests.fakes.chat_server import FakeChatServer
from tests.fakes.prolific import FakeProlific
from tests.support.lab import RECRUIT_TEMPLATE
from tests.support.lab_site import PASSWORD, LabSite
from tests.support.survey import read_hidden_fields

READ_COUNT = 3
STUDY = f"{ADMIN_PATH}/studies/simulated"
QUESTION = '[questions.age]\ntext = "Age?"\nminimum = 0\nmaximum = 120\nrequired = true\n'


class _TimedSite(LabSite):
    """Records the `Usage` of each researcher's request and of each job, by row name."""

    def __init__(self, directory):
        super().__init__(directory)
        self.usages, self._untimed_app = defaultdict(list), self.app
        self._routes = create_lab_app(self.lab).url_map.bind("")
        self.app = self._time_request
        self.owner = self._sign_in(self.owner.member_id)

    def read(self, path, **parameters):
        """Request the page at `path` `READ_COUNT` times, and return its text."""
        responses = [self.owner.get(path, params=parameters) for _ in range(READ_COUNT)]
        assert not responses[-1].is_error, f"{path}: {responses[-1].text}"
        return responses[-1].text

    def submit(self, path, fields=None, **options):
        """Post a form, run the jobs that it queues, and return the response."""
        response = self.owner.submit(path, fields, **options)
        assert not response.is_error, f"{path}: {response.text}"
        while job := self.lab.jobs.claim_job():
            self.usages[f"job {job.kind}"].append(
                measure_call(self.runner.run_job, job, Event())[0]
            )
        failures = [job.message for job in self.lab.jobs.list_jobs() if job.state == "failed"]
        assert not failures, f"{path}: {failures}"
        return response

    def confirm(self, path, **parameters):
        """Read the form at `path`, and post it."""
        self.submit(path, read_hidden_fields(self.read(path, **parameters)))

    def _time_request(self, environ, start_response):
        path, method = environ["PATH_INFO"].removeprefix(ADMIN_PATH), environ["REQUEST_METHOD"]
        usage, body = measure_call(lambda: list(self._untimed_app(environ, start_response)))
        with suppress(HTTPException):  # a participant's request
            rule, _ = self._routes.match(path, method, return_rule=True)
            self.usages[format_route(method, rule)].append(usage)
        return body


def list_lab_routes(directory):
    """Return the row name of every researcher's route and every kind of job."""
    with LabSite(directory / "empty-lab") as site:
        routes = list_app_routes(create_lab_app(site.lab))
    return [*routes, *(f"job {kind}" for kind in JOB_KINDS)]


def time_lab_routes(directory, *, is_smallest):
    """Return each route and job with its median `Usage`, on the inputs in `directory`."""
    with (
        _TimedSite(directory / "timed-lab") as site,
        FakeProlific() as prolific,
        FakeChatServer(lambda _prompt: {("50",): 1}) as model_server,
    ):
        os.environ.update(model_server.environment)
        os.environ.update(PROLIFIC_API_URL=prolific.url, PROLIFIC_TOKEN="test-token")
        site.start_server()
        _create_and_edit_study(site, directory)
        _preview_pages(site, directory)
        _recruit_participants(site, prolific)
        _manage_participants(site)
        _read_results(site)
        _import_ratings(site, directory)
        _transfer_and_delete_study(site)
        _manage_accounts(site)
    return [(name, median_high(usages)) for name, usages in sorted(site.usages.items())]


def _create_and_edit_study(site, directory):
    recruit = RECRUIT_TEMPLATE.format("prolific", site.url).replace("100.00", "3000.00")
    text = (directory / "pairs.toml").read_text() + recruit
    site.read(f"{ADMIN_PATH}/new")
    site.submit(f"{ADMIN_PATH}/new/example")
    site.submit(f"{ADMIN_PATH}/new/upload", files={"files": ("study.toml", text)})
    site.submit(f"{ADMIN_PATH}/new/copy", {"study": "simulated"})
    fields = read_hidden_fields(site.read(f"{STUDY}/edit"))
    for action in ("/check", "/update", ""):
        site.submit(f"{STUDY}/edit{action}", fields | {"changes": json.dumps({"title": "Edited"})})
    site.read(f"{STUDY}/edit/files/study.toml")


def _preview_pages(site, directory):
    text = (directory / "open.toml").read_text().replace("images/", "") + QUESTION
    files = [("files", ("study.toml", text.replace("Simulated", "Images")))]
    files.append(("files", ("0.png", (directory / "images/0.png").read_bytes())))
    site.submit(f"{ADMIN_PATH}/new/upload", files=files)
    study = f"{ADMIN_PATH}/studies/images"
    pages = ("", "/page/consent", "/declined", "/task/example", "/task/example/withdraw")
    files = (f"/media/{compute_digest('0.png')}", f"/static-{STATIC_VERSION}/survey.css")
    for path in ("/pages", "/questions", *(f"/preview{page}" for page in (*pages, *files))):
        site.read(study + path)
    for path in ("consent", "task/example/next", "page/withdraw"):
        site.submit(f"{study}/preview/{path}")
    site.submit(f"{study}/questions")
    for path in (f"/static-{STATIC_VERSION}/base.css", "/static/admin.css"):
        site.read(ADMIN_PATH + path)


def _recruit_participants(site, prolific):
    site.confirm(f"{STUDY}/launch")
    context = _get_context(site)
    for rater in iter_simulated_raters(context.study):
        submission = prolific.create_submission()
        client = SurveyClient(site.create_browser(), submission.participant, submission.entry_url)
        submit_ratings(client, rater, context.study)
        prolific.complete(submission, re.search(r"complete\?cc=(\w+)", client.page)[1])
    usage, _ = measure_call(list, clean_changed_pairs(context.study, context.database))
    site.usages["live cleaning of every pair"].append(usage)
    site.confirm(f"{STUDY}/payments")
    for path in (f"{ADMIN_PATH}/", f"{STUDY}/", f"{STUDY}/payments.csv"):
        site.read(path)
    for action in ("pause", "resume"):
        site.submit(f"{STUDY}/{action}")


def _manage_participants(site):
    context = _get_context(site)
    with context.database.read() as connection:
        participant = f"participants/{connection.scalar(select(Rater.pseudonym))}"
    for path in ("participants", "participants.csv", participant):
        site.read(f"{STUDY}/{path}")
    for action in ("exclude", "undo", "erase"):
        site.submit(f"{STUDY}/{participant}/{action}", {"reason": "test"})
    record_screening(context, "screened")
    site.submit(f"{STUDY}/screenings/erase", {"id": "screened"})


def _read_results(site):
    for action in ("pilot", "preregistration", "results"):
        site.submit(f"{STUDY}/{action}")
    site.read(_find_link(site.read(f"{STUDY}/results"), "norms.csv"))
    site.confirm(f"{STUDY}/model", model="test")


def _import_ratings(site, directory):
    ratings = (directory / "pairs.csv").read_text()
    ratings += ratings.splitlines()[-1]  # a repeated rating raises a question
    site.read(f"{ADMIN_PATH}/imports")
    files = {"ratings": ("pairs.csv", ratings)}
    page = site.submit(f"{ADMIN_PATH}/imports", files=files).json()["location"]
    for action in ("options", "undo", "answer", "results"):
        site.submit(f"{page}/{action}", read_hidden_fields(site.read(page)) | {"choice": "0"})
    site.read(_find_link(site.read(page), "norms.csv"))
    site.submit(f"{page}/delete")


def _transfer_and_delete_study(site):
    site.submit(f"{STUDY}/backup")
    backup = site.owner.get(_find_link(site.read(f"{STUDY}/settings"), ".zip")).content
    for action in ("members", "archive", "unarchive"):
        site.submit(f"{STUDY}/settings/{action}")
    site.submit(f"{STUDY}/backup/move", {"url": "http://127.0.0.1:9"})
    site.submit(f"{STUDY}/settings/delete", {"name": "simulated"})
    site.submit(f"{ADMIN_PATH}/transfer", files={"files": ("backup.zip", backup)})
    (copy,) = set(
        re.findall(rf'"({ADMIN_PATH}/studies/[^/"]+)', site.read(f"{ADMIN_PATH}/transfer"))
    )
    site.submit(f"{copy}/backup/take-over")


def _manage_accounts(site):
    email = "member@lab.test"
    site.submit(f"{ADMIN_PATH}/members", {"email": email})
    link = re.search(rf"{ADMIN_PATH}/join/[\w-]+", site.owner.get(f"{ADMIN_PATH}/members").text)[0]
    for path in (link, *(f"{ADMIN_PATH}/{page}" for page in ("members", "audit", "account"))):
        site.read(path)
    member, form = site.create_browser(), {"email": email, "password": PASSWORD}
    for path in (link, *(f"{ADMIN_PATH}/{page}" for page in ("sign-out", "sign-in", "account"))):
        member.submit(path, form | {"current_password": PASSWORD}).raise_for_status()
    member_id = accounts.list_accounts(site.lab.control)[-1].id
    for action in ("spending", "reset", "remove"):
        site.submit(f"{ADMIN_PATH}/members/{member_id}/{action}")


def _get_context(site):
    return site.lab.find_study("simulated").get_version().context


def _find_link(page, suffix):
    return re.search(rf'href="([^"]*{re.escape(suffix)})"', page)[1]
