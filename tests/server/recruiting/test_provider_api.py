"""Pagination, rate limits and timeouts of the providers' APIs."""

import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from normstudy.server.simulation.client import SurveyClient
from tests.support.lab import RECRUIT_TEMPLATE
from tests.support.processes import start_server, wait_until
from tests.support.studies import RATINGS, STUDY, edit_study


@pytest.mark.parametrize("other_count", [20, 99, 100, 250])
def test_workspace_and_project_are_resolved_on_any_page(prolific, other_count):
    others = [{"id": f"{index:024x}", "title": f"Other {index}"} for index in range(other_count)]
    prolific.fake.other_workspaces = prolific.fake.other_projects = others
    prolific.restart(append='workspace = "The lab"\nproject = "Norms"')
    prolific.launch()
    assert prolific.postings[0]["project"] == prolific.fake.project_id


def test_description_keeps_line_breaks_and_escapes_html(prolific):
    prolific.restart(append='description = "Rate <b>words</b>.\\n\\nIt takes 5 minutes."')
    prolific.launch()
    expected = "<p>Rate &lt;b&gt;words&lt;/b&gt;.</p><p>It takes 5 minutes.</p>"
    assert prolific.postings[0]["description"] == expected


def test_pagination_that_never_advances_is_an_error(lab):
    def stop_infinite_loop(number, _phase):
        if number > first_call + 50:
            lab.fake.ignores_page_number = lab.fake.ignores_next_token = False

    lab.restart(("raters = 2", "raters = 101"), ("100.00", "400.00"))
    lab.launch()
    lab.complete_assignment()
    while lab.service == "prolific" and lab.fake.create_submission():
        pass
    first_call = len(lab.fake.calls)
    lab.fake.ignores_page_number = lab.fake.ignores_next_token = True
    lab.fake.on_call = stop_infinite_loop
    assert "did not end after" in lab.pay(fails=True)
    assert lab.list_payments() == []


@pytest.mark.parametrize("is_date", [False, True])
def test_retry_after_delays_next_request(prolific, is_date):
    def record_call(_number, phase):
        if phase == "before" and "approve" in prolific.fake.calls[-1][1]:
            prolific.fake.retry_after = formatdate(time.time() + 2, usegmt=True) if is_date else 1
        if phase == "before" and prolific.fake.retry_after:
            call_times.append(time.monotonic())

    prolific.launch()
    prolific.complete_assignment()
    call_times, prolific.fake.on_call = [], record_call
    prolific.fake.inject_fault("429", "approve")
    assert "Paid        1" in prolific.pay()
    assert call_times[1] - call_times[0] >= 1


def test_long_retry_after_fails_without_further_requests(prolific):
    prolific.fake.retry_after = 3600
    prolific.fake.inject_fault("429")
    assert "no requests in the next 3,600 seconds" in prolific.launch(fails=True)
    assert len(prolific.fake.calls) == 1


@pytest.mark.parametrize("header", ["soon", "-5", "1e999"])
def test_malformed_retry_after_is_ignored(prolific, header):
    prolific.fake.retry_after = header
    prolific.fake.inject_fault("429")
    assert "Launched" in prolific.launch()


@pytest.fixture
def server(prolific, cli, tmp_path):
    """A real server whose study is launched on the fake Prolific."""
    path = tmp_path / "served.toml"
    server = start_server(path)
    path.write_text(STUDY + RECRUIT_TEMPLATE.format("prolific", server.url))
    edit_study(path, ("raters = 2", "raters = 50"))
    with server:
        cli("launch", path, "--yes")
        yield server


def request_entry_page(server, submission):
    with server.create_client() as http:
        return http.get(submission.entry_url).status_code


def test_hanging_api_does_not_block_saves(prolific, server):
    fake = prolific.fake
    with server.create_client() as http, ThreadPoolExecutor(40) as pool:
        rater = SurveyClient(http, "", fake.create_submission().entry_url)
        rater.start()
        fake.calls.clear()
        fake.hang_seconds = 25
        fake.inject_fault("timeout", r"GET /submissions/\w", times=16)
        futures = [
            pool.submit(request_entry_page, server, fake.create_submission()) for _ in range(40)
        ]
        wait_until(lambda: sum(path != "/submissions/" for _, path in fake.calls) >= 16)

        start = time.monotonic()
        rater.save(RATINGS)
        assert time.monotonic() - start < 6
        assert 503 in [future.result() for future in futures]
        assert time.monotonic() - start < 20
    assert request_entry_page(server, fake.create_submission()) == 200


def test_concurrent_entries_are_admitted_when_api_is_slow(prolific, server):
    submissions = [prolific.fake.create_submission() for _ in range(50)]
    prolific.fake.on_call = lambda *_: time.sleep(0.15)
    with ThreadPoolExecutor(50) as pool:
        assert set(pool.map(lambda each: request_entry_page(server, each), submissions)) == {200}
