"""Run a study against a fake provider: its server, its commands and its simulated participants."""

import re
from decimal import Decimal

from normstudy.server.recruiting.capacity import CapacitySync
from normstudy.server.recruiting.providers.registry import get_provider
from normstudy.server.simulation.client import SurveyClient
from tests.support.loopback import serve_on_loopback
from tests.support.studies import RATINGS, edit_study
from tests.support.survey import Survey, read_hidden_fields

RECRUIT_TEMPLATE = (
    '[recruit]\nservice = "{}"\nurl = "{}"\nreward = 1.50\nminutes = 5\nbudget = 100.00\n'
)
SLOT_COST = Decimal(2)  # on Prolific, including its fee of 1/3


def parse_submit_form(page):
    """Return the action URL and the hidden fields of the completion page's form."""
    action = re.search(r'action="(https[^"]*)"', page)[1]
    return action, read_hidden_fields(page)


class Lab(Survey):
    """A served study. For determinism, background jobs run only in `run_background_jobs`."""

    def __init__(self, study_path, database, service, fake, cli):
        server = serve_on_loopback(lambda *request: self.app(*request))
        self.url = server.__enter__()  # the study file needs it before this ExitStack exists
        super().__init__(
            edit_study(study_path, append=RECRUIT_TEMPLATE.format(service, self.url)), database
        )
        self.service, self.fake, self._cli = service, fake, cli
        self.push(server)
        self._worker_ids = (f"AWORKER{number}" for number in range(10**6))

    def run(self, command, *arguments, fails=False):
        return self._cli(
            command, self.study_path, *arguments, database=self.database_url, fails=fails
        )

    def launch(self, *arguments, **options):
        return self.run("launch", "--yes", *arguments, **options)

    def pay(self, *arguments, **options):
        return self.run("pay", "--yes", *arguments, **options)

    def run_background_jobs(self):
        self.run_live_cleaning()
        list(CapacitySync(self.context, get_provider(self.context))())

    @property
    def postings(self):
        return list((self.fake.studies if self.service == "prolific" else self.fake.hits).values())

    @property
    def slot_count(self):
        (posting,) = self.postings
        return posting.get("total_available_places") or posting["MaxAssignments"]

    def recruit_participant(self):
        """Return a client whose `.submission` is the provider's record, or None without a slot."""
        if self.service == "prolific":
            submission = self.fake.create_submission()
        else:
            submission = self.fake.accept(next(self._worker_ids))
        return submission and self.open_entry_url(submission)

    def open_entry_url(self, submission):
        name = submission.participant if self.service == "prolific" else submission.worker
        rater = SurveyClient(
            self.create_browser(), name, submission.entry_url.removeprefix(self.url)
        )
        rater.submission = submission
        return rater

    def complete_assignment(self, ratings=RATINGS, *, submit=True):
        rater = self.recruit_participant()
        assert rater.start(), rater.page
        rater.save(ratings)
        rater.finish()
        if submit:
            self.submit(rater)
        return rater

    def submit(self, rater):
        if self.service == "prolific":
            self.fake.complete(rater.submission, re.search(r"complete\?cc=(\w+)", rater.page)[1])
        else:
            self.fake.submit(rater.submission, parse_submit_form(rater.page)[1])

    def list_payments(self, kind="reward"):
        return sorted((p.participant, p.amount) for p in self.fake.payments if p.kind == kind)
