"""Questions before the task, ranges, and screening."""

import html
import re

import httpx
import pandas as pd
import pytest
from sqlalchemy import event

from normstudy.analysis.data.provenance import get_provenance
from normstudy.errors import NormstudyError
from normstudy.server.db.models import Assignment, Base, Quota, Rater, Reply, Screening
from normstudy.server.survey.entry import entry_limit
from normstudy.server.survey.entry.required_questions import get_field_name
from normstudy.study.schema import load_study
from normstudy.workflows.collection.tables import collected_ratings, read_collected_tables
from tests.support.questions import QUESTIONS, REPLIES, write_clip
from tests.support.studies import RATINGS, TWO_PAIRS, edit_study
from tests.support.survey import read_hidden_fields


@pytest.fixture
def study_path(study_path):
    write_clip(study_path.parent)
    return edit_study(study_path, append=QUESTIONS)


def open_questions(survey, recruiter_id="ann"):
    rater = survey.create_client(recruiter_id)
    assert not rater.start()
    return rater


def post_replies(rater, path="/consent", **changes):
    fields = {get_field_name(name): text for name, text in (REPLIES | changes).items()}
    form = read_hidden_fields(rater.page) | fields
    return rater.http.post(path, data=form, follow_redirects=True)


def complete_task(survey, recruiter_id="ann", **optional_replies):
    rater = survey.create_client(recruiter_id)
    assert rater.start(replies=REPLIES)
    rater.save(RATINGS)
    rater.finish(**optional_replies)
    return rater


def read_exported_replies(survey):
    tables = read_collected_tables(survey.study_path, database=survey.database_url)
    return dict(zip(tables["questions"]["question"], tables["questions"]["reply"], strict=True))


def dump_database(survey):
    return str([survey.query(table) for table in Base.metadata.sorted_tables])


def test_question_page_takes_no_slot_and_reveals_nothing(sqlite_survey):
    before = dump_database(sqlite_survey)
    rater = open_questions(sqlite_survey)
    assert "How old are you?" in rater.page
    assert post_replies(rater, age="250").status_code == 422
    assert dump_database(sqlite_survey) == before

    media_url = re.search(r'<audio[^>]* src="([^"]*)"', rater.page)[1]
    assert rater.http.get(media_url).content.startswith(b"RIFF")
    sqlite_survey.restart(('["English"]', '["Spanish"]'), ("= 18", "= 40"), ("walrus", "otter"))
    other = sqlite_survey.create_client("ann")
    other.http.cookies = rater.http.cookies
    other.start()
    assert other.page == rater.page
    assert "Years at school" not in rater.page


def test_replies_are_exported_without_free_text_and_erased_on_withdrawal(survey):
    rater = complete_task(survey, years="12", age="5")
    expected = {"age": "30.5", "native": "English", "sound": "walrus", "years": "12"}
    assert read_exported_replies(survey) == expected
    assert "Leeds" in survey.open_dashboard().get("/dashboard/participants.csv").text

    rater.http.post(f"{rater.path}/withdraw")
    assert survey.query(Reply.text) == []


def test_required_questions_are_asked_once(sqlite_survey):
    sqlite_survey.restart(TWO_PAIRS, ("raters = 2", "tasks_per_rater = 2"))
    other_tab = open_questions(sqlite_survey)
    rater = sqlite_survey.create_client("ann")
    assert rater.start(replies=REPLIES)
    assert "How old" not in rater.page
    assert post_replies(other_tab, age="12").url.path.startswith("/task/")
    rater.save(RATINGS)
    rater.finish()

    assert rater.start_next_task()
    assert sqlite_survey.create_client("ann").start()
    assert (len(sqlite_survey.query(Reply.text)), sqlite_survey.query(Screening.key)) == (4, [])


def test_failure_to_store_replies_leaves_no_assignment(sqlite_survey):
    @event.listens_for(sqlite_survey.database.engine, "before_cursor_execute")
    def fail_on_replies(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO replies"):
            raise NormstudyError("The disk is full.")

    with pytest.raises(httpx.HTTPStatusError, match="503"):
        sqlite_survey.create_client("ann").start(replies=REPLIES)
    assert (sqlite_survey.query(Assignment.id), sqlite_survey.query(Quota.taken)) == ([], [(0,)])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("age", "250", "should be 120 or less"),
        ("age", "-1", "should be 0 or more"),
        ("age", '<b>"old"', "type a number"),
        ("age", "1,500", "type a number"),
        ("age", " ", "answer this question"),
        ("native", "Klingon", "answer this question"),
        ("town", "", "answer this question"),
    ],
)
def test_error_is_beside_its_field_and_screens_nobody_out(sqlite_survey, name, text, message):
    rater = open_questions(sqlite_survey)
    page = post_replies(rater, sound="seal", **{name: text}).text

    assert re.findall(r'id="([^"]*)-error">', page) == [get_field_name(name)]
    assert message in page
    assert 'value="seal"' in page
    assert "<b>" not in page
    assert name == "native" or f'value="{text}"' in html.unescape(page)
    assert name == "native" or 'value="English" required checked' in page
    assert post_replies(rater).url.path.startswith("/task/")


@pytest.mark.parametrize("change", [{"age": "17,9"}, {"native": "Spanish"}, {"sound": "seal"}])
def test_screened_out_participant_leaves_only_a_hash_and_cannot_retry(survey, change):
    survey.restart(append='[recruit]\nservice = "link"\nreturn_url = "https://pool.example/back"')
    rater = open_questions(survey, "annabel")
    page = post_replies(rater, **change).text
    assert "not for you" in page
    assert 'href="https://pool.example/back"' in page

    assert post_replies(rater).text == page
    assert survey.create_browser().get("/?id=ANNABEL").text == page
    assert survey.query(Rater.pseudonym) == survey.query(Reply.text) == []
    assert (survey.query(Quota.taken), len(survey.query(Screening.key))) == ([(0,)], 1)
    assert not re.search("annabel|Leeds", dump_database(survey))


def test_screened_out_participant_is_counted_and_can_be_erased(sqlite_survey, cli):
    survey = sqlite_survey
    assert not survey.create_client("bob").start(replies=REPLIES | {"age": "17"})
    assert survey.create_client("cat").start(replies=REPLIES | {"age": "18"})
    complete_task(survey)

    assert "Screened out by the questions: 1" in cli("status", survey.study_path)
    assert "Screened out</dt><dd>1<" in survey.open_dashboard().get("/dashboard").text
    procedure = get_provenance(collected_ratings(survey.study_path)).procedure
    assert 'eligible reply to "How old are you?" (18 or more); ' in procedure
    assert "We screened out 1 further participant before the task." in procedure
    cli("erase", survey.study_path, "bob", "--yes")
    assert survey.query(Screening.key) == []


def test_procedure_has_the_criteria_that_applied_not_the_current_ones(survey):
    complete_task(survey)
    survey.restart(("minimum = 18", "minimum = 21"))
    complete_task(survey, "bob")
    survey.restart(("minimum = 21", "minimum = 65"))

    ratings = collected_ratings(survey.study_path, database=survey.database_url)
    assert re.findall(r"(\d+) or more", get_provenance(ratings).procedure) == ["18", "21"]


def test_consent_text_discloses_the_questions(sqlite_survey):
    assert "only a coded form of that id" in sqlite_survey.create_browser().get("/?id=ann").text


def test_optional_number_out_of_range_is_reported_and_loses_no_rating(survey):
    rater = complete_task(survey, years="250")
    assert "Years at school\u201d will not be used. This number should be 30 or less." in rater.page
    assert rater.code
    assert survey.read_answers() == sorted(RATINGS.items())
    assert "years" not in read_exported_replies(survey)


def test_rate_limit_keeps_the_replies(sqlite_survey, monkeypatch):
    monkeypatch.setattr(entry_limit, "MAX_ENTRIES_PER_NETWORK", 1)
    assert sqlite_survey.create_client("bob").start(replies=REPLIES)
    response = post_replies(open_questions(sqlite_survey))
    assert (response.status_code, 'value="Leeds"' in response.text) == (429, True)


def test_unrated_task_with_replies_can_be_edited(survey):
    assert survey.create_client("ann").start(replies=REPLIES)
    survey.restart(("whale", "orca"))
    assert survey.create_client("ann").start(replies=REPLIES)
    assert len(survey.query(Reply.text)) == 4


def test_dashboard_previews_errors_and_screening_without_storing(sqlite_survey):
    researcher = sqlite_survey.create_client("")
    assert researcher.http.get("/dashboard/questions").status_code == 403
    researcher.http, before = sqlite_survey.open_dashboard(), dump_database(sqlite_survey)
    researcher.page = researcher.http.get("/dashboard/questions").text

    assert "120 or less" in post_replies(researcher, "/dashboard/questions", age="250").text
    assert "not for you" in post_replies(researcher, "/dashboard/questions", age="9").text
    assert post_replies(researcher, "/dashboard/questions").url.path == "/dashboard/preview"
    assert dump_database(sqlite_survey) == before


def test_simulated_replies_are_eligible_and_exported_with_the_clip(study_path, cli, tmp_path):
    edit_study(study_path, ("raters = 2", "raters = 12"))
    cli("simulate", study_path)
    cli("export", study_path, "--simulated", "--out", tmp_path / "out")

    table = pd.read_csv(tmp_path / "out" / "data" / "table-questions_data.csv")
    replies = table.pivot(index="rater", columns="question", values="reply")
    assert (list(replies), len(replies.dropna())) == (["age", "native", "sound", "years"], 12)
    assert replies["age"].astype(int).between(18, 120).all()
    assert replies["age"].nunique() > 5
    assert (replies["years"].astype(int) <= 30).all()
    assert (tmp_path / "out" / "materials" / "clip.wav").is_file()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("minimum = 5\nmaximum = 1", "x.minimum: should be at most maximum, 1, got 5."),
        ('minimum = "five"', "x.minimum: should be a number"),
        ("minimum = 2020-01-01", "x.minimum: minimum and maximum should be numbers"),
        ('options = ["a"]\nminimum = 1', "x.minimum: a range is for a typed number"),
        ('options = ["yes", "no"]\neligible = ["Yes"]', 'options. Did you mean "yes"?'),
        ("maximum = 10\neligible = { minimum = 18 }", "x.eligible: 18 or more is outside"),
        ('kind = "number"\neligible = ["many"]', 'x.eligible: "many" should be a number'),
        ('eligible = ["a"]\nrequired = false', "x.required: should be true"),
        ("eligible = []", "x.eligible: needs at least 1"),
        ("eligible = { minimun = 1 }", 'x.eligible.minimun: unknown key. Did you mean "minimum"'),
        ('audio = "missing.wav"', "x.audio: there is no file"),
    ],
)
def test_invalid_question_gets_one_message(study_path, keys, message):
    edit_study(study_path, append=f'[questions.x]\ntext = "X"\n{keys}')
    with pytest.raises(NormstudyError, match="has an error") as error:
        load_study(study_path)
    assert message in str(error.value)
