"""The fakes follow the API references, as observed through plain httpx and boto3."""

from decimal import Decimal

import boto3
import httpx
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError, ConnectionClosedError

from tests.fakes.mturk import FakeMturk
from tests.fakes.mturk_wire import QUESTION_NAMESPACE
from tests.fakes.prolific import FakeProlific
from tests.fakes.prolific_spec import SPEC_PATH

STUDY = {
    "name": "Words",
    "description": "Rate words.",
    "external_study_url": "https://example.org/?p={{%PROLIFIC_PID%}}&s={{%SESSION_ID%}}",
    "prolific_id_option": "url_parameters",
    "total_available_places": 2,
    "estimated_completion_time": 5,
    "reward": 150,
    "filters": [{"filter_id": "approval_rate", "selected_range": {"lower": 95, "upper": 100}}],
    "completion_codes": [
        {"code": "DONE", "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]}
    ],
}
HIT = {
    "Title": "Words",
    "Description": "Rate words.",
    "Reward": "1.00",
    "LifetimeInSeconds": 3600,
    "AssignmentDurationInSeconds": 600,
    "Question": f'<ExternalQuestion xmlns="{QUESTION_NAMESPACE}"><ExternalURL>'
    "https://example.org/</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>",
}


@pytest.fixture
def prolific():
    with FakeProlific() as fake:
        yield fake
    assert fake.violations == []


@pytest.fixture
def api(prolific):
    headers = {"Authorization": "Token test-token"}
    with httpx.Client(base_url=prolific.url, headers=headers, trust_env=False) as client:
        yield client


@pytest.fixture
def mturk():
    with FakeMturk() as fake:
        yield fake


@pytest.fixture
def aws(mturk, monkeypatch):
    for name, value in mturk.environment.items():
        monkeypatch.setenv(name, value)
    config = Config(retries={"total_max_attempts": 1}, proxies={})
    client = boto3.Session().client("mturk", "us-east-1", endpoint_url=mturk.url, config=config)
    yield client
    client.close()


def publish_study(api, **changes):
    key = api.post("/studies/", json=STUDY | changes).json()["id"]
    api.post(f"/studies/{key}/transition/", json={"action": "PUBLISH"}).raise_for_status()
    return key


def submit_assignment(mturk, worker):
    assignment = mturk.accept(worker)
    mturk.submit(assignment, {"assignmentId": assignment.id, "done": "1"})
    return assignment


def test_prolific_page_after_last_returns_404(prolific, api):
    query = {"study": publish_study(api, total_available_places=101), "page_size": 100}
    submission_ids = {submission.id for submission in iter(prolific.create_submission, None)}
    first = api.get("/submissions/", params=query).json()
    second = api.get(first["_links"]["next"]["href"]).json()
    assert {row["id"] for row in first["results"] + second["results"]} == submission_ids
    assert (len(submission_ids), second["_links"]["next"]["href"]) == (101, None)
    assert api.get("/submissions/", params=query | {"page": 3}).status_code == 404


def test_prolific_refills_slots_and_slot_increase_restarts_study(prolific, api):
    key = publish_study(api)
    prolific.return_submission(prolific.create_submission())
    finishers = list(iter(prolific.create_submission, None))
    for submission in finishers:
        prolific.complete(submission, "DONE")
    api.post("/submissions/bulk-approve/", json={"submission_ids": [s.id for s in finishers] * 2})
    assert (prolific.studies[key]["status"], prolific.spent) == ("COMPLETED", Decimal("4.00"))
    assert api.get(f"/studies/{key}/cost/").json()["rewards"]["fees"]["amount"] == 100
    assert api.patch(f"/studies/{key}/", json={"total_available_places": 2}).is_error
    assert api.patch(f"/studies/{key}/", json={"total_available_places": 3}).is_success
    late = prolific.create_submission("someone")
    assert late.entry_url == f"https://example.org/?p=someone&s={late.id}"
    assert api.post(f"/submissions/{late.id}/transition/", json={"action": "APPROVE"}).is_error


def test_prolific_reserves_funds_for_open_slots(prolific, api):
    prolific.balance = Decimal("5.00")
    key = publish_study(api)
    balance = api.get(f"/workspaces/{prolific.workspace_id}/balance/").json()
    assert (balance["total_balance"], balance["available_balance"]) == (500, 100)
    assert "funds" in api.patch(f"/studies/{key}/", json={"total_available_places": 3}).text


def test_prolific_pays_bonus_twice_when_retried_after_lost_response(prolific, api):
    key, submission = publish_study(api), prolific.create_submission()
    body = {"study_id": key, "csv_bonuses": f"{submission.id},0.30"}
    pay_path = "/bulk-bonus-payments/{id}/pay/".format_map(
        api.post("/submissions/bonus-payments/", json=body).json()
    )
    prolific.delay_bonuses = True
    prolific.inject_fault("lost", "POST .*/pay/")
    with pytest.raises(httpx.RemoteProtocolError):
        api.post(pay_path)
    assert api.post(pay_path).status_code == 202
    assert [payment.amount for payment in prolific.payments] == [Decimal("0.30")] * 2
    assert api.get(f"/submissions/{submission.id}/").json()["bonus_payments"] == []
    prolific.process_bonuses()
    assert api.get(f"/submissions/{submission.id}/").json()["bonus_payments"] == [30, 30]


def test_rate_limit_server_error_and_timeout_leave_state_unchanged(prolific, api):
    phases = []
    prolific.on_call = lambda *phase: phases.append(phase)
    for kind in ("429", "500"):
        prolific.inject_fault(kind)
        assert api.post("/studies/", json=STUDY).status_code == int(kind)
    assert phases == [(1, "before"), (1, "after"), (2, "before"), (2, "after")]
    prolific.inject_fault("timeout")
    with pytest.raises(httpx.ReadTimeout):
        api.post("/studies/", json=STUDY, timeout=httpx.Timeout(5, read=0.05))
    assert prolific.studies == {}


def test_prolific_rejects_unknown_filter_in_every_error_format(prolific, api):
    study = STUDY | {"filters": [{"filter_id": "height", "selected_values": ["1"]}]}
    responses = {api.post("/studies/", json=study).text for _ in prolific.error_formats}
    assert len(responses) == 6
    assert all("height" in response for response in responses)


@pytest.mark.skipif(not SPEC_PATH.is_file(), reason="the OpenAPI file is not in ../shared/services")
def test_openapi_violations_are_recorded(prolific, api):
    api.post("/studies/", json=STUDY | {"internal_title": "x", "device_compatibility": ["fax"]})
    api.get("/submissions/")
    api.get("/users/me")
    violations = "\n".join(prolific.violations)
    prolific.violations.clear()
    for fragment in ("internal_title", "fax", "missing query parameter", "no such operation"):
        assert fragment in violations


def test_mturk_paginates_assignments_and_charges_higher_fee_for_large_hits(mturk, aws):
    key = aws.create_hit(**HIT, MaxAssignments=12)["HIT"]["HITId"]
    assignments = [submit_assignment(mturk, f"A{number}") for number in range(12)]
    pages = aws.get_paginator("list_assignments_for_hit").paginate(HITId=key)
    assert [page["NumResults"] for page in pages] == [10, 2, 0]
    aws.approve_assignment(AssignmentId=assignments[0].id)
    with pytest.raises(aws.exceptions.RequestError, match="Submitted"):
        aws.approve_assignment(AssignmentId=assignments[0].id)
    assert mturk.spent == Decimal("1.40")


def test_mturk_request_token_prevents_duplicate_until_it_expires(mturk, aws):
    mturk.inject_fault("lost", "CreateHIT")
    with pytest.raises(ConnectionClosedError):
        aws.create_hit(**HIT, UniqueRequestToken="once")
    (key,) = mturk.hits
    with pytest.raises(aws.exceptions.RequestError, match=key):
        aws.create_hit(**HIT, UniqueRequestToken="once")
    mturk.expire_tokens()
    aws.create_hit(**HIT, UniqueRequestToken="once")
    assert aws.list_hits()["NumResults"] == 2


def test_mturk_reuses_abandoned_id_and_pays_submitting_worker(mturk, aws):
    key = aws.create_hit(**HIT)["HIT"]["HITId"]
    first = mturk.accept("A1")
    mturk.abandon(first)
    assert submit_assignment(mturk, "A2").id == first.id
    bonus = {"AssignmentId": first.id, "BonusAmount": "0.5", "Reason": "Thanks"}
    with pytest.raises(aws.exceptions.RequestError):
        aws.send_bonus(WorkerId="A1", **bonus)
    aws.send_bonus(WorkerId="A2", **bonus)
    (listed,) = aws.list_bonus_payments(HITId=key)["BonusPayments"]
    assert (listed["WorkerId"], listed["BonusAmount"]) == ("A2", "0.50")


def test_mturk_rejects_invalid_requests(mturk, aws):
    key = aws.create_hit(**HIT, MaxAssignments=9)["HIT"]["HITId"]
    with pytest.raises(aws.exceptions.RequestError, match="fewer than 10"):
        aws.create_additional_assignments_for_hit(HITId=key, NumberOfAdditionalAssignments=1)
    with pytest.raises(aws.exceptions.RequestError, match="XML"):
        aws.create_hit(**HIT | {"Question": HIT["Question"].replace(".org/", ".org/?a&b")})
    aws.update_expiration_for_hit(HITId=key, ExpireAt=0)
    assert mturk.accept("A1") is None
    mturk.balance = Decimal("1.19")
    with pytest.raises(aws.exceptions.RequestError, match="funds"):
        aws.create_hit(**HIT)
    mturk.inject_fault("429")
    with pytest.raises(ClientError, match="ThrottlingException"):
        aws.get_account_balance()
