import io
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pandas as pd
import pytest
from sqlalchemy import delete, update

from normstudy.server.context.study_context import open_study_context
from normstudy.server.db.models import Assignment, Payment, Rater, get_utc_now
from normstudy.server.recruiting import payments
from tests.support.lab import parse_submit_form
from tests.support.small_disk import run_on_small_disk
from tests.support.studies import RATINGS

REWARD, BONUS = Decimal("1.50"), Decimal("0.30")
BULK_APPROVE_PATH = "/submissions/bulk-approve/"


def list_expected(raters, amount):
    return sorted((rater.recruiter_id, amount) for rater in raters)


@pytest.fixture
def finishers(lab):
    lab.launch()
    return [lab.complete_assignment(), lab.complete_assignment()]


def test_pay_shows_bill_prompts_and_pays_once(lab, finishers):
    assert "Rewards   2 of 1.50 USD" in lab.run("pay", fails=True)
    assert lab.list_payments() == []
    for _ in range(2):
        assert "Paid        2" in lab.pay("--bonus", BONUS)
    assert (lab.list_payments(), lab.list_payments("bonus")) == (
        list_expected(finishers, REWARD),
        list_expected(finishers, BONUS),
    )


@pytest.mark.parametrize("service", ["prolific", "mturk"])
def test_concurrent_finishes_and_pay_commands_send_one_payment(open_lab, service, database):
    def run_pay(_):
        with open_study_context(lab.study_path, database) as context:
            payments.pay_participants(context, bonus=BONUS, resend=False, confirm=lambda _: None)

    with open_lab(service, database) as lab, ThreadPoolExecutor(4) as pool:
        lab.launch()
        rater = lab.recruit_participant()
        rater.start()
        rater.save(RATINGS)
        list(pool.map(lambda _: rater.finish(), range(2)))
        lab.submit(rater)
        list(pool.map(run_pay, range(4)))
        assert (lab.list_payments(), lab.list_payments("bonus")) == (
            list_expected([rater], REWARD),
            list_expected([rater], BONUS),
        )


def test_every_payment_is_recorded_before_it_is_sent(lab, finishers):
    def assert_recorded(_number, phase):
        if phase == "after":
            assert len(lab.query(Payment.key)) >= len(lab.fake.payments)

    lab.fake.on_call = assert_recorded
    lab.pay("--bonus", BONUS)
    assert len(lab.fake.payments) == 4


def test_larger_bonus_pays_difference_within_budget(lab, finishers):
    lab.pay("--bonus", BONUS)
    lab.pay("--bonus", "0.50")
    assert "raise it by" in lab.pay("--bonus", "50", fails=True)
    assert "decimal point" in lab.pay("--bonus", "0,50", fails=True)
    assert lab.list_payments("bonus") == sorted(
        list_expected(finishers, BONUS) + list_expected(finishers, Decimal("0.20"))
    )


@pytest.mark.parametrize("fault", ["429", "500", "timeout", "lost"])
def test_approvals_succeed_after_any_fault(lab, finishers, fault):
    lab.fake.inject_fault(fault, "(?i)approve", times=2)
    assert "Paid        2" in lab.pay()
    assert lab.list_payments() == list_expected(finishers, REWARD)


def test_bonus_with_lost_response_is_looked_up_and_not_resent(lab, finishers):
    lab.fake.delay_bonuses = True
    lab.fake.inject_fault("lost", "/pay/|SendBonus", times=2)
    outputs = [lab.pay("--bonus", BONUS) for _ in range(2)]
    if lab.service == "prolific":
        assert all("not confirmed (2)" in output for output in outputs)
        lab.fake.process_bonuses()
    assert "not confirmed" not in lab.pay("--bonus", BONUS, "--resend")
    assert lab.list_payments("bonus") == list_expected(finishers, BONUS)


def test_unconfirmed_bonus_is_listed_and_resent_only_with_resend(lab, finishers):
    lab.fake.inject_fault(
        "500", "/pay/|SendBonus", times=len(finishers) if lab.service == "mturk" else 1
    )
    for _ in range(2):
        assert "not confirmed (2)" in lab.pay("--bonus", BONUS)
    assert lab.list_payments("bonus") == []
    lab.pay("--bonus", BONUS, "--resend")
    assert lab.list_payments("bonus") == list_expected(finishers, BONUS)


def test_rejected_bonus_is_sent_by_next_run(lab, finishers):
    lab.fake.inject_fault("429", "/pay/|SendBonus")
    assert "were not sent" in lab.pay("--bonus", BONUS, fails=True)
    lab.pay("--bonus", BONUS)
    assert lab.list_payments("bonus") == list_expected(finishers, BONUS)


def test_status_lists_every_discrepancy_with_prolific(prolific, tmp_path):
    prolific.restart(("raters = 2", "raters = 9"))
    prolific.launch()
    timed_out, unsubmitted = (
        prolific.complete_assignment(submit=False),
        prolific.complete_assignment(submit=False),
    )
    prolific.fake.expire_submission(timed_out.submission)
    unfinished, finisher = prolific.recruit_participant(), prolific.complete_assignment()
    prolific.fake.complete(unfinished.submission, "NOCODE")

    prolific.pay()
    output = prolific.run("status", "--payments", tmp_path / "accounts.csv")
    assert prolific.list_payments() == list_expected([finisher], REWARD)
    sections = {part.split(" (")[0]: part for part in output.split("\n\n")}
    for title, rater in (
        ("Owed: finished here, but cannot be approved there", timed_out),
        ("Finished here, not yet submitted there", unsubmitted),
        ("Submitted there without finishing here", unfinished),
    ):
        assert rater.recruiter_id in sections[title]
    table = pd.read_csv(tmp_path / "accounts.csv", dtype=str).set_index("participant")
    assert table.loc[finisher.recruiter_id, ["amount", "with_fees", "state"]].tolist() == [
        "1.50",
        "2.00",
        "paid",
    ]
    assert table.loc[timed_out.recruiter_id, "state"].startswith("owed")


def test_skipped_approval_is_not_counted_as_paid(prolific):
    def release_during_approval(*_):
        if "bulk-approve" in prolific.fake.calls[-1][1]:
            prolific.fake.return_submission(rater.submission)

    prolific.launch()
    rater = prolific.complete_assignment()
    prolific.fake.on_call = release_during_approval
    output = prolific.pay()
    assert ("Paid        0" in output, "Owed" in output) == (True, True)


def test_withdrawn_finisher_is_paid_once(lab, finishers):
    finishers[0].http.post(f"{finishers[0].path}/withdraw")
    for _ in range(2):
        assert finishers[0].recruiter_id not in lab.pay("--bonus", BONUS)
    assert (lab.list_payments(), lab.list_payments("bonus")) == (
        list_expected(finishers, REWARD),
        list_expected(finishers, BONUS),
    )


def test_long_median_time_suggests_bonus_that_reaches_minimum_rate(prolific):
    prolific.launch()
    for minutes in (14, 16):
        submission = prolific.complete_assignment().submission
        started = datetime.fromisoformat(submission.completed_at) - timedelta(minutes=minutes)
        submission.started_at = started.astimezone(UTC).isoformat()
    assert "6.00 an hour, under the minimum of 8" in prolific.run("status")
    assert "--bonus 0.50" in prolific.run("status")
    assert "minimum" not in prolific.pay("--bonus", "0.50")


def test_mturk_already_approved_error_counts_as_success(mturk):
    def approve_first(_number, phase):
        if (mturk.fake.calls[-1][1], phase) == ("ApproveAssignment", "before"):
            mturk.fake.approve(rater.submission)

    mturk.launch()
    rater = mturk.complete_assignment()
    mturk.fake.on_call = approve_first
    assert "Paid        1" in mturk.pay()


def test_reused_assignment_id_keeps_two_records_and_pays_submitting_worker(mturk):
    mturk.restart(("raters = 2", "raters = 1"))
    mturk.launch()
    first = mturk.recruit_participant()
    first.start()
    first.save({"ant": 99})
    mturk.fake.abandon(first.submission)
    second = mturk.complete_assignment()
    mturk.pay()

    assert first.submission.id == second.submission.id
    assert len(mturk.query(Rater.pseudonym)) == len(mturk.query(Assignment.id)) == 2
    assert mturk.list_payments() == list_expected([second], REWARD)


def test_submit_form_is_shown_again_and_posts_only_to_mturk(mturk):
    mturk.launch()
    rater = mturk.complete_assignment(submit=False)
    assert "not yet submitted" in mturk.pay()
    mturk.fake.abandon(rater.submission)
    mturk.fake.accept("ASOMEONEELSE")
    mturk.fake.submit_to = "https://elsewhere.example"

    second_visit = mturk.open_entry_url(mturk.fake.accept(rater.recruiter_id))
    second_visit.start()
    assert parse_submit_form(second_visit.page)[0] == "https://www.mturk.com/mturk/externalSubmit"
    assert (
        "https://www.mturk.com"
        in second_visit.http.get(second_visit.path).headers["Content-Security-Policy"]
    )
    mturk.submit(second_visit)
    mturk.pay()
    assert mturk.list_payments() == list_expected([rater], REWARD)


@pytest.mark.parametrize("submission_count", [0, 20, 21, 100, 101, 5000])
def test_status_lists_every_submission_with_one_request_per_page(lab, submission_count):
    lab.restart(("raters = 2", "raters = 5000"), ("100.00", "20000.00"))
    lab.launch()
    for number in range(submission_count):
        if lab.service == "prolific":
            lab.fake.complete(lab.fake.create_submission(), "NOCODE")
        else:
            submission = lab.fake.accept(f"AW{number}")
            lab.fake.submit(submission, {"assignmentId": submission.id, "code": "x"})
    lab.fake.calls.clear()

    output = lab.run("status")
    assert output.count("AWAITING REVIEW") + output.count("  Submitted,") == submission_count
    page_count = max(1, -(-submission_count // 100))
    empty_page_count = int(lab.service == "mturk")
    assert len(lab.fake.calls) <= 1 + page_count + empty_page_count


def test_bonuses_listed_only_by_provider_are_not_paid_again(lab, finishers):
    lab.pay("--bonus", BONUS)
    with lab.database.write() as connection:  # as after restoring an earlier backup
        connection.execute(delete(Payment))
    lab.pay("--bonus", "0.50")
    assert lab.list_payments("bonus") == sorted(
        list_expected(finishers, BONUS) + list_expected(finishers, Decimal("0.20"))
    )
    assert "--resend needs --bonus" in lab.pay("--resend", fails=True)


def test_amounts_owed_to_others_do_not_block_due_reward(prolific):
    prolific.restart(("100.00", "4.00"))
    prolific.launch()
    prolific.fake.expire_submission(prolific.complete_assignment(submit=False).submission)
    finisher = prolific.complete_assignment()
    prolific.fake.complete(prolific.recruit_participant().submission, "NOCODE")
    prolific.pay()
    assert prolific.list_payments() == list_expected([finisher], REWARD)


def test_bonus_cannot_use_budget_reserved_for_participant_on_consent_page(prolific):
    prolific.restart(("100.00", "4.00"))
    prolific.launch()
    prolific.complete_assignment()
    prolific.recruit_participant()
    assert "raise it by 0.40" in prolific.pay("--bonus", BONUS, fails=True)


def test_finisher_with_expired_mturk_assignment_is_owed(mturk):
    mturk.launch()
    rater = mturk.complete_assignment(submit=False)
    mturk.set_assignments_overdue()
    assert f"manually on the service.\n  {rater.recruiter_id}" in mturk.run("status")


def test_withdrawal_before_submission_keeps_payment(lab):
    lab.launch()
    rater = lab.complete_assignment(submit=False)
    rater.page = rater.http.post(f"{rater.path}/withdraw").text
    lab.submit(rater)
    lab.pay()
    assert (lab.list_payments(), lab.read_answers()) == (list_expected([rater], REWARD), [])


def read_participant_codes(survey):
    content = survey.open_dashboard().get("/dashboard/participants.csv").content
    return pd.read_csv(io.BytesIO(content), dtype=str)["code"].tolist()


def test_participants_csv_has_codes_that_were_shown(lab, finishers):
    finishers[1].http.post(f"{finishers[1].path}/withdraw")
    assert read_participant_codes(lab) == [rater.code for rater in finishers]


def test_participants_csv_has_fixed_pool_code(sqlite_survey):
    sqlite_survey.restart(append='[recruit]\nservice = "link"\ncompletion_code = "THANKS"')
    assert [sqlite_survey.complete("ann", RATINGS).code] == read_participant_codes(sqlite_survey)


def test_pay_waits_for_background_approvals(prolific):
    def process_after_second_poll(*_):
        calls = [path for _, path in prolific.fake.calls]
        if (
            BULK_APPROVE_PATH in calls
            and calls[calls.index(BULK_APPROVE_PATH) :].count("/submissions/") > 1
        ):
            prolific.fake.process_approvals()

    prolific.launch()
    prolific.complete_assignment()
    prolific.fake.delay_approvals, prolific.fake.on_call = True, process_after_second_poll
    assert "Paid        1\nTo be paid  0" in prolific.pay()


def test_pending_approval_is_billed_again_only_after_timeout(prolific):
    prolific.launch()
    rater = prolific.complete_assignment()
    prolific.fake.delay_approvals = True
    outputs = [prolific.pay(), prolific.pay(), prolific.run("status")]
    for output in outputs:
        assert "Approved    1, which the service is still processing\nTo be paid  0" in output
    assert "Rewards" not in outputs[1]
    assert prolific.fake.calls.count(("POST", BULK_APPROVE_PATH)) == 1

    prolific.fake.pending_approvals.clear()  # Prolific dropped it
    prolific.fake.delay_approvals = False
    with prolific.database.write() as connection:
        connection.execute(update(Payment).values(at=get_utc_now() - timedelta(minutes=16)))
    assert "Paid        1" in prolific.pay()
    assert prolific.list_payments() == list_expected([rater], REWARD)


def test_payments_file_on_full_disk_is_absent_not_truncated(prolific, tmp_path):
    prolific.launch()
    prolific.complete_assignment()
    disk = tmp_path / "disk"
    result = run_on_small_disk(disk, 0, "status", prolific.study_path, "--payments", disk / "a.csv")
    assert (result.returncode, list(disk.iterdir())) == (1, [])
    assert result.stderr.endswith("a.csv: No space left on device.\n")
