"""The fake Prolific's routes for studies."""

import math

from flask import request

from tests.fakes.prolific_account import get_project
from tests.fakes.prolific_filters import validate_filters
from tests.fakes.prolific_state import get_reward
from tests.fakes.prolific_wire import (
    find_record,
    generate_id,
    get_page,
    get_timestamp,
    read_json_body,
    require_count,
    to_minor_units,
)
from tests.fakes.serving import ApiError

SLOT_COUNT_KEY = "total_available_places"
REQUIRED_KEYS = (
    *("name", "description", "external_study_url", "prolific_id_option"),
    *(SLOT_COUNT_KEY, "estimated_completion_time", "reward"),
)
MUTABLE_KEYS = {SLOT_COUNT_KEY, "internal_name"}
LISTED_KEYS = (
    *("id", "name", "internal_name", "status", "estimated_completion_time"),
    *(SLOT_COUNT_KEY, "reward", "published_at", "date_created"),
)
TRANSITIONS = {
    "PUBLISH": ({"UNPUBLISHED"}, "ACTIVE"),
    "PAUSE": ({"ACTIVE"}, "PAUSED"),
    "START": ({"PAUSED"}, "ACTIVE"),
    "STOP": ({"ACTIVE", "PAUSED"}, "COMPLETED"),
}


def create_study(fake):
    defaults = {"internal_name": None, "project": fake.project_id, "completion_codes": []}
    study = defaults | read_json_body(*REQUIRED_KEYS)
    _validate_draft(fake, study)
    study.update(
        id=generate_id(), status="UNPUBLISHED", date_created=get_timestamp(), published_at=None
    )
    study["is_ready_to_publish"] = True
    fake.studies[study["id"]] = study
    return study, 201


def _validate_draft(fake, study):
    for name in (SLOT_COUNT_KEY, "reward"):
        study[name] = require_count(study, name)
    if study["project"] != fake.project_id:
        raise ApiError("Unknown project.", code="project")
    if study.get("filters") and study.get("filter_set_id"):
        raise ApiError("Give filters or filter_set_id, not both.", code="filters")
    validate_filters(fake, study.get("filters") or [])
    _validate_time(study)
    _validate_codes(study["completion_codes"])


def _validate_time(study):
    minutes = study["estimated_completion_time"]
    if type(minutes) not in (int, float) or minutes <= 0:
        raise ApiError("The estimated time must be positive.", code="estimated_completion_time")
    min_minutes = 2 + 2 * minutes + 2 * math.sqrt(minutes)
    if study.get("maximum_allowed_time", min_minutes) < min_minutes:
        message = f"The maximum time must be at least {min_minutes:.1f} minutes."
        raise ApiError(message, code="maximum_allowed_time")


def _validate_codes(codes):
    if len({code.get("code") for code in codes}) < len(codes):
        raise ApiError("Completion codes must be unique.", code="completion_codes")
    for code in codes:
        if {"MANUALLY_REVIEW", "AUTOMATICALLY_APPROVE"} <= get_actions(code):
            message = "A code cannot be both reviewed and approved automatically."
            raise ApiError(message, code="completion_codes")


def get_actions(code):
    return {action.get("action") for action in code.get("actions", [])}


def list_studies(fake):
    def serialize_study(study):
        taken_count = fake.state.count_taken_slots(study)
        return {name: study[name] for name in LISTED_KEYS} | {"places_taken": taken_count}

    # Oldest first, so that a client must paginate to find its new study.
    state = request.args.get("state")
    return get_page(
        fake, [s for s in fake.studies.values() if state in (None, s["status"])], serialize_study
    )


def list_project_studies(fake, key):
    get_project(fake, key)
    return list_studies(fake)


def get_study(fake, key):
    return find_record(fake.studies, key)


def update_study(fake, key):
    study, changes = get_study(fake, key), read_json_body()
    if study["status"] == "UNPUBLISHED":
        changed = study | changes | {"id": key, "status": "UNPUBLISHED"}
        _validate_draft(fake, changed)
        study.update(changed)
        return study
    for name in changes.keys() - MUTABLE_KEYS:
        raise ApiError(f"{name} cannot change after publishing.", code=name)
    if SLOT_COUNT_KEY in changes:
        changes[SLOT_COUNT_KEY] = require_count(changes, SLOT_COUNT_KEY)
        _raise_slot_count(fake, study, changes[SLOT_COUNT_KEY])
    study.update(changes)
    return study


def _raise_slot_count(fake, study, total):
    if total == study[SLOT_COUNT_KEY] and fake.accept_equal_total:
        return
    if total <= study[SLOT_COUNT_KEY]:
        raise ApiError("total_available_places can only increase.", code=SLOT_COUNT_KEY)
    stays_paused = study["status"] == "PAUSED" and not fake.slot_increase_resumes_paused
    fake.state.open(study, total)
    if stays_paused:
        study["status"] = "PAUSED"


def delete_study(fake, key):
    if get_study(fake, key)["status"] != "UNPUBLISHED":
        raise ApiError("Only a draft can be deleted.")
    del fake.studies[key]
    return {}


def apply_study_transition(fake, key):
    study, action = get_study(fake, key), read_json_body("action")["action"]
    from_statuses, target = TRANSITIONS.get(action, ((), None))
    if study["status"] == target and fake.accept_repeated_transition:
        return study
    if study["status"] not in from_statuses:
        raise ApiError(f"Cannot {action} a study that is {study['status']}.", code="action")
    if action == "PUBLISH":
        return _publish_study(fake, study)
    if action == "STOP":
        fake.state.stopped_ids.add(key)
    study["status"] = target
    fake.state.refresh(study)
    return study


def _publish_study(fake, study):
    fake.state.open(study, study[SLOT_COUNT_KEY])
    study["published_at"] = get_timestamp()
    return study | {"status": "PUBLISHING"} if fake.publish_response_is_stale else study


def get_cost(fake, key):
    study = get_study(fake, key)
    is_projected = request.args.get("is_projected") == "true"
    slot_count = study[SLOT_COUNT_KEY] if is_projected else fake.state.counts[key]["APPROVED"]
    bonuses = sum(sum(s.bonuses) for s in fake.submissions.values() if s.study_id == key)
    return {
        "rewards": _format_cost(fake, get_reward(study) * slot_count),
        "bonuses": _format_cost(fake, bonuses),
    }


def _format_cost(fake, amount):
    parts = zip(
        ("rewards", "fees", "tax"), (amount, *fake.state.compute_charges(amount)), strict=True
    )
    return {
        name: {"amount": to_minor_units(part), "currency": fake.currency} for name, part in parts
    }


ROUTES = [
    ("POST", "/studies/", create_study),
    ("GET", "/studies/", list_studies),
    ("GET", "/projects/<key>/studies/", list_project_studies),
    ("GET", "/studies/<key>/", get_study),
    ("PATCH", "/studies/<key>/", update_study),
    ("DELETE", "/studies/<key>/", delete_study),
    ("POST", "/studies/<key>/transition/", apply_study_transition),
    ("GET", "/studies/<key>/cost/", get_cost),
]
