from contextlib import ExitStack
from datetime import timedelta

import httpx
import numpy as np
import pytest
from sqlalchemy import update

from normstudy.server.db.models import Assignment, Rater, State, get_utc_now
from normstudy.server.recruiting.providers.interface import Submission, SubmissionState
from normstudy.server.recruiting.providers.registry import get_provider
from normstudy.server.recruiting.reconciliation import release_abandoned_slots
from normstudy.server.simulation.client import SurveyClient
from tests.support.lab import RECRUIT_TEMPLATE
from tests.support.processes import start_server, wait_until
from tests.support.studies import ITEMS, RATINGS, edit_study

STRAIGHT_LINE_RATINGS = dict.fromkeys(ITEMS, 50)


def test_entry_is_verified_against_its_submission(prolific):
    prolific.launch()
    valid, returned = prolific.recruit_participant(), prolific.recruit_participant()
    prolific.fake.return_submission(returned.submission)
    invalid_urls = [
        "/?id=anyone",
        valid.link.replace(valid.submission.participant, "someone-else"),
        valid.link.replace(valid.submission.id, "0" * 24),
        valid.link.replace(valid.submission.id, "../studies"),
        returned.link,
    ]
    assert [valid.http.get(link).status_code for link in invalid_urls] == [403] * 5
    assert (
        "This is a preview" in valid.http.get(get_provider(prolific.context).get_entry_url()).text
    )
    assert prolific.query(Rater.pseudonym) == []

    assert valid.start()
    call_count = len(prolific.fake.calls)
    assert valid.start()
    assert SurveyClient(prolific.create_browser(), valid.recruiter_id).start()
    assert len(prolific.fake.calls) == call_count


def test_entry_returns_503_while_api_is_unavailable(prolific):
    prolific.launch()
    rater = prolific.recruit_participant()
    prolific.fake.inject_fault("500", "GET /submissions/", times=6)
    with pytest.raises(httpx.HTTPStatusError, match="503"):
        rater.start()
    assert rater.start()


def test_returned_submission_adds_no_slot_and_replacement_is_admitted(prolific):
    prolific.launch()
    prolific.complete_assignment()
    dropout = prolific.recruit_participant()
    dropout.start()
    prolific.fake.return_submission(dropout.submission)
    prolific.complete_assignment()
    for _ in range(2):
        prolific.fake.return_submission(dropout.submission)
        prolific.run_background_jobs()
    assert prolific.slot_count == 2


def test_excluded_rater_is_paid_and_adds_one_slot(lab):
    lab.launch()
    lab.complete_assignment()
    lab.complete_assignment(STRAIGHT_LINE_RATINGS)
    lab.fake.inject_fault("lost", "PATCH|CreateAdditional")
    for _ in range(2):
        lab.run_background_jobs()
    lab.pay()

    assert (len(lab.list_payments()), lab.slot_count) == (2, 3)
    assert "1 of 2" in lab.run("status")
    lab.complete_assignment()


def test_recruiting_stops_at_budget_when_every_rater_is_excluded(lab):
    lab.restart(("raters = 2", "raters = 2\nreplacements = 50"), ("100.00", "11.00"))
    lab.launch()
    while lab.slot_count > len(lab.query(Rater.pseudonym)):
        lab.complete_assignment(STRAIGHT_LINE_RATINGS)
        lab.run_background_jobs()
    output = lab.pay()

    assert lab.recruit_participant() is None
    assert 9 <= lab.fake.spent <= 11
    assert "Recruiting stops 2 slots short" in output


def test_higher_budget_adds_no_slot_until_next_launch(prolific):
    prolific.restart(("100.00", "2.50"))
    assert "1 more slots are needed, which would cost 2.00" in prolific.launch()
    prolific.restart(("2.50", "50.00"))
    prolific.run_background_jobs()
    assert prolific.slot_count == 1
    prolific.launch()
    assert prolific.slot_count == 2


def test_late_finisher_cannot_exceed_budget(prolific):
    prolific.restart(("100.00", "4.00"))
    prolific.launch()
    late = prolific.recruit_participant()
    late.start()
    late.save(RATINGS)
    prolific.fake.expire_submission(late.submission)
    prolific.complete_assignment()
    prolific.complete_assignment()
    late.finish()

    assert (late.code, "has run out" in late.page) == (None, True)
    output = prolific.pay()
    assert "Committed   4.00 of 4.00" in output
    assert f"if you raise it.\n  {late.recruiter_id}" in output


def test_posting_with_surplus_slot_is_paused_until_slot_is_required(prolific):
    prolific.launch()
    late = prolific.complete_assignment(submit=False)
    prolific.fake.expire_submission(late.submission)
    dropout = prolific.complete_assignment()
    prolific.run_background_jobs()
    assert prolific.recruit_participant() is None

    dropout.http.post(f"{dropout.path}/withdraw")
    prolific.run_background_jobs()
    prolific.complete_assignment()


@pytest.mark.parametrize("status", ["PAUSED", "COMPLETED"])
def test_pause_or_stop_on_provider_website_is_preserved(prolific, status):
    prolific.launch()
    prolific.complete_assignment()
    prolific.restart(("raters = 2", "raters = 3"))
    prolific.postings[0]["status"] = status
    prolific.run_background_jobs()
    assert (prolific.postings[0]["status"], prolific.slot_count) == (status, 2)


def test_two_replicas_add_slot_exactly_once(prolific, database, cli, tmp_path):
    study = tmp_path / "served.toml"
    replicas = [start_server(study, database, "--workers", 1) for _ in range(2)]
    study.write_text(prolific.study_path.read_text().split("[recruit]")[0])
    edit_study(study, append=RECRUIT_TEMPLATE.format("prolific", replicas[0].url))
    with ExitStack() as stack:
        clients = [stack.enter_context(stack.enter_context(r).create_client()) for r in replicas]
        cli("launch", study, "--yes", database=database)
        for ratings, browser in zip((RATINGS, STRAIGHT_LINE_RATINGS), clients, strict=True):
            submission = prolific.fake.create_submission()
            rater = SurveyClient(browser, "", submission.entry_url.removeprefix(replicas[0].url))
            rater.start()
            rater.save(ratings)
            rater.finish()
        wait_until(lambda: prolific.slot_count == 3)
    assert [method for method, _ in prolific.fake.calls].count("PATCH") == 1


def test_abandoned_slot_is_reopened_when_budget_is_exhausted(mturk):
    mturk.restart(("100.00", "3.60"))
    mturk.launch()
    mturk.complete_assignment()
    dropout = mturk.recruit_participant()
    dropout.start()
    mturk.run_background_jobs()
    mturk.fake.abandon(dropout.submission)
    mturk.set_assignments_overdue()
    mturk.run_background_jobs()
    mturk.complete_assignment()


@pytest.mark.parametrize("is_rejected", [False, True])
def test_submission_without_finished_assignment_is_replaced(prolific, is_rejected):
    prolific.launch()
    prolific.complete_assignment()
    dropout = prolific.recruit_participant()
    dropout.start()
    prolific.fake.complete(dropout.submission, "NOCODE")
    if is_rejected:
        prolific.fake.reject(dropout.submission)
    else:
        prolific.run_background_jobs()
    prolific.complete_assignment()


def test_stop_with_all_slots_occupied_persists_until_resume(prolific):
    prolific.launch()
    first, second = (
        prolific.complete_assignment(),
        prolific.complete_assignment(STRAIGHT_LINE_RATINGS, submit=False),
    )
    prolific.fake.state.stopped_ids.add(first.submission.study_id)
    prolific.postings[0]["status"] = "COMPLETED"
    prolific.run_background_jobs()
    prolific.submit(second)
    prolific.run_background_jobs()

    assert (prolific.slot_count, "paused or stopped" in prolific.run("status")) == (2, True)
    prolific.run("pause", "--resume")
    prolific.complete_assignment()


def test_resume_fails_if_stopped_posting_cannot_restart(prolific):
    prolific.launch()
    prolific.postings[0]["status"] = "COMPLETED"
    assert "only an additional slot restarts" in prolific.run("pause", "--resume", fails=True)


def test_slot_count_follows_stopping_rule_and_status_forecasts_it(prolific):
    true_values = {f"w{number}": 20 + 2 * number for number in range(30)}
    items = ('"ant", "cat", "dog", "horse", "whale"]', str(list(true_values))[1:])
    prolific.restart(items, ("raters = 2", "raters = 40\nreliability = 0.9"))
    prolific.launch()
    rng, slot_counts = np.random.default_rng(0), []
    while (open_slots := prolific.slot_count - len(prolific.query(Rater.pseudonym))) > 0:
        for _ in range(open_slots):
            noisy = {item: value + rng.normal(0, 18) for item, value in true_values.items()}
            prolific.complete_assignment(
                {item: int(np.clip(value, 0, 100)) for item, value in noisy.items()}
            )
        slot_counts.append(prolific.slot_count)
        prolific.run_background_jobs()
        if len(slot_counts) == 1:
            first_row = prolific.run("status").splitlines()[1]

    assert slot_counts[0] == 6 < slot_counts[-1] < 25
    assert int(first_row.split()[-1]) == pytest.approx(slot_counts[-1] - 6, abs=6)
    assert "stopped: reliability reached 0.9" in prolific.run("status")


def test_slot_is_released_when_submissions_exceed_query_parameter_limit(open_lab, database):
    with open_lab("prolific", database) as lab:
        lab.launch()
        dropout = lab.recruit_participant()
        dropout.start()
        ids = [dropout.submission.id, *map(str, range(300_000))]
        submissions = [Submission(key, "", SubmissionState.RELEASED, "") for key in ids]
        release_abandoned_slots(lab.context, submissions)
        assert lab.query(Assignment.state) == [(State.EXPIRED,)]


def drop_submission(lab, rater):
    """Expire the submission, so that the provider offers its slot to another participant."""
    (lab.fake.expire_submission if lab.service == "prolific" else lab.fake.abandon)(
        rater.submission
    )


def test_replacement_of_timed_out_finisher_is_admitted_and_paid(lab):
    lab.launch()
    lab.complete_assignment()
    drop_submission(lab, lab.complete_assignment(submit=False))
    replacement = lab.complete_assignment()
    lab.pay()
    assert replacement.recruiter_id in dict(lab.list_payments())
    lab.run_background_jobs()
    assert (lab.slot_count, lab.recruit_participant()) == (2, None)


def test_surplus_slot_is_paused_while_others_fill_quota(prolific):
    prolific.launch()
    drop_submission(prolific, prolific.complete_assignment(submit=False))
    active = prolific.recruit_participant()
    active.start()
    prolific.run_background_jobs()
    assert prolific.recruit_participant() is None

    prolific.fake.return_submission(active.submission)
    prolific.run_background_jobs()
    prolific.complete_assignment()


def test_posting_is_paused_before_overdue_finisher_times_out(lab):
    lab.restart(("100.00", "4.00"))
    lab.launch()
    lab.complete_assignment()
    overdue = lab.complete_assignment(submit=False)
    with lab.database.write() as connection:
        connection.execute(
            update(Assignment).values(finished_at=get_utc_now() - timedelta(minutes=6))
        )
    lab.run_background_jobs()
    drop_submission(lab, overdue)
    assert lab.recruit_participant() is None
