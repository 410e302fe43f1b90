"""Participant identity with shared URLs, ids in different case, and placeholder ids."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from normstudy.server.db.models import Rater
from normstudy.server.simulation.client import SurveyClient
from tests.support.studies import RATINGS

MANY_SLOTS = ("raters = 2", "raters = 20")


def start_from_url(survey, url):
    rater = SurveyClient(survey.create_browser(), "", url)
    assert rater.start(), rater.page
    return rater


def get_final_url(browser, url):
    """The URL in the browser's location bar after any redirects."""
    return str(browser.get(url, follow_redirects=True).url)


def post_ratings(rater, ratings, revision):
    timing = {"revision": revision, "milliseconds": 900}
    answers = [{"item": item, "rating": rating, **timing} for item, rating in ratings.items()]
    return rater.http.post(f"{rater.path}/answers", json=answers)


@pytest.mark.parametrize("stage", ["consent", "task", "finished"])
def test_shared_anonymous_url_gives_each_browser_its_own_assignment(sqlite_survey, stage):
    survey = sqlite_survey
    survey.restart(MANY_SLOTS)
    first = SurveyClient(survey.create_browser(), "", "/")
    shared_url = get_final_url(first.http, "/")
    first.start()
    first.save(RATINGS)
    if stage == "finished":
        first.finish()
    if stage != "consent":
        shared_url = get_final_url(first.http, "/")

    for rating in range(1, 10):
        start_from_url(survey, shared_url).save(dict.fromkeys(RATINGS, rating))

    assert len(survey.query(Rater.pseudonym)) == 10
    assert len(survey.read_answers()) == 50
    assert "I agree" not in first.http.get(shared_url, follow_redirects=True).text


def test_anonymous_participant_can_resume_in_another_browser(sqlite_survey):
    sqlite_survey.restart(("raters = 2", "raters = 1"))
    rater = start_from_url(sqlite_survey, "/")
    rater.save({"ant": 7})
    page = sqlite_survey.create_browser().get(get_final_url(rater.http, "/")).text
    assert "This study is full" in page

    resumed = start_from_url(sqlite_survey, re.search(r'href="(/task/[^"]*)"', page)[1])
    assert {"item": "ant", "rating": 7, "revision": 1} in resumed.task["rows"]


@pytest.mark.parametrize(
    "placeholder",
    [
        *("NAME", "{id}", "undefined", "null", "None", "NaN", "<id>", "[ID]", "XXXX", "THEIR_ID"),
        *("%SURVEY_CODE%", "${e://Field/id}", "{{id}}", "anonymous-1f00aa"),
    ],
)
def test_placeholder_ids_do_not_merge_participants(sqlite_survey, placeholder):
    for rating in (1, 2):
        sqlite_survey.start(placeholder).save({"ant": rating})
    assert sqlite_survey.read_answers() == [("ant", 1), ("ant", 2)]


@pytest.mark.parametrize("placeholder", ["NAME", "{id}", "undefined"])
def test_placeholder_id_from_a_pool_gets_a_preview(sqlite_survey, placeholder):
    sqlite_survey.restart(append='[recruit]\nservice = "link"')
    rater = sqlite_survey.create_client(placeholder)
    assert not rater.start()
    assert "This is a preview" in rater.page


@pytest.mark.parametrize("name", ["Nan", "Max", "xx7", "nameera", "anonymous-hippo"])
def test_ids_that_resemble_placeholders_are_kept(sqlite_survey, name):
    sqlite_survey.start(name)
    assert sqlite_survey.query(Rater.recruiter_id) == [(name,)]


def test_ids_match_case_insensitively_and_keep_their_first_spelling(survey, cli):
    pool = '[recruit]\nservice = "link"\ncompletion_url = "https://pool.example/?code={id}"'
    survey.restart(append=pool)
    rater = survey.start("Alice")
    rater.save(RATINGS)
    returning_rater = SurveyClient(rater.http, "alice")
    returning_rater.start()
    assert returning_rater.path == rater.path
    returning_rater.finish()
    assert "?code=Alice" in returning_rater.page

    cli("erase", survey.study_path, "ALICE", "--yes", database=survey.database_url)
    assert survey.read_answers() == []


def test_concurrent_spellings_of_one_id_create_one_participant(survey):
    survey.restart(MANY_SLOTS)
    tabs = [survey.create_client(name) for name in ("ann", "Ann", "ANN", "aNN") * 2]
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(SurveyClient.start, tabs))
    assert len(survey.query(Rater.pseudonym)) == 1


@pytest.mark.parametrize("owner_is_first", [True, False])
def test_answer_that_conflicts_with_another_browser_is_rejected(survey, owner_is_first):
    browsers = [survey.start("ann"), survey.start("ann")]
    first, second = browsers if owner_is_first else browsers[::-1]
    assert post_ratings(first, {"ant": 1}, revision=1).status_code == 204
    response = post_ratings(second, {"ant": 2, "cat": 3}, revision=2)

    assert (response.status_code, "'ant'" in response.text) == (409, True)
    assert survey.read_answers() == [("ant", 1), ("cat", 3)]


def test_owner_can_change_another_browsers_answer_after_a_reload(survey):
    owner, other = survey.start("ann"), survey.start("ann")
    post_ratings(other, {"ant": 1}, revision=1)
    owner.reload()
    assert post_ratings(owner, {"ant": 2}, revision=2).status_code == 204
    assert survey.read_answers() == [("ant", 2)]


def test_different_rating_with_the_same_revision_is_rejected(survey):
    rater = survey.start("ann")
    post_ratings(rater, {"ant": 1}, revision=1)
    assert post_ratings(rater, {"ant": 2}, revision=1).status_code == 409
