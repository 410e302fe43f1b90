"""The fake Prolific's routes for the user, the workspace, filters and prices."""

import math

from flask import request

from tests.fakes.prolific_filters import get_filters
from tests.fakes.prolific_state import get_reward
from tests.fakes.prolific_wire import (
    find_record,
    get_page_by_offset,
    read_json_body,
    require_count,
    to_minor_units,
)

_WORKSPACE_DATA_TYPES = ("StudyID", "ParticipantGroupID")


def get_user(fake):
    return {"id": fake.user_id, "email": "researcher@example.org"}


def _get_workspaces(fake):
    default = {"id": fake.workspace_id, "title": "The lab"}
    return {each["id"]: each for each in (*fake.other_workspaces, default)}


def _get_projects(fake):
    default = {"id": fake.project_id, "title": "Norms", "type": "PRIVATE"}
    return {each["id"]: each for each in (*fake.other_projects, default)}


def list_workspaces(fake):
    return get_page_by_offset(list(_get_workspaces(fake).values()))


def get_workspace(fake, key):
    return find_record(_get_workspaces(fake), key) | {
        "projects": list(_get_projects(fake).values())
    }


def list_projects(fake, key):
    return get_page_by_offset(get_workspace(fake, key)["projects"])


def get_project(fake, key):
    return find_record(_get_projects(fake), key) | {"workspace": fake.workspace_id}


def get_balance(fake, key):
    find_record(_get_workspaces(fake), key)
    return {
        "currency_code": fake.currency,
        "total_balance": math.floor(fake.account.funds * 100),
        "available_balance": math.floor(fake.state.get_available_funds() * 100),
    }


def list_filters(fake):
    filters = list(get_filters(fake).values())
    if request.args.get("workspace_id") != fake.workspace_id:
        filters = [each for each in filters if each["data_type"] not in _WORKSPACE_DATA_TYPES]
    return {"results": filters, "meta": {"count": len(filters)}, "_links": {"next": {"href": None}}}


def calculate_cost(fake):
    body = read_json_body("reward", "total_available_places")
    require_count(body, "reward")
    rewards = get_reward(body) * require_count(body, "total_available_places")
    return {"total_cost": to_minor_units(fake.state.compute_cost(rewards))}


ROUTES = [
    ("GET", "/users/me/", get_user),
    ("GET", "/workspaces/", list_workspaces),
    ("GET", "/workspaces/<key>/", get_workspace),
    ("GET", "/workspaces/<key>/balance/", get_balance),
    ("GET", "/workspaces/<key>/projects/", list_projects),
    ("GET", "/projects/<key>/", get_project),
    ("GET", "/filters/", list_filters),
    ("POST", "/study-cost-calculator/", calculate_cost),
]
