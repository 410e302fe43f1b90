"""A fake MTurk: an HTTP API for boto3, and methods for the workers' actions."""

import os
import time
from urllib.parse import urlencode

from flask import request

from tests.fakes.mturk_operations import OPERATIONS
from tests.fakes.mturk_state import Assignment, MturkState
from tests.fakes.mturk_wire import (
    build_json_response,
    format_answer_xml,
    generate_id,
    parse_external_url,
)
from tests.fakes.serving import FakeService

TARGET = "MTurkRequesterServiceV20170117."


class FakeMturk(FakeService):
    submit_to = "https://workersandbox.mturk.com"
    max_page_size = 100  # A lower value gives short pages before the last one.

    # Behaviour that the API reference leaves unspecified. Each default is the stricter case.
    ends_with_empty_page = True
    needs_extra_field = True  # Whether a form with only `assignmentId` is rejected.
    all_tokens_expire = True  # Otherwise only the tokens of CreateHIT expire.
    ignores_next_token = False  # Whether every page of a list is the first one.
    repeated_token_code = None  # The error for a repeated bonus or extension.
    repeated_token_message = "The request could not be processed."

    def __init__(self):
        super().__init__()
        self.hits = {}
        self.assignments = {}
        self.bonuses = []
        self.state = MturkState(self)

    @property
    def environment(self):
        """Variables that isolate boto3 from real credentials, endpoints and instance metadata."""
        return {
            "AWS_ACCESS_KEY_ID": "test-key",
            "AWS_SECRET_ACCESS_KEY": "test-secret",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": self.url,
        }

    def expire_tokens(self):
        """Expire each UniqueRequestToken, as MTurk does 24 hours after its use."""
        with self.lock:
            for operation, tokens in self.state.tokens.items():
                if self.all_tokens_expire or operation == "CreateHIT":
                    tokens.clear()

    def get_preview_url(self):
        """Return the URL that a worker opens before accepting the newest HIT."""
        with self.lock:
            hit = list(self.hits.values())[-1]
        return _build_url(hit, assignmentId="ASSIGNMENT_ID_NOT_AVAILABLE", hitId=hit["HITId"])

    def accept(self, worker):
        """Assign `worker` to the oldest open HIT that they have not accepted, or return None."""
        with self.lock:
            for key, hit in self.hits.items():
                if self.state.count_open_slots(hit) and worker not in self.state.workers[key]:
                    return self._assign(hit, worker)
            return None

    def abandon(self, assignment):
        with self.lock:
            _require_status(assignment, "Accepted")
            self.state.set_status(assignment, "Abandoned")
            self.state.workers[assignment.hit_id].remove(assignment.worker)
            self.state.abandoned_ids[assignment.hit_id].append(assignment.id)

    def submit(self, assignment, form):
        """Post `form` to externalSubmit. Raise ValueError if MTurk would reject it."""
        with self.lock:
            _require_status(assignment, "Accepted")
            answers = dict(form)
            if answers.pop("assignmentId", None) != assignment.id:
                raise ValueError("the form must contain this assignment's assignmentId")
            if self.needs_extra_field and not answers:
                raise ValueError("the form must contain a field besides assignmentId")
            now, delay = time.time(), self.hits[assignment.hit_id]["AutoApprovalDelayInSeconds"]
            assignment.details.update(
                Answer=format_answer_xml(answers), SubmitTime=now, AutoApprovalTime=now + delay
            )
            self.state.set_status(assignment, "Submitted")
            self.state.submitted[assignment.hit_id].append(assignment)

    def approve(self, assignment):
        with self.lock:
            if assignment.status != "Approved":
                _require_status(assignment, "Submitted")
                self.state.approve(assignment)

    def reject(self, assignment):
        with self.lock:
            _require_status(assignment, "Submitted")
            self.state.set_status(assignment, "Rejected")

    def _assign(self, hit, worker):
        hit_id = hit["HITId"]
        abandoned = self.state.abandoned_ids[hit_id]
        key = abandoned.pop() if abandoned else generate_id()
        url = _build_url(
            hit, assignmentId=key, hitId=hit_id, workerId=worker, turkSubmitTo=self.submit_to
        )
        assignment = Assignment(key, worker, hit_id, url)
        self.state.add_assignment(assignment)
        return assignment

    def _parse_call(self):
        return request.method, _get_operation()

    def _handle_request(self):
        if not request.headers.get("Authorization", "").startswith("AWS4-HMAC-SHA256 "):
            return build_json_response({"__type": "MissingAuthenticationTokenException"}, 400)
        if _get_operation() not in OPERATIONS:
            return build_json_response({"__type": "UnknownOperationException"}, 400)
        return build_json_response(OPERATIONS[_get_operation()](self, request.get_json(force=True)))

    def _build_error_response(self, error):
        body = {"__type": "RequestError", "Message": error.message}
        return build_json_response(
            body | {"TurkErrorCode": error.code} if error.code else body, 400
        )

    def _build_rate_limit_response(self):
        return build_json_response(
            {"__type": "ThrottlingException", "message": "Rate exceeded"}, 400
        )

    def _build_server_error_response(self):
        return build_json_response(
            {"__type": "ServiceFault", "Message": "Service unavailable."}, 500
        )


def _get_operation():
    return request.headers.get("X-Amz-Target", "").removeprefix(TARGET)


def _build_url(hit, **parameters):
    url = parse_external_url(hit["Question"])
    return url + ("&" if "?" in url else "?") + urlencode(parameters)


def _require_status(assignment, status):
    if assignment.status != status:
        raise ValueError(f"the assignment is {assignment.status}, not {status}")
