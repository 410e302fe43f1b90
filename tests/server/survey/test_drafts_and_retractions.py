import json
import re

from normstudy.server.db.models import Reply, ReplyDraft
from normstudy.workflows.collection.tables import read_collected_tables
from tests.support.studies import RATINGS

QUESTIONS = '[questions]\nage = {text = "Age?", kind = "number"}\njob = {text = "Job?"}'
ALLOW_UNKNOWN = "[scale]\nallow_unknown = true"


def post_draft(rater, revision, **replies):
    return rater.http.post(f"{rater.path}/replies", json={"replies": replies, "revision": revision})


def get_page_draft(rater):
    rater.reload()
    return json.loads(re.search(r'id="draft">(.*?)</script>', rater.page)[1])


def post_answer(rater, revision, rating=None, **extra):
    answer = {"item": "ant", "rating": rating, "revision": revision, "milliseconds": 900, **extra}
    return rater.http.post(f"{rater.path}/answers", json=[answer])


def test_draft_keeps_its_latest_revision_and_is_private(survey):
    survey.restart(append=QUESTIONS)
    rater = survey.start("ann")
    assert post_draft(rater, 2, age="31", job="</script>\0", other="x").status_code == 204
    assert post_draft(rater, 1, age="3").status_code == 204

    assert get_page_draft(rater) == {"replies": {"age": "31", "job": "</script>"}, "revision": 2}
    assert get_page_draft(survey.start("ann")) is None


def test_finishing_keeps_other_browsers_replies_but_not_cleared_ones(survey):
    survey.restart(append=QUESTIONS)
    first, second = survey.start("ann"), survey.start("ann")
    post_draft(first, 1, age="31", job="")
    post_draft(second, 2, age="", job="typed, then cleared")
    second.save(RATINGS)
    second.finish(age="", job="")

    assert survey.query(Reply.question, Reply.text) == [("age", "31")]
    assert survey.query(ReplyDraft.replies) == []
    assert post_draft(first, 3, age="32").status_code == 409


def test_withdrawal_deletes_the_draft(survey):
    survey.restart(append=QUESTIONS)
    rater = survey.start("ann")
    post_draft(rater, 1, job="private")
    assert len(survey.query(ReplyDraft.replies)) == 1
    rater.http.post(f"{rater.path}/withdraw")
    assert survey.query(ReplyDraft.replies) == []
    assert post_draft(rater, 2, job="private").status_code == 404


def test_overlong_draft_is_rejected_and_the_earlier_one_stays(sqlite_survey):
    sqlite_survey.restart(append=QUESTIONS)
    rater = sqlite_survey.start("ann")
    post_draft(rater, 1, job="baker")
    response = post_draft(rater, 2, job="x" * 5001)
    assert (response.status_code, "'job' is over 5,000" in response.text) == (400, True)
    assert get_page_draft(rater)["replies"] == {"job": "baker"}


def test_retracted_answer_is_unanswered_even_after_a_late_retry(survey):
    survey.restart(append=ALLOW_UNKNOWN)
    survey.complete("bob", RATINGS)
    rater = survey.start("ann")
    rater.save(RATINGS | {"ant": None})
    for response in (post_answer(rater, 3, retracted=True), post_answer(rater, 1)):
        assert response.status_code == 204

    rater.reload()
    assert {"item": "ant", "revision": 3} in rater.task["rows"]
    assert rater.http.post(f"{rater.path}/finish", json={}).status_code == 409
    unfinished = read_collected_tables(survey.study_path, database=survey.database_url)[
        "unfinished"
    ]
    assert sorted(unfinished["item"]) == ["cat", "dog", "horse", "whale"]

    other_browser = survey.start("ann")
    assert other_browser.items == ["ant"]
    assert post_answer(other_browser, 4).status_code == 204
    other_browser.finish()
    assert other_browser.code


def test_retraction_with_a_rating_is_rejected(sqlite_survey):
    sqlite_survey.restart(append=ALLOW_UNKNOWN)
    response = post_answer(sqlite_survey.start("ann"), 1, rating=5, retracted=True)
    assert (response.status_code, sqlite_survey.read_answers()) == (400, [])
