"""The fake MTurk's API operations. Each takes the request's JSON and returns the response's."""

import time

from tests.fakes.account import to_cents
from tests.fakes.mturk_state import (
    FEE,
    LARGE_HIT,
    SUBMITTED_STATUSES,
    compute_slot_cost,
    is_expired,
)
from tests.fakes.mturk_wire import (
    create_request_error,
    generate_id,
    get_page,
    parse_dollars,
    parse_external_url,
)
from tests.fakes.serving import ApiError

THIRTY_DAYS_SECONDS = 30 * 24 * 3600
HIT_LIMITS = {
    "MaxAssignments": (1, 10**9),
    "LifetimeInSeconds": (30, 365 * 24 * 3600),
    "AssignmentDurationInSeconds": (30, 365 * 24 * 3600),
    "AutoApprovalDelayInSeconds": (0, THIRTY_DAYS_SECONDS),
}


def _find_hit(fake, key):
    if key not in fake.hits:
        raise create_request_error(f"Hit {key} does not exist.", "HITDoesNotExist")
    return fake.hits[key]


def _find_assignment(fake, key):
    assignment = fake.assignments.get(key)
    if assignment is None or assignment.status not in SUBMITTED_STATUSES:
        raise create_request_error(f"Assignment {key} does not exist.", "AssignmentDoesNotExist")
    return assignment


def _serialize_hit(fake, hit):
    counts, open_slots = fake.state.counts[hit["HITId"]], fake.state.count_open_slots(hit)
    closed_status = "Unassignable" if counts["Accepted"] else "Reviewable"
    return hit | {
        "HITStatus": "Assignable" if open_slots else closed_status,
        "NumberOfAssignmentsPending": counts["Accepted"],
        "NumberOfAssignmentsAvailable": fake.state.count_free_slots(hit),
        "NumberOfAssignmentsCompleted": counts["Approved"] + counts["Rejected"],
    }


def _serialize_assignment(assignment):
    return assignment.details | {
        "AssignmentId": assignment.id,
        "WorkerId": assignment.worker,
        "HITId": assignment.hit_id,
        "AssignmentStatus": assignment.status,
        "AcceptTime": assignment.accepted_at,
    }


def _reject_repeated_token(fake, operation, body):
    if fake.state.get_token_result(operation, body):
        raise ApiError(fake.repeated_token_message, code=fake.repeated_token_code)


def get_account_balance(fake, _body):
    return {"AvailableBalance": str(to_cents(max(fake.state.get_available_funds(), 0)))}


def create_hit(fake, body):
    if existing_id := fake.state.get_token_result("CreateHIT", body):
        raise create_request_error(
            f'The HIT with ID "{existing_id}" already exists.', "HitAlreadyExists"
        )
    hit = {"MaxAssignments": 1, "AutoApprovalDelayInSeconds": THIRTY_DAYS_SECONDS} | body
    _validate_hit(hit)
    fake.state.require_funds(compute_slot_cost(hit) * hit["MaxAssignments"])
    hit.pop("UniqueRequestToken", None)
    hit.update(
        HITId=generate_id(),
        HITTypeId=generate_id(),
        HITGroupId=generate_id(),
        CreationTime=time.time(),
    )
    hit["Expiration"] = hit["CreationTime"] + hit.pop("LifetimeInSeconds")
    fake.hits[hit["HITId"]] = hit
    fake.state.record_token("CreateHIT", body, hit["HITId"])
    return {"HIT": _serialize_hit(fake, hit)}


def _validate_hit(hit):
    hit["Reward"] = str(to_cents(parse_dollars(hit["Reward"])))
    parse_external_url(hit.get("Question", ""))
    for name, (low, high) in HIT_LIMITS.items():
        if not low <= hit[name] <= high:
            raise create_request_error(f"{name} must be between {low} and {high}.")
    if len(hit.get("QualificationRequirements", [])) > 10:
        raise create_request_error("A HIT can have at most 10 qualification requirements.")


def get_hit(fake, body):
    return {"HIT": _serialize_hit(fake, _find_hit(fake, body["HITId"]))}


def list_hits(fake, body):
    return get_page(
        fake, body, "HITs", list(fake.hits.values()), lambda hit: _serialize_hit(fake, hit)
    )


def update_expiration(fake, body):
    hit = _find_hit(fake, body["HITId"])
    if is_expired(hit) and body["ExpireAt"] > time.time():
        fake.state.require_funds(compute_slot_cost(hit) * fake.state.count_free_slots(hit))
    hit["Expiration"] = body["ExpireAt"]
    return {}


def add_assignments(fake, body):
    _reject_repeated_token(fake, "CreateAdditionalAssignmentsForHIT", body)
    hit, additional_count = _find_hit(fake, body["HITId"]), body["NumberOfAdditionalAssignments"]
    if additional_count < 1:
        raise create_request_error("NumberOfAdditionalAssignments must be positive.")
    if hit["MaxAssignments"] < LARGE_HIT <= hit["MaxAssignments"] + additional_count:
        message = "A HIT with fewer than 10 assignments cannot be extended to 10 or more."
        raise create_request_error(message, "InvalidMaximumAssignmentsIncrease")
    fake.state.require_funds(compute_slot_cost(hit) * additional_count)
    hit["MaxAssignments"] += additional_count
    fake.state.record_token("CreateAdditionalAssignmentsForHIT", body)
    return {}


def list_assignments(fake, body):
    statuses = body.get("AssignmentStatuses") or SUBMITTED_STATUSES
    submitted = fake.state.submitted[_find_hit(fake, body["HITId"])["HITId"]]
    rows = [assignment for assignment in submitted if assignment.status in statuses]
    return get_page(fake, body, "Assignments", rows, _serialize_assignment)


def get_assignment(fake, body):
    assignment = _find_assignment(fake, body["AssignmentId"])
    hit = _serialize_hit(fake, fake.hits[assignment.hit_id])
    return {"Assignment": _serialize_assignment(assignment), "HIT": hit}


def approve_assignment(fake, body):
    assignment = _find_assignment(fake, body["AssignmentId"])
    overridden = assignment.status == "Rejected" and body.get("OverrideRejection")
    if assignment.status != "Submitted" and not overridden:
        message = "This operation can be called with a status of: Submitted"
        raise create_request_error(message, "InvalidAssignmentState")
    fake.state.approve(assignment)
    return {}


def send_bonus(fake, body):
    _reject_repeated_token(fake, "SendBonus", body)
    assignment, amount = (
        _find_assignment(fake, body["AssignmentId"]),
        parse_dollars(body["BonusAmount"]),
    )
    if assignment.worker != body["WorkerId"]:
        raise create_request_error(f"Worker {body['WorkerId']} did not submit this assignment.")
    if not amount or not body["Reason"]:
        raise create_request_error("A bonus needs a positive amount and a reason.")
    cost = amount * (1 + FEE)
    fake.state.require_funds(cost)
    fake.account.pay("bonus", assignment.worker, assignment.id, amount, cost)
    bonus = {name: body[name] for name in ("WorkerId", "AssignmentId", "Reason")}
    fake.bonuses.append(bonus | {"BonusAmount": str(to_cents(amount)), "GrantTime": time.time()})
    fake.state.record_token("SendBonus", body)
    return {}


def list_bonuses(fake, body):
    if ("HITId" in body) == ("AssignmentId" in body):
        raise create_request_error("Give either HITId or AssignmentId.")
    if "HITId" in body:
        keys = {a.id for a in fake.state.submitted[_find_hit(fake, body["HITId"])["HITId"]]}
    else:
        keys = {_find_assignment(fake, body["AssignmentId"]).id}
    rows = [bonus for bonus in fake.bonuses if bonus["AssignmentId"] in keys]
    return get_page(fake, body, "BonusPayments", rows, dict)


OPERATIONS = {
    "GetAccountBalance": get_account_balance,
    "CreateHIT": create_hit,
    "GetHIT": get_hit,
    "ListHITs": list_hits,
    "UpdateExpirationForHIT": update_expiration,
    "CreateAdditionalAssignmentsForHIT": add_assignments,
    "ListAssignmentsForHIT": list_assignments,
    "GetAssignment": get_assignment,
    "ApproveAssignment": approve_assignment,
    "SendBonus": send_bonus,
    "ListBonusPayments": list_bonuses,
}
