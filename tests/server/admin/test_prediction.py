"""A lab's member asks a hosted model, which is a fake on loopback."""

import re

import pytest

from normstudy.errors import NormstudyError
from normstudy.server.jobs.kinds import JOB_KINDS, JobInput
from normstudy.server.lab.audit import Action, read_records
from tests.fakes.chat_server import KEY, FakeChatServer
from tests.support.studies import RATINGS

PAGE = "/admin/studies/test/model"


def predict_ratings(prompt):
    return {(str(RATINGS[prompt.split("\n\n")[-2]]),): 1}


@pytest.fixture
def server(monkeypatch):
    with FakeChatServer(predict_ratings) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


def read_form(browser):
    page = browser.get(PAGE, params={"model": "gpt-test"}).text
    assert f"takes {len(RATINGS)} requests and about" in page
    return dict(re.findall(r'type="hidden" name="(model|digest)" value="([^"]+)"', page))


def test_member_confirms_cost_and_gets_predictions_and_report(site, server):
    ann = site.add_member("ann@lab.test", budget=10)
    site.create_study(ann)
    ann.submit("/admin/studies/test/launch").raise_for_status()
    for index in range(2):
        site.complete_task("test", f"participant-{index}")
    form = read_form(ann)
    assert "has changed" in ann.submit(PAGE, form | {"model": "larger"}).json()["error"]
    assert (site.lab.jobs.list_jobs(), server.requests) == ([], [])
    ann.submit(PAGE, form).raise_for_status()
    assert "already rating" in ann.submit(PAGE, form).json()["error"]
    site.run_jobs()
    page = ann.get(PAGE).text
    files = {
        url.rpartition("/")[2]: ann.get(url).text
        for url in re.findall(r'"(/[^"]+/results/[^"]+)"', page)
    }
    assert (
        files["predicted.csv"].count("expected rating") == len(RATINGS) == len(server.requests)
    ), page
    assert "We asked openai:gpt-test" in files["report.html"]
    assert "participant" not in str(server.requests)
    [record] = [r for r in read_records(site.lab.control) if r.action == Action.ASK_MODEL]
    assert re.match(rf"gpt-test at 127.0.0.1:\d+, {len(RATINGS)} requests, about", record.detail)
    assert KEY not in "".join([page, *files.values()])


def test_member_needs_the_right_to_spend_and_a_server(site, server, monkeypatch):
    bob = site.add_member("bob@lab.test")
    site.create_study(bob)
    form = read_form(site.owner)
    assert "right to spend" in bob.get(PAGE, params={"model": "gpt-test"}).text
    assert "right to spend" in bob.submit(PAGE, form).json()["error"]
    for name in server.environment:
        monkeypatch.delenv(name)
    assert "no model server" in site.owner.submit(PAGE, form).json()["error"]
    assert not site.lab.jobs.list_jobs()


def test_job_sends_no_more_than_was_confirmed(server, study_path, tmp_path):
    host = f"127.0.0.1:{server.server_port}"
    quote = {"model": "m", "host": host, "request_count": 2, "token_count": 10**6, "example": ""}
    with pytest.raises(NormstudyError, match="changed after the cost was confirmed"):
        JOB_KINDS["prediction"](JobInput({"quote": quote}, tmp_path, study_path, None), print)
    assert not server.requests
