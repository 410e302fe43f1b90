"""The fake Prolific's routes for reading and approving submissions."""

import contextlib

from flask import jsonify, request

from tests.fakes.prolific_wire import find_record, get_page, read_json_body, to_minor_units
from tests.fakes.serving import ApiError

STATUSES = (
    *("ACTIVE", "APPROVED", "AWAITING REVIEW", "REJECTED", "RESERVED"),
    *("RETURNED", "TIMED-OUT", "PARTIALLY APPROVED", "SCREENED OUT"),
)


def _serialize_common_fields(submission):
    names = ("id", "status", "started_at", "completed_at", "return_requested")
    return {name: getattr(submission, name) for name in names}


def _serialize_row(submission):
    return _serialize_common_fields(submission) | {
        "participant_id": submission.participant,
        "study_code": submission.code,
        "has_siblings": False,
        "ip": "203.0.113.7",  # Real rows may have one, which a client must not log.
    }


def _serialize_detail(submission):
    return _serialize_common_fields(submission) | {
        "participant": submission.participant,
        "entered_code": submission.code,
        "study_id": submission.study_id,
    }


def list_submissions(fake):
    rows = list(fake.submissions.values())
    if study := request.args.get("study"):
        find_record(fake.studies, study)
        rows = [row for row in rows if row.study_id == study]
    if status := request.args.get("status"):
        rows = [row for row in rows if row.status.replace(" ", "_") == status]
    if request.args.get("ordering") != "started_at":
        rows.reverse()  # Newest first by default, so each new submission shifts the pages.
    return get_page(fake, rows, _serialize_row)


def count_submissions(fake, key):
    find_record(fake.studies, key)
    counts = fake.state.counts[key]
    return {status: counts[status] for status in STATUSES} | {"TOTAL": counts.total()}


def get_submission(fake, key):
    submission = find_record(fake.submissions, key)
    return _serialize_detail(submission) | {
        "bonus_payments": [to_minor_units(b) for b in submission.bonuses]
    }


def apply_submission_transition(fake, key):
    submission, action = find_record(fake.submissions, key), read_json_body("action")["action"]
    if action != "APPROVE":
        raise ApiError(f"The fake does not implement {action}.", code="action")
    _require_approvable(fake, submission)
    fake.state.approve(submission)
    return _serialize_detail(submission)


def _require_approvable(fake, submission):
    unsubmitted = ("TIMED-OUT", "RETURNED") if fake.approve_unsubmitted else ()
    if submission.status not in ("AWAITING REVIEW", "APPROVED", *unsubmitted):
        raise ApiError(f"Cannot approve a submission that is {submission.status}.")


def approve_submissions(fake):
    keys = read_json_body("submission_ids")["submission_ids"]
    if not keys or any(key not in fake.submissions for key in keys):
        raise ApiError("Give the ids of existing submissions.", code="submission_ids")
    batch = [fake.submissions[key] for key in keys]
    if fake.bulk_approve_is_strict:
        for submission in batch:
            _require_approvable(fake, submission)
    fake.pending_approvals.extend(batch)
    if not fake.delay_approvals:
        process_approvals(fake)
    return jsonify("The request to bulk approve has been made successfully.")


def process_approvals(fake):
    for submission in fake.pending_approvals:
        with contextlib.suppress(ApiError):  # The response has no per-id result.
            _require_approvable(fake, submission)
            fake.state.approve(submission)
    fake.pending_approvals.clear()


ROUTES = [
    ("GET", "/submissions/", list_submissions),
    ("GET", "/studies/<key>/submissions/counts/", count_submissions),
    ("GET", "/submissions/<key>/", get_submission),
    ("POST", "/submissions/<key>/transition/", apply_submission_transition),
    ("POST", "/submissions/bulk-approve/", approve_submissions),
]
