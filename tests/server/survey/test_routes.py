import httpx
import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from normstudy.server.db.models import Answer, Assignment, Base, Consent, Rater
from tests.support.studies import ITEMS, RATINGS


def build_answer(item="ant", rating=10, revision=1, milliseconds=5):
    return {"item": item, "rating": rating, "revision": revision, "milliseconds": milliseconds}


def post_answers(rater, *answers):
    return rater.http.post(f"{rater.path}/answers", json=list(answers))


def get_displayed_ratings(rater):
    return [(row["item"], row.get("rating")) for row in rater.task["rows"]]


def test_completed_task_stores_one_row_per_answer(survey):
    rater = survey.start("ann")
    order = rater.items
    rater.save(RATINGS)
    rater.finish()

    assert survey.read_answers() == sorted(RATINGS.items())
    assert [item for _, item in sorted(survey.query(Answer.position, Answer.item))] == order
    assert survey.query(Assignment.code, Assignment.state) == [(rater.code, "finished")]
    assert survey.query(Consent.text) == [(survey.context.study.consent_text,)]


def test_nothing_is_stored_before_consent(survey):
    browser = survey.create_browser()
    assert "I agree" in browser.get("/?id=ann").text
    assert "Nothing about you was stored" in browser.get("/declined").text
    assert survey.query(Rater.pseudonym) == []


def test_reload_restores_item_order_answers_and_completion_code(survey):
    rater = survey.start("ann")
    order = rater.items
    ratings = dict(zip(order[:3], [5, 50, 95], strict=True))
    rater.save(ratings)

    for request_page in (rater.reload, rater.start):
        request_page()
        assert get_displayed_ratings(rater) == [(item, ratings.get(item)) for item in order]
        assert rater.code is None

    rater.save(RATINGS)
    rater.finish()
    code = rater.code
    for request_page in (rater.reload, rater.start, rater.finish):
        request_page()
        assert rater.code == code
    assert len(code) == 8


def test_repeated_or_out_of_order_save_is_idempotent(survey):
    rater = survey.start("ann")
    post_answers(rater, build_answer(rating=10, revision=1))
    post_answers(rater, build_answer(rating=20, revision=2))
    rows_before = survey.query(Answer.rating, Answer.saved_at)

    for stale_answer in (build_answer(rating=20, revision=2), build_answer(rating=10, revision=1)):
        assert post_answers(rater, stale_answer).status_code == 204

    assert survey.query(Answer.rating, Answer.saved_at) == rows_before
    assert survey.read_answers() == [("ant", 20)]


def test_latest_revision_in_a_batch_is_stored(survey):
    post_answers(
        survey.start("ann"),
        build_answer(rating=20, revision=2),
        build_answer(rating=10, revision=1),
    )
    assert survey.read_answers() == [("ant", 20)]


def test_failed_write_returns_503_without_a_code_and_retries_store_one_row(survey):
    rater = survey.start("ann")

    def reject_writes(_connection, _cursor, statement, *_):
        if statement.startswith(("INSERT", "UPDATE")):
            raise OperationalError(statement, None, OSError("disk I/O error"))

    def assert_unavailable_while_writes_fail(send_request):
        event.listen(survey.database.engine, "before_cursor_execute", reject_writes)
        with pytest.raises(httpx.HTTPStatusError, match="503"):
            send_request()
        event.remove(survey.database.engine, "before_cursor_execute", reject_writes)
        rater.reload()
        assert rater.code is None

    assert_unavailable_while_writes_fail(lambda: rater.save(RATINGS))
    assert survey.read_answers() == []
    rater.save(RATINGS)
    rater.save(RATINGS)
    assert_unavailable_while_writes_fail(rater.finish)
    rater.finish()

    assert rater.code
    assert survey.read_answers() == sorted(RATINGS.items())


def test_finish_requires_every_answer_and_makes_answers_immutable(survey):
    rater = survey.start("ann")
    rater.save({"ant": 1})
    assert rater.http.post(f"{rater.path}/finish", json={}).status_code == 409
    rater.save(RATINGS)
    rater.finish()
    assert post_answers(rater, build_answer(rating=99, revision=99)).status_code == 409
    assert survey.read_answers() == sorted(RATINGS.items())


def test_second_browser_can_continue_but_not_read_or_change_stored_answers(survey):
    first = survey.start("ann")
    first.save({"ant": 1, "cat": 2})

    second = survey.start("ann")
    assert sorted(get_displayed_ratings(second)) == [
        ("dog", None),
        ("horse", None),
        ("whale", None),
    ]
    post_answers(second, build_answer("ant", 99, revision=50), build_answer("dog", 3))
    post_answers(
        second,
        build_answer("dog", 4, revision=2),
        build_answer("horse", 5),
        build_answer("whale", 6),
    )
    first.reload()
    assert dict(get_displayed_ratings(first))["dog"] == 4
    second.finish()

    assert survey.read_answers() == [("ant", 1), ("cat", 2), ("dog", 4), ("horse", 5), ("whale", 6)]


@pytest.mark.parametrize(
    ("invalid_answer", "message"),
    [
        (build_answer(rating=101), "outside 0 to 100"),
        (build_answer(rating=-1), "outside 0 to 100"),
        (build_answer(rating=1.5), "not a whole number"),
        (build_answer(rating="7"), "not a whole number"),
        (build_answer(rating=True), "not a whole number"),
        (build_answer(rating=None), "allow_unknown is false"),
        (build_answer(item="unicorn"), "not an item of this task"),
        (build_answer(item="a\x00"), "not an item of this task"),
        (build_answer(revision=2**70), "less than"),
        (build_answer(milliseconds=-1), "greater than"),
        ({"item": "ant"}, "required"),
    ],
)
def test_invalid_answer_rejects_the_whole_batch_with_a_message(
    sqlite_survey, invalid_answer, message
):
    rater = sqlite_survey.start("ann")
    rater.save({"dog": 50})
    response = post_answers(rater, build_answer("cat"), invalid_answer)
    assert (response.status_code, message in response.text) == (400, True)
    assert sqlite_survey.read_answers() == [("dog", 50)]


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"", 400), (b"[]", 400), (b"\xff", 400), (b"[" * 100_000, 400), (b" " * 1_000_001, 413)],
    ids=["empty", "no answers", "not text", "deep", "large"],
)
def test_malformed_request_is_rejected(sqlite_survey, body, status):
    rater = sqlite_survey.start("ann")
    assert rater.http.post(f"{rater.path}/answers", content=body).status_code == status


@pytest.mark.parametrize("name", ["", " ", "a" * 129, "a\x00b", "a\nb"])
def test_invalid_id_gets_an_error_page(survey, name):
    response = survey.create_browser().get("/", params={"id": name})
    assert (response.status_code, "lacks a participant id" in response.text) == (400, True)


def test_forged_tokens_and_cross_site_posts_are_rejected(sqlite_survey):
    rater = sqlite_survey.start("ann")
    assert rater.http.get(rater.path.replace("/task/", "/task/1")).status_code == 404
    assert rater.http.post("/consent", data={"ticket": "1.a.bob.xyz"}).status_code == 404
    assert rater.http.post("/consent").status_code == 400
    rater.http.headers["Sec-Fetch-Site"] = "cross-site"
    assert post_answers(rater, build_answer()).status_code == 403
    assert sqlite_survey.read_answers() == []


def test_study_text_and_ids_are_escaped(survey):
    markup = "</script><b>'{low}"
    survey.restart(('"cat"', f'"{markup}"'), ("Animal size", markup), ("little", markup))
    rater = survey.start("\"><b>.é'")
    assert "<b>" not in rater.page
    assert sorted(rater.items) == sorted({*ITEMS, markup} - {"cat"})
    assert survey.query(Rater.recruiter_id) == [("\"><b>.é'",)]


def test_ip_address_is_not_stored(sqlite_survey):
    rater = sqlite_survey.create_client("ann")
    rater.http.headers["X-Forwarded-For"] = "203.0.113.9"
    rater.start()
    rater.save(RATINGS)
    database_dump = str([sqlite_survey.query(table) for table in Base.metadata.sorted_tables])
    assert "ann" in database_dump
    assert "203.0.113.9" not in database_dump
    assert "127.0.0.1" not in database_dump
