"""Several tasks in one paid submission."""

import csv
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from sqlalchemy import event

from normstudy.analysis.data.provenance import get_provenance
from normstudy.server.db.models import Assignment, Quota, Rater, State, Withdrawal
from normstudy.server.management.status.summary import read_study_status
from normstudy.workflows.collection.tables import collected_ratings
from tests.support.lab import SLOT_COST
from tests.support.size import FULL
from tests.support.studies import ITEMS, RATINGS

STRAIGHT_LINE_RATINGS = dict.fromkeys(ITEMS, 50)


def build_study(task_count, tasks_per_rater, raters):
    features = [f"feature{number}" for number in range(task_count)]
    sections = "".join(f'[features.{name}]\nlow = "low"\nhigh = "high"\n' for name in features)
    return (
        f'title = "Pool"\nraters = {raters}\ntasks_per_rater = {tasks_per_rater}\n{sections}'
        f"[categories.animals]\nfeatures = {features}\nitems = {ITEMS}\n"
    )


@pytest.fixture(params=["prolific", "mturk"])
def lab(request, open_lab):
    with open_lab(request.param, study=build_study(3, 2, 2)) as instance:
        yield instance


@pytest.fixture
def prolific(open_lab):
    with open_lab("prolific", study=build_study(3, 2, 2)) as instance:
        yield instance


def start_participant(lab):
    rater = lab.recruit_participant()
    assert rater.start(), rater.page
    return rater


def finish_task(rater, ratings=RATINGS):
    rater.save(ratings)
    rater.finish()


def finish_submission(lab, rater):
    """Do every remaining task and submit. Return the number of tasks."""
    finish_task(rater)
    if rater.code:
        lab.submit(rater)
        return 1
    assert rater.start_next_task()
    return 1 + finish_submission(lab, rater)


def test_check_and_launch_count_one_reward_for_each_participant(prolific):
    output = prolific.run("check")
    assert "Rewards  3 at least, each for up to 2 tasks" in output
    assert "about 5 minutes for 2 tasks" in output
    assert "Budget   6.00 at least; 14.00 with every replacement" in output
    assert "3, at a reward of 1.50 USD for up to 2 tasks" in prolific.launch()


def test_participant_excluded_at_work_is_still_paid_once(prolific):
    prolific.launch()
    rater = start_participant(prolific)
    prolific.run("exclude", rater.recruiter_id, "--reason", "Guessed")
    assert finish_submission(prolific, rater) == 1
    prolific.pay()
    assert [name for name, _ in prolific.list_payments()] == [rater.recruiter_id]


def test_time_limit_covers_every_task(open_lab):
    words = ", ".join(f"'word{number}'" for number in range(496))
    with open_lab("prolific", study=build_study(3, 2, 2).replace("'whale'", words)) as lab:
        assert "likely to take 82 minutes" in lab.run("check")
        lab.launch()
        assert lab.postings[0]["maximum_allowed_time"] == 246


def test_code_appears_only_after_the_last_task_and_is_paid_once(lab):
    lab.launch()
    rater = start_participant(lab)
    first_pair, first_path = rater.pair, rater.path
    finish_task(rater)
    rater.finish()  # a retry assigns no further task
    for page in (rater.page, rater.http.get(first_path).text):
        assert "finished 1 of up to 2 tasks" in page
        assert 'id="code"' not in page
        assert "https://" not in page
    assert "not yet submitted" not in lab.run("status")

    assert lab.open_entry_url(rater.submission).start()
    assert rater.start_next_task()
    assert rater.pair != first_pair
    assert finish_submission(lab, rater) == 1
    assert "another task" not in rater.page
    assert rater.code in rater.http.get(first_path).text
    for _ in range(2):
        lab.pay()
    assert lab.list_payments() == [(rater.recruiter_id, Decimal("1.50"))]
    rows = csv.DictReader(lab.open_dashboard().get("/dashboard/participants.csv").text.splitlines())
    assert [row["code"] for row in rows] == ["", rater.code]
    procedure = get_provenance(collected_ratings(lab.study_path)).procedure
    assert "We recruited them through" in procedure
    assert "1.50 USD each for up to 2 tasks" in procedure


def test_participant_without_further_task_is_paid_in_full_and_stays_complete(lab):
    lab.launch()
    raters = [start_participant(lab) for _ in range(3)]
    assert [finish_submission(lab, rater) for rater in raters] == [2, 2, 1]

    raters[0].http.post(f"{raters[0].path}/withdraw")  # frees tasks that the third has not had
    assert not raters[2].start_next_task()
    assert raters[2].code
    lab.pay()
    assert lab.list_payments() == sorted((r.recruiter_id, Decimal("1.50")) for r in raters)


def test_slot_is_added_when_a_participant_runs_out_of_tasks(lab):
    lab.launch()
    slot_counts = []
    for rater in [start_participant(lab) for _ in range(3)]:
        lab.run_background_jobs()
        slot_counts.append(lab.slot_count)
        finish_submission(lab, rater)
    assert slot_counts == [3, 3, 4]  # only the third participant's own task still lacks a rater
    assert finish_submission(lab, start_participant(lab)) == 1
    lab.run_background_jobs()
    assert (lab.slot_count, lab.query(Quota.taken)) == (4, [(2,)] * 3)


def test_dropout_keeps_finished_task_and_costs_nothing(prolific):
    prolific.launch()
    dropout = start_participant(prolific)
    finish_task(dropout)
    prolific.fake.return_submission(dropout.submission)

    output = prolific.pay()
    assert "Committed   0.00 of" in output
    assert "Left before their last task (1)" in output
    assert "Owed" not in output
    assert sorted(prolific.query(Assignment.state)) == [(State.EXPIRED,), (State.FINISHED,)]


def test_submission_before_the_last_task_is_not_approved(prolific):
    prolific.launch()
    rater = start_participant(prolific)
    finish_task(rater)
    prolific.fake.complete(rater.submission, "NOCODE")
    assert "Submitted there without finishing here (1)" in prolific.pay()
    assert prolific.list_payments() == []


@pytest.mark.parametrize("finished_count", [1, 2])
def test_withdrawal_keeps_the_code_only_after_the_last_task(lab, finished_count):
    lab.launch()
    rater = start_participant(lab)
    for _ in range(finished_count):
        finish_task(rater)
        rater.start_next_task()
    page = rater.http.post(f"{rater.path}/withdraw").text

    code_count = finished_count - 1
    assert page.count('class="code"') == code_count
    assert sum(payee is not None for (payee,) in lab.query(Withdrawal.payee)) == code_count
    assert ("not yet submitted there (1)" in lab.run("status")) == bool(code_count)
    assert lab.query(Quota.taken) == [(0,)] * 3


def test_exhausted_budget_stops_new_participants_but_not_the_next_task(prolific):
    prolific.restart(("100.00", "4.00"))
    prolific.launch()
    late = start_participant(prolific)
    finish_task(late)
    late.start_next_task()
    prolific.fake.expire_submission(late.submission)
    raters = [start_participant(prolific) for _ in range(2)]
    prolific.run_background_jobs()
    assert [finish_submission(prolific, rater) for rater in raters] == [2, 2]

    finish_task(late)
    assert (late.code, "has run out" in late.page) == (None, True)
    assert "Committed   4.00 of 4.00" in prolific.pay()


@pytest.mark.parametrize("edited_count", [1, 3])
def test_task_count_is_fixed_at_launch(prolific, edited_count):
    prolific.launch()
    prolific.restart(("tasks_per_rater = 2", f"tasks_per_rater = {edited_count}"))
    assert "fixed at 2" in prolific.launch(fails=True)
    assert finish_submission(prolific, start_participant(prolific)) == 2


def test_concurrent_finishes_assign_one_next_task(open_lab, database):
    with open_lab("prolific", database, build_study(3, 3, 2)) as lab:
        lab.launch()
        rater = start_participant(lab)
        rater.save(RATINGS)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: rater.finish(), range(4)))
        assert sorted(lab.query(Assignment.nth_task)) == [(1,), (2,)]
        assert sum(taken for (taken,) in lab.query(Quota.taken)) == 2
        assert rater.start_next_task()
        assert finish_submission(lab, rater) == 2
        assert "To be paid  1" in lab.run("status")
        assert rater.code in lab.open_dashboard().get("/dashboard/participants.csv").text


def test_finishing_the_only_task_runs_one_update_and_reads_the_launch(open_lab):
    with open_lab("prolific") as lab:
        lab.launch()
        lab.complete_assignment()
        rater, statements = start_participant(lab), []
        rater.save(RATINGS)
        event.listen(
            lab.database.engine, "before_cursor_execute", lambda *call: statements.append(call[2])
        )
        rater.finish()
        assert [text.split()[0] for text in statements] == ["BEGIN", "UPDATE", "SELECT"]


def run_study(lab, rng):
    """Interleave up to five simulated participants. Return the ids of those who got a code."""
    working, finisher_ids, careless_ids = [], [], set()
    lab.launch()
    while True:
        if not working or rng.random() < 0.15:
            lab.run_background_jobs()
        if len(working) < 5 and (rater := lab.recruit_participant()):
            assert rater.start(), rater.page
            working.append(rater)
            careless_ids |= {rater.recruiter_id} if rng.random() < 0.12 else set()
        if not working:
            return finisher_ids
        rater = working.pop(rng.randrange(len(working)))
        if rng.random() < 0.1:
            lab.fake.return_submission(rater.submission)
            continue
        finish_task(rater, STRAIGHT_LINE_RATINGS if rater.recruiter_id in careless_ids else RATINGS)
        if rater.code:
            lab.submit(rater)
            finisher_ids.append(rater.recruiter_id)
        else:
            assert rater.start_next_task()
            working.append(rater)


@pytest.mark.parametrize("seed", range(3 if FULL else 1))
def test_whole_study_with_dropouts_fills_and_pays_each_finisher_once(open_lab, seed):
    with open_lab("prolific", study=build_study(10, 4, 8)) as lab:
        lab.restart(("raters = 8", "raters = 8\nreplacements = 8"))
        finisher_ids = run_study(lab, random.Random(seed))
        output = lab.pay()

        pairs = read_study_status(lab.context).pairs
        assert min(row.usable_count for row in pairs) == 8
        assert sum(row.excluded_count for row in pairs) > 0
        assert [name for name, _ in lab.list_payments()] == sorted(finisher_ids)
        assert lab.fake.spent == len(finisher_ids) * SLOT_COST
        assert len(finisher_ids) < sum(row.usable_count + row.excluded_count for row in pairs) / 3
        assert "Left before their last task" in output
        assert "short" not in output
        assignments = lab.query(Assignment.rater, Assignment.task_id)
        assert len(set(assignments)) == len(assignments)
        assert max(Counter(rater for rater, _ in assignments).values()) == 4
        assert len(lab.query(Rater.pseudonym)) > len(finisher_ids)


def test_whole_study_stops_at_the_budget(open_lab):
    with open_lab("prolific", study=build_study(10, 4, 8)) as lab:
        lab.restart(("100.00", "21.00"))
        run_study(lab, random.Random(0))
        assert "slots short" in lab.pay()
        assert lab.fake.spent == 20


def test_slots_follow_the_stopping_rule(open_lab):
    true_values = {f"word{number}": 20 + 2 * number for number in range(30)}
    study = build_study(6, 3, 40).replace(str(ITEMS), str(list(true_values)))
    with open_lab("prolific", study=f"reliability = 0.9\n{study}") as lab:
        lab.restart(("100.00", "500.00"))
        lab.launch()
        first_slot_count, rng = lab.slot_count, random.Random(0)
        while rater := lab.recruit_participant():
            rater.start()
            while not rater.code:
                noisy = {item: round(rng.gauss(value, 18)) for item, value in true_values.items()}
                finish_task(rater, {item: min(100, max(0, value)) for item, value in noisy.items()})
                rater.start_next_task()
            lab.submit(rater)
            lab.run_background_jobs()

        assert lab.run("status").count("stopped: reliability reached 0.9") == 6
        assert first_slot_count == 12 < lab.slot_count < len(lab.query(Assignment.id)) / 2
