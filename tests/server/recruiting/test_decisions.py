"""The researcher's decisions about participants, and rejections on the provider's website."""

from decimal import Decimal

import pandas as pd
import pytest

from normstudy.analysis.pipeline import analyze
from normstudy.analysis.report.methods import format_methods
from normstudy.server.db.models import Answer, Decision, Exclusion, Flag, Quota, Rater
from normstudy.server.survey.withdrawal import erase_participant
from normstudy.workflows.export import export
from normstudy.workflows.sources import load_source
from tests.support.studies import RATINGS, TWO_PAIRS

REASON = "=Jane Doe <b>used</b> a chatbot"


def fill_slots(lab):
    """Recruit until the provider has no slot, and return the finishers."""
    raters = []
    lab.run_background_jobs()
    while rater := lab.recruit_participant():
        assert rater.start(), rater.page
        rater.save(RATINGS)
        rater.finish()
        lab.submit(rater)
        raters.append(rater)
        lab.run_background_jobs()
    return raters


def assert_paid_once(lab, raters):
    for _ in range(2):
        output = lab.pay()
    assert lab.list_payments() == sorted((rater.recruiter_id, Decimal("1.50")) for rater in raters)
    assert "owed:" not in output.lower()


def test_excluded_participant_is_replaced_paid_and_reported(prolific, tmp_path):
    prolific.launch()
    cheater, honest = fill_slots(prolific)
    prolific.run("exclude", cheater.recruiter_id.upper(), "--reason", REASON)
    (replacement,) = fill_slots(prolific)
    assert_paid_once(prolific, [cheater, honest, replacement])
    assert len(prolific.query(Answer.rating)) == 3 * len(RATINGS)
    assert not prolific.open_entry_url(cheater.submission).start()

    prolific.run("analyze", "--cleaning", "none", "--out", tmp_path / "results")
    raters = pd.read_csv(tmp_path / "results" / "raters.csv").query("excluded")
    assert raters["reason_code"].tolist() == ["researcher"]
    assert raters["decision_reason"].item().endswith(REASON)
    assert raters["decision_reason"].item()[0] != "="
    assert pd.to_datetime(raters["decided_at"]).notna().all()

    export(prolific.study_path, tmp_path / "shared")
    shared_paths = [tmp_path / "results" / "report.html", *(tmp_path / "shared").rglob("*.*")]
    assert not any("Jane" in path.read_text() for path in shared_paths)
    for cleaning in ("standard", "grand2022", "none"):
        analysis = analyze(load_source(tmp_path / "shared").ratings, cleaning=cleaning)
        assert analysis.raters.query("excluded")["rater"].tolist() == raters["rater"].tolist()
        assert analysis.norms["n"].tolist() == [2] * len(RATINGS)
        assert "on individual review (n = 1)" in format_methods(analysis)


def test_rejected_participant_is_replaced_and_not_owed(lab):
    lab.launch()
    rejected, honest = fill_slots(lab)
    lab.fake.reject(rejected.submission)
    lab.run_background_jobs()
    (replacement,) = fill_slots(lab)
    assert lab.query(Exclusion.source, Exclusion.reason_code) == [("provider", "rejected")]
    assert_paid_once(lab, [honest, replacement])
    output = lab.run("exclude", rejected.recruiter_id, "--keep", "--reason", "x", fails=True)
    assert "approve the submission there" in output


def test_overturned_rejection_is_usable_again(prolific):
    prolific.launch()
    rejected, _ = fill_slots(prolific)
    prolific.fake.reject(rejected.submission)
    prolific.run_background_jobs()
    assert prolific.query(Decision.kind) == [("rejected",)]
    prolific.fake.approve(rejected.submission)
    assert fill_slots(prolific) == []
    prolific.run_live_cleaning()
    assert prolific.query(Decision.kind) == prolific.query(Exclusion.reason) == []


def test_keep_and_undo_change_the_quota_at_once(open_lab, database):
    with open_lab("prolific", database) as lab:
        lab.restart(("raters = 2", "raters = 2\nattention_checks = 1"))
        lab.launch()
        rater = lab.recruit_participant()
        rater.start()
        rater.save(RATINGS | dict.fromkeys(rater.task["checks"], 50))
        rater.finish()
        ((pseudonym,),) = lab.query(Rater.pseudonym)
        for options, exclusions, flags in [
            (["--keep", "--reason", "x"], [], [("kept",)]),
            (["--reason", "x"], [("researcher",)], []),
            (["--undo"], [("attention_checks",)], []),
            (["--reason", "x"], [("researcher",)], []),
        ]:
            lab.run("exclude", pseudonym, *options)
            assert lab.query(Exclusion.reason_code) == exclusions
            assert lab.query(Flag.reason_code) == flags
            assert lab.query(Quota.replacements) == [(len(exclusions),)]
        erase_participant(lab.context, rater.recruiter_id)
        assert lab.query(Decision.reason) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["exclude", "nobody", "--reason", "x"], 'No participant has the id or pseudonym "nobody"'),
        (["exclude", "ann"], "--reason is required"),
        (["exclude", "ann", "--reason", " "], "reason must be text of 1 to 500 characters, got 0"),
        (["exclude", "ann", "--undo"], 'no decision about "ann"'),
        (["exclude", "ann", "--undo", "--keep"], "cannot be combined"),
        (["analyze", "--drop", "rater=ann", "--out", "unused"], "normstudy exclude"),
    ],
)
def test_invalid_decision_changes_nothing(sqlite_survey, cli, arguments, message):
    sqlite_survey.complete("ann", RATINGS)
    assert message in cli(arguments[0], sqlite_survey.study_path, *arguments[1:], fails=True)
    assert sqlite_survey.query(Decision.kind) == []


def test_excluded_participant_gets_no_further_task(survey, cli):
    survey.restart(TWO_PAIRS, ("raters = 2", "raters = 2\ntasks_per_rater = 2"))
    rater = survey.complete("ann", RATINGS)
    cli("exclude", survey.study_path, "ann", "--reason", "x", database=survey.database_url)
    task_path = rater.path
    assert not rater.start_next_task()
    cli("exclude", survey.study_path, "ann", "--undo", database=survey.database_url)
    rater.path = task_path
    assert rater.start_next_task()
