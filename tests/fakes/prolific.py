"""A fake Prolific: an HTTP API, and methods for the actions taken on its website."""

from decimal import Decimal

from flask import make_response, request
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule

from tests.fakes import prolific_account, prolific_bonuses, prolific_studies, prolific_submissions
from tests.fakes.prolific_filters import create_default_filters
from tests.fakes.prolific_spec import find_violations
from tests.fakes.prolific_state import ProlificState, Submission
from tests.fakes.prolific_wire import (
    ERROR_FORMATS,
    build_error_response,
    generate_id,
    get_timestamp,
)
from tests.fakes.serving import ApiError, FakeService

_ROUTES = Map(
    Rule(f"/api/v1{path}", methods=[method], endpoint=view)
    for module in (prolific_account, prolific_studies, prolific_submissions, prolific_bonuses)
    for method, path, view in module.ROUTES
)


class FakeProlific(FakeService):
    path_prefix = "/api/v1"

    currency = "USD"
    fee_rate = Decimal(1) / 3
    vat_rate = Decimal(0)
    error_formats = ERROR_FORMATS  # Error responses cycle through these formats.
    delay_bonuses = False  # Paid bonuses stay unlisted until `process_bonuses`.
    delay_approvals = False  # Bulk approvals wait for `process_approvals`.

    # Behaviour that the API reference leaves unspecified. Each default is the stricter case.
    accept_equal_total = False
    accept_repeated_transition = False
    approve_unsubmitted = False  # Whether the API approves timed-out and returned submissions.
    bulk_approve_is_strict = False  # Whether an unapprovable submission fails the request.
    slot_increase_resumes_paused = True
    publish_response_is_stale = True  # It has PUBLISHING, though the study is ACTIVE.
    uses_public_choice_ids = False  # Whether "1" is the US and "19" is English.
    retry_after = None
    ignores_page_number = False  # Whether every page of a list is the first one.
    invalid_token_status = 400
    insufficient_funds_status = 400

    def __init__(self, token="test-token"):
        super().__init__()
        self.token = token
        self.user_id, self.workspace_id, self.project_id = (generate_id() for _ in range(3))
        self.other_workspaces, self.other_projects = [], []  # listed before the lab's own
        self.filters = create_default_filters()
        self.studies = {}
        self.submissions = {}
        self.bonus_batches = {}
        self.pending_bonuses = []
        self.pending_approvals = []
        self.violations = []
        self.state = ProlificState(self)
        self._error_count = 0

    def create_submission(self, participant=None):
        """Start a submission in the oldest study that admits `participant`, or return None."""
        participant = participant or generate_id()
        with self.lock:
            study = next(
                (s for s in self.studies.values() if self._can_admit(s, participant)), None
            )
            if study is None:
                return None
            key = generate_id()
            submission = Submission(
                key, participant, study["id"], _build_entry_url(study, participant, key)
            )
            self.state.add_submission(submission)
            return submission

    def complete(self, submission, code):
        with self.lock:
            study = self.studies[submission.study_id]
            is_unreplaced = (
                submission.status == "TIMED-OUT" and self.state.count_free_slots(study) > 0
            )
            if submission.status != "ACTIVE" and not is_unreplaced:
                return
            submission.code, submission.completed_at = code, get_timestamp()
            self.state.set_status(submission, "AWAITING REVIEW")
            actions = _find_actions(study, code)
            if "REQUEST_RETURN" in actions:
                submission.return_requested = get_timestamp()
            if "AUTOMATICALLY_APPROVE" in actions:
                self.state.approve(submission)

    def return_submission(self, submission):
        self._set_status(submission, "RETURNED", ("ACTIVE", "AWAITING REVIEW", "TIMED-OUT"))

    def expire_submission(self, submission):
        self._set_status(submission, "TIMED-OUT", ("ACTIVE",))

    def reject(self, submission):
        self._set_status(submission, "REJECTED", ("AWAITING REVIEW",))

    def approve(self, submission):
        """On the website, timed-out and returned submissions can be approved too."""
        with self.lock:
            if submission.status == "ACTIVE":
                raise ValueError("an ACTIVE submission cannot be approved")
            self.state.approve(submission)

    def process_bonuses(self):
        with self.lock:
            prolific_bonuses.process_bonuses(self)

    def process_approvals(self):
        with self.lock:
            prolific_submissions.process_approvals(self)

    def _set_status(self, submission, status, from_statuses):
        with self.lock:
            if submission.status not in (status, *from_statuses):
                raise ValueError(f"a submission cannot go from {submission.status} to {status}")
            self.state.set_status(submission, status)

    def _can_admit(self, study, participant):
        if study["status"] != "ACTIVE" or self.state.count_free_slots(study) <= 0:
            return False
        submissions = self.state.submissions_by_participant
        if any(participant in submissions[key] for key in _iter_blocked_studies(study)):
            return False
        limit = study.get("submissions_config", {}).get("max_submissions_per_participant") or 1
        return limit == -1 or len(submissions[study["id"]].get(participant, ())) < limit

    def _parse_call(self):
        self.violations.extend(find_violations(request))  # includes calls with a fault
        return request.method, request.path.removeprefix(self.path_prefix)

    def _handle_request(self):
        if request.headers.get("Authorization") != f"Token {self.token}":
            raise ApiError("Invalid token.", status=self.invalid_token_status)
        try:
            view, arguments = _ROUTES.bind_to_environ(request.environ).match()
        except HTTPException:
            raise ApiError("Not found.", status=404) from None
        # Serialize while the lock is held, so that the state cannot change.
        return make_response(view(self, **arguments))

    def _build_error_response(self, error):
        error_format = self.error_formats[self._error_count % len(self.error_formats)]
        self._error_count += 1
        return build_error_response(error, error_format)

    def _build_rate_limit_response(self):
        response = self._build_error_response(ApiError("Too many requests.", status=429))
        if self.retry_after is not None:
            response.headers["Retry-After"] = str(self.retry_after)
        return response

    def _build_server_error_response(self):
        return self._build_error_response(ApiError("Internal server error.", status=500))


def _build_entry_url(study, participant, submission):
    url = study["external_study_url"]
    values = {"PROLIFIC_PID": participant, "STUDY_ID": study["id"], "SESSION_ID": submission}
    for name, value in values.items():
        url = url.replace("{{%" + name + "%}}", value)
    return url


def _find_actions(study, entered_code):
    for code in study["completion_codes"]:
        if code.get("code") == entered_code and code.get("actor") != "researcher":
            return prolific_studies.get_actions(code)
    return set()


def _iter_blocked_studies(study):
    for selection in study.get("filters") or []:
        if selection["filter_id"] == "previous_studies_blocklist":
            yield from selection["selected_values"]
