import subprocess

import pandas as pd
import pytest

import normstudy
from normstudy.errors import NormstudyError
from normstudy.server.simulation.client import SurveyClient
from normstudy.workflows.collection.tables import read_collected_tables
from tests.support.processes import build_command, find_free_port, start_server
from tests.support.studies import RATINGS, TWO_PAIRS, edit_study
from tests.support.survey import Survey

WORDING = '[wording]\nquestion = "How large is each {noun}?"\ninstructions = "Be quick."'
NEW_QUESTION = ("How large", "How dangerous")


@pytest.mark.parametrize("replacement", [NEW_QUESTION, ('"animal"', '"toy"')])
def test_changed_question_is_rejected_until_confirmed(survey, cli, replacement):
    survey.restart(append=WORDING)
    survey.complete("ann", RATINGS)
    with pytest.raises(NormstudyError, match="How large is each animal"):
        survey.restart(replacement)
    assert "--yes" in cli("check", survey.study_path, database=survey.database_url, fails=True)


def test_question_can_change_before_anyone_has_seen_it(sqlite_survey):
    sqlite_survey.restart(append=WORDING)
    sqlite_survey.restart(NEW_QUESTION)
    assert "How dangerous is each animal?" in sqlite_survey.start("ann").page


def test_confirmed_question_is_exported_beside_the_earlier_one(study_path, tmp_path, cli):
    with Survey(
        edit_study(study_path, ("raters = 2", "raters = 3"), append=WORDING), None
    ) as survey:
        survey.complete("ann", dict.fromkeys(RATINGS, 1))
        earlier = survey.start("bob")
    edit_study(study_path, NEW_QUESTION)
    command = build_command("serve", study_path, "--port", str(find_free_port()))
    unconfirmed = subprocess.run(command, input="", capture_output=True, text=True, timeout=60)
    assert (unconfirmed.returncode, "--yes" in unconfirmed.stderr) == (1, True)

    with start_server(study_path, None, "--yes") as server, server.create_client() as http:
        earlier.http, later = http, SurveyClient(http, "cyd")
        earlier.reload()
        later.start()
        assert "How large" in earlier.page
        assert "How dangerous" in later.page
        for rating, rater in enumerate([earlier, later], 2):
            rater.save(dict.fromkeys(RATINGS, rating))
            rater.finish()
    cli("check", study_path)

    analysis = normstudy.export(study_path, tmp_path / "out", cleaning="none")
    ratings, wording = (
        pd.read_csv(tmp_path / "out" / "data" / f"table-{name}_data.csv")
        for name in ("ratings", "wording")
    )
    merged = ratings.merge(wording[wording["key"] == "question"], on="wording_version")
    assert dict(zip(merged["rating"], merged["text"], strict=True)) == {
        1: "How large is each {noun}?",
        2: "How large is each {noun}?",
        3: "How dangerous is each {noun}?",
    }
    notes = analysis.provenance.notes
    assert any("How large" in note and "How dangerous" in note for note in notes)


def test_other_edits_need_no_confirmation_and_every_version_is_exported(survey):
    question = '\nconsent = "First consent."\n[questions.age]\ntext = "Years?"\nkind = "number"'
    survey.restart(TWO_PAIRS, append=WORDING + question)
    first = survey.start("ann")
    survey.restart(("Be quick", "Be careful"), ("First", "Second"), ("Years", "Months"))
    first.http = survey.create_browser()
    first.reload()
    assert "Be quick" in first.page
    assert "Years?" in first.page
    for rater, age in ((first, "30"), (survey.start("bob"), "360")):
        rater.save(RATINGS)
        rater.finish(age=age)

    tables = read_collected_tables(survey.study_path, database=survey.database_url)
    texts = tables["wording"].pivot(index="wording_version", columns="key", values="text")
    assert texts["instructions"].to_dict() == {1: "Be quick.", 2: "Be careful."}
    assert texts["questions.age.text"].to_dict() == {1: "Years?", 2: "Months?"}
    assert [text.split()[0] for text in texts["consent"]] == ["First", "Second"]
    replies = tables["questions"].set_index("reply")
    assert replies["wording_version"].to_dict() == {"30": 1, "360": 2}


def test_reply_to_a_question_removed_after_the_start_is_stored(sqlite_survey):
    question = '[questions.age]\ntext = "Age?"\nkind = "number"'
    sqlite_survey.restart(append=question)
    rater = sqlite_survey.start("ann")
    sqlite_survey.restart((question, ""))
    rater.http = sqlite_survey.create_browser()
    rater.save(RATINGS)
    rater.finish(age="30")
    assert read_collected_tables(sqlite_survey.study_path)["questions"]["reply"].tolist() == ["30"]
