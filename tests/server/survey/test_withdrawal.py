import logging

import pytest

from normstudy.server.db.models import Assignment, Consent, Rater, Reply, Withdrawal
from normstudy.server.survey import withdrawal
from normstudy.workflows.collection.tables import collected_ratings
from tests.support.studies import RATINGS, TWO_PAIRS
from tests.support.survey import read_hidden_fields

ETHICS = '[ethics]\nnumber = "IRB-42"\ncontact = "lab@example.org"'


def post_withdrawal(rater):
    return rater.http.post(f"{rater.path}/withdraw", follow_redirects=True)


def test_displayed_consent_text_is_stored_with_the_consent(survey):
    survey.restart(append=ETHICS)
    page = survey.create_browser().get("/?id=ann").text
    assert "IRB-42" in page
    assert "lab@example.org" in page
    survey.restart(("IRB-42", "IRB-43"))
    survey.create_browser().post("/consent", data=read_hidden_fields(page))
    survey.start("bob")

    texts = dict(survey.query(Consent.digest, Consent.text))
    accepted = {
        name: texts[key] for name, key in survey.query(Rater.recruiter_id, Rater.consent_digest)
    }
    assert "IRB-42" in accepted["ann"]
    assert "IRB-43" in accepted["bob"]


def test_withdrawal_during_a_task_deletes_the_data_and_releases_the_slot(survey):
    survey.complete("bob", RATINGS)
    rater = survey.start("ann")
    rater.save({"ant": 77})
    assert "cannot be undone" in rater.http.get(f"{rater.path}/withdraw").text
    assert ("ant", 77) in survey.read_answers()

    for _ in range(2):
        assert "You have withdrawn" in post_withdrawal(rater).text

    assert survey.read_answers() == sorted(RATINGS.items())
    assert survey.query(Rater.recruiter_id) == [("bob",)]
    assert survey.query(Withdrawal.code) == [(None,)]
    late_answers = [{"item": "cat", "rating": 1, "revision": 9, "milliseconds": 1}]
    assert rater.http.post(f"{rater.path}/answers", json=late_answers).status_code == 404
    survey.start("cyd")
    assert not survey.create_client("dee").start()


def test_withdrawal_after_finishing_keeps_only_the_completion_code(survey):
    survey.restart(("raters = 2", "comment_box = true"))
    survey.complete("bob", RATINGS)
    rater = survey.start("PROLIFIC-ann")
    rater.save(dict.fromkeys(RATINGS, 77))
    rater.finish(comment="my private remark")
    post_withdrawal(rater)

    assert survey.query(Withdrawal.code) == [(rater.code,)]
    assert (len(survey.query(Assignment.id)), survey.query(Reply.text)) == (1, [])
    assert 77 not in set(
        collected_ratings(survey.study_path, database=survey.database_url)["rating"]
    )
    for file in survey.study_path.parent.glob("*.sqlite3*"):
        assert b"PROLIFIC-ann" not in file.read_bytes()
        assert b"private remark" not in file.read_bytes()


def test_second_browser_with_the_same_id_cannot_withdraw(survey):
    survey.complete("ann", RATINGS)
    second_browser = survey.create_client("ann")
    second_browser.start()
    assert post_withdrawal(second_browser).status_code == 403
    assert len(survey.read_answers()) == 5


def test_erase_command_deletes_a_participant_after_confirmation(survey, cli):
    def run_erase(*arguments, fails=False):
        return cli(
            "erase", survey.study_path, *arguments, database=survey.database_url, fails=fails
        )

    survey.complete("ann", RATINGS)
    assert "Permanently delete" in run_erase("ann", fails=True)
    assert "No participant has the id" in run_erase("anne", "--yes", fails=True)
    assert len(survey.read_answers()) == 5
    run_erase("ann", "--yes")
    assert survey.read_answers() == []


@pytest.mark.parametrize(
    ("withdrew", "event"),
    [(True, "A participant withdrew"), (False, "The researcher erased a participant")],
)
def test_deletion_is_logged_once_without_identifiers(sqlite_survey, caplog, withdrew, event):
    survey = sqlite_survey
    survey.restart(TWO_PAIRS, ("raters = 2", "tasks_per_rater = 2"))
    caplog.set_level(logging.DEBUG, logger="normstudy")
    rater = survey.complete("PROLIFIC-ann", RATINGS)
    code = rater.code
    assert rater.start_next_task()
    ((pseudonym,),) = survey.query(Rater.pseudonym)

    for _ in range(2):
        if withdrew:
            post_withdrawal(rater)
        else:
            withdrawal.erase_participant(survey.context, "PROLIFIC-ann")

    records = [record for record in caplog.records if record.name.startswith("normstudy")]
    assert [(record.name, record.levelno, record.getMessage()) for record in records] == [
        (withdrawal.__name__, logging.INFO, f"{event} (tasks deleted: 2, finished: 1).")
    ]
    for identifier in ("PROLIFIC-ann", pseudonym, code, rater.path):
        assert identifier.lower() not in str(vars(records[0])).lower()
