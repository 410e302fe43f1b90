"""The idle timeout of unanswered entries, and their rate limit per client."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
import pytest
from sqlalchemy import update

from normstudy.server.db.models import Assignment, Base, Quota, Rater, get_utc_now
from normstudy.server.simulation.client import SurveyClient
from tests.support.studies import RATINGS, TWO_PAIRS

MANY_SLOTS = ("raters = 2", "raters = 2000")


def set_elapsed_minutes(survey, minutes):
    with survey.database.write() as connection:
        connection.execute(
            update(Assignment).values(started_at=get_utc_now() - timedelta(minutes=minutes))
        )


def create_client(survey, name, forwarded_for):
    rater = survey.create_client(name)
    rater.http.headers["X-Forwarded-For"] = forwarded_for
    return rater


def test_slot_without_answers_is_released_after_five_minutes(survey):
    survey.start("idle")
    survey.start("working").save({"ant": 1})
    set_elapsed_minutes(survey, 4)
    assert not survey.create_client("ann").start()

    set_elapsed_minutes(survey, 6)
    assert survey.create_client("ann").start()
    assert not survey.create_client("bob").start()


def test_first_answer_reclaims_a_slot_released_as_idle(survey):
    survey.restart(("raters = 2", "raters = 1"))
    idle_rater = survey.start("slow")
    set_elapsed_minutes(survey, 6)
    survey.complete("ann", RATINGS)

    idle_rater.reload()
    idle_rater.save({"ant": 3})
    assert sorted(survey.query(Assignment.state)) == [("active",), ("finished",)]
    idle_rater.save({item: RATINGS[item] for item in RATINGS if item != "ant"})
    idle_rater.finish()
    assert idle_rater.code
    assert ("ant", 3) in survey.read_answers()
    assert (len(survey.read_answers()), survey.query(Quota.taken)) == (10, [(2,)])


def test_idle_slot_is_released_for_a_further_task(sqlite_survey):
    sqlite_survey.restart(TWO_PAIRS, ("raters = 2", "raters = 2\ntasks_per_rater = 2"))
    rater = sqlite_survey.complete("ann", RATINGS)
    for name in ("b", "c", "d"):
        sqlite_survey.start(name)
    set_elapsed_minutes(sqlite_survey, 6)
    assert rater.start_next_task()


def test_slot_of_a_paid_submission_is_not_released_early(sqlite_survey):
    for name in ("ann", "bob"):
        sqlite_survey.start(name)
    with sqlite_survey.database.write() as connection:
        connection.execute(update(Rater).values(submission=Rater.recruiter_id))
    set_elapsed_minutes(sqlite_survey, 30)
    assert not sqlite_survey.create_client("cyd").start()


def test_one_browser_is_limited_to_ten_entries_without_answers(survey, monkeypatch):
    survey.restart(MANY_SLOTS)
    browser = survey.create_browser()
    raters = [SurveyClient(browser, f"rater{index}") for index in range(13)]
    assert all(rater.start() for rater in raters[:10])
    with pytest.raises(httpx.HTTPStatusError, match="429") as rejected:
        raters[10].start()
    assert "Please wait a minute" in rejected.value.response.text
    assert 'name="ticket"' in rejected.value.response.text
    assert "Retry-After" in rejected.value.response.headers
    assert raters[0].start()
    assert survey.create_client("another browser").start()

    raters[0].save({"ant": 1})
    assert raters[10].start()
    with pytest.raises(httpx.HTTPStatusError, match="429"):
        raters[11].start()
    read_clock = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: read_clock() + 301)
    assert raters[11].start()


def test_one_network_is_limited_to_500_entries_without_answers(sqlite_survey):
    survey = sqlite_survey
    survey.restart(MANY_SLOTS)
    # The proxy appends the last entry; the client chose the ones before it.
    students = [
        create_client(survey, f"s{index}", f"10.0.{index % 9}.1, 203.0.113.9")
        for index in range(501)
    ]
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(SurveyClient.start, students[:500]))
    with pytest.raises(httpx.HTTPStatusError, match="429"):
        students[500].start()
    assert create_client(survey, "elsewhere", "198.51.100.7").start()

    students[0].save({"ant": 1})
    assert students[500].start()
    assert "203.0.113" not in str([survey.query(table) for table in Base.metadata.sorted_tables])
