"""The status is true, and the same in `status`, the dashboard and `analyze`."""

import csv
import html
import io
import subprocess
import sys
from decimal import Decimal

import pytest

from normstudy.analysis.data.provenance import get_provenance
from normstudy.server.management import actions
from normstudy.server.management.status.states import PairState, StudyState
from normstudy.server.management.status.summary import read_study_status
from normstudy.server.recruiting.payments import pay_participants, plan_payment
from normstudy.workflows.collection.tables import collected_ratings
from tests.support.studies import ITEMS, RATINGS

CONSTANT = dict.fromkeys(ITEMS, 3)


def assert_state(survey, cli, expected_state):
    """Check the state, and that the terminal and the dashboard show its words."""
    status = read_study_status(survey.context)
    assert status.state is expected_state
    page = html.unescape(survey.open_dashboard().get("/dashboard").text)
    for text in (cli("status", survey.study_path, database=survey.database_url), page):
        for phrase in (status.state.value, status.explanation, status.fix):
            assert phrase in text
    return status


def test_used_up_replacements_have_a_reason_and_a_fix_that_works(survey, cli):
    survey.restart(("raters = 2", "raters = 4\nreplacements = 1"))
    for name, ratings in zip("abcde", [RATINGS] * 3 + [CONSTANT] * 2, strict=True):
        survey.run_live_cleaning()
        survey.complete(name, ratings)
    assert read_study_status(survey.context).state is StudyState.CLEANING
    survey.run_live_cleaning()
    status = assert_state(survey, cli, StudyState.REPLACEMENTS_USED_UP)
    assert (status.pairs[0].filled_count, status.pairs[0].target_count) == (3, 4)
    assert "Raise replacements to at least 2" in status.fix
    ratings = collected_ratings(survey.study_path, database=survey.database_url)
    assert get_provenance(ratings).notes[:2] == (f"Status: {status.summary}", status.fix)

    survey.restart(("replacements = 1", "replacements = 2"))
    assert read_study_status(survey.context).state is StudyState.CLEANING
    survey.run_live_cleaning()
    assert read_study_status(survey.context).state is StudyState.RECRUITING
    survey.complete("f", RATINGS)
    survey.run_live_cleaning()
    assert assert_state(survey, cli, StudyState.COMPLETE).pairs[0].state is PairState.QUOTA_MET


def test_study_that_stopped_early_is_complete_despite_unreplaced_exclusions(sqlite_survey, cli):
    survey = sqlite_survey
    survey.restart(
        ("raters = 2", "raters = 20\nmin_raters = 8\nreplacements = 0\nreliability = 0.8")
    )
    for index in range(6):
        survey.complete(f"rater{index}", RATINGS | {"dog": 40 + 3 * index, "cat": 30 - index})
    for name in "ab":
        survey.complete(name, CONSTANT)
    survey.run_live_cleaning()
    while (rater := survey.create_client(f"extra{len(survey.read_answers())}")).start():
        rater.save(CONSTANT)
        rater.finish()
        survey.run_live_cleaning()
    (pair,) = assert_state(survey, cli, StudyState.COMPLETE).pairs
    assert (pair.state, pair.filled_count, pair.target_count) == (PairState.RELIABLE, 6, 6)
    assert "so far" not in survey.open_dashboard().get("/dashboard").text.lower()


def test_pause_is_shown_to_researcher_and_participants(sqlite_survey, cli):
    survey, path = sqlite_survey, sqlite_survey.study_path
    late = survey.create_client("late")
    assert "already open" in cli("pause", path, "--resume")
    cli("pause", path)
    assert_state(survey, cli, StudyState.PAUSED)
    assert not late.start()
    assert "This study is paused" in late.page
    assert "Resumed." in cli("pause", path, "--resume")

    survey.complete("a", RATINGS)
    survey.complete("b", RATINGS)
    cli("pause", path)
    assert not late.start()
    assert "This study is full" in late.page
    assert cli("pause", path, "--resume").startswith("No slot was opened.")


def test_kept_flags_are_listed_and_dropouts_are_not_active(survey):
    survey.restart(("raters = 2", "raters = 9"))
    survey.start("dropout")
    survey.set_assignments_overdue()
    rows = csv.DictReader(
        io.StringIO(survey.open_dashboard().get("/dashboard/participants.csv").text)
    )
    assert [row["state"] for row in rows] == ["expired"]
    for index in range(7):
        survey.complete(f"rater{index}", RATINGS | {"dog": 35 + 4 * index})
    survey.complete("reversed", {item: 100 - rating for item, rating in RATINGS.items()})
    survey.run_live_cleaning()
    flags = read_study_status(survey.context).flagged_raters
    assert ("reversed", False) in [(flag.recruiter_id, flag.is_excluded) for flag in flags]
    assert (
        "reversed</bdi></a> on animals/size, kept" in survey.open_dashboard().get("/dashboard").text
    )


def test_headline_counts_people_who_rate_several_lists(sqlite_survey, cli, tmp_path):
    survey, words = sqlite_survey, [f"word{index:02}" for index in range(18)]
    items = (str(ITEMS).replace("'", '"'), str(words))
    survey.restart(("raters = 2", "raters = 3\ntasks_per_rater = 3"), items, append="list_size = 6")
    for name in "abc":
        rater = survey.start(name)
        for _ in range(3):
            rater.save({item: 5 * words.index(item) + ord(name) % 3 for item in rater.items})
            rater.finish()
            rater.start_next_task()
    assert "3 participants finished 9 tasks" in cli("status", survey.study_path)
    output = cli("analyze", survey.study_path, "--out", tmp_path / "out", "--model", "none")
    assert "by 3 participants (9 raters" in " ".join(output.split())
    assert "Status: Waiting for cleaning." in output


def test_launch_reports_what_opened_through_pilot_and_exhausted_budget(prolific, cli):
    lab = prolific
    lab.restart(("raters = 2", "raters = 3"), ("100.00", "4.00"))
    assert_state(lab, cli, StudyState.NOT_LAUNCHED)
    assert "Not launched" in lab.run("pause", "--resume")
    assert "Launched 1 slot " in lab.launch("--pilot", "1")
    assert "already open" in lab.launch("--pilot", "1")
    lab.complete_assignment()
    assert_state(lab, cli, StudyState.SLOT_LIMIT_REACHED)
    assert lab.run("pause", "--resume").startswith("No slot was opened.")
    assert "Launched 1 slot " in lab.launch()
    lab.run("pause")
    assert_state(lab, cli, StudyState.PAUSED)
    assert lab.run("pause", "--resume").startswith("Resumed.")
    lab.complete_assignment()
    lab.pay()

    status = assert_state(lab, cli, StudyState.BUDGET_EXHAUSTED)
    assert (status.spending.paid, status.spending.committed) == (lab.fake.spent, 4)
    assert "recruit.budget to at least 6.00" in status.fix
    output = lab.launch()
    assert ("Launched" in output, "Budget exhausted" in output) == (False, True)
    lab.restart(("4.00", "6.00"))
    assert "Launched 1 slot " in lab.launch()
    lab.complete_assignment()
    lab.run_background_jobs()
    assert_state(lab, cli, StudyState.COMPLETE)


def test_participant_beyond_the_budget_sees_the_closed_page(prolific):
    prolific.launch()
    prolific.restart(("100.00", "2.00"))
    prolific.complete_assignment()
    rater = prolific.recruit_participant()
    prolific.run_background_jobs()
    assert not rater.start()
    assert "This study is closed" in rater.page


def test_plan_has_no_effect_and_only_the_plan_shown_is_confirmed(prolific):
    def confirm(plan):
        return actions.require_plan(actions.compute_plan_digest(plan))

    context = prolific.context
    quote, pilot_quote = actions.plan_launch(context), actions.plan_launch(context, pilot=1)
    with pytest.raises(actions.PlanChangedError):
        actions.run_launch(context, confirm=confirm(pilot_quote))
    assert prolific.postings == []
    assert actions.run_launch(context, confirm=confirm(quote)).added_slots == 2

    assert plan_payment(context).is_empty
    prolific.complete_assignment()
    outdated_bill = plan_payment(context)
    prolific.complete_assignment()
    with pytest.raises(actions.PlanChangedError):
        pay_participants(context, bonus=None, resend=False, confirm=confirm(outdated_bill))
    bill = plan_payment(context)
    assert prolific.list_payments() == []
    pay_participants(context, bonus=None, resend=False, confirm=confirm(bill))
    assert prolific.fake.spent == bill.total_cost == Decimal(4)


def test_status_does_not_import_pandas():
    code = "import sys, normstudy.server.management.actions; sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
