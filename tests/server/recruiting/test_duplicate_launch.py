"""A renamed, moved or copied study never spends its budget twice."""

import shutil
import subprocess
from contextlib import ExitStack

import pytest

from normstudy.errors import NormstudyError
from normstudy.server.db.models import Rater
from normstudy.server.recruiting.capacity import CapacitySync
from normstudy.server.recruiting.providers.registry import get_provider
from tests.support.lab import Lab
from tests.support.processes import build_command, find_free_port, start_server
from tests.support.studies import RATINGS, STUDY, TWO_PAIRS, edit_study
from tests.support.survey import Survey

NEW_TITLE = ("Animal size", "Animal size, second sample")


@pytest.fixture
def open_second_lab(tmp_path, cli):
    """The same study and account, with another directory, database and URL."""

    def open_lab(first_lab, *replacements, database=None):
        path = tmp_path / "elsewhere" / "study.toml"
        path.parent.mkdir()
        path.write_text(STUDY)
        edit_study(path, *replacements)
        return stack.enter_context(Lab(path, database, first_lab.service, first_lab.fake, cli))

    with ExitStack() as stack:
        yield open_lab


def serve_at_same_url(lab, survey):
    lab.app = survey.app


def run_failing_serve(study_path, *options):
    command = build_command("serve", study_path, "--port", str(find_free_port()), *options)
    result = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert result.returncode == 1
    return result.stderr


def test_renamed_study_cannot_launch_or_admit_participants(lab, cli):
    lab.launch()
    renamed = lab.study_path.rename(lab.study_path.with_name("renamed.toml"))
    with Survey(renamed, None) as survey:
        serve_at_same_url(lab, survey)
        assert "was already launched" in cli("launch", renamed, "--yes", fails=True)
        rater = lab.recruit_participant()
        assert rater.http.get(rater.link).status_code == 503
        assert (len(lab.postings), survey.query(Rater.pseudonym)) == (1, [])


def test_finished_study_cannot_launch_from_another_database(lab, open_second_lab, database):
    lab.launch()
    lab.complete_assignment()
    lab.complete_assignment()
    lab.pay()
    second = open_second_lab(lab, TWO_PAIRS, ("raters = 2", "raters = 3"), database=database)
    assert "was already launched" in second.launch(fails=True)
    assert len(lab.postings) == 1


def test_retitled_study_cannot_launch_on_url_of_open_posting(lab, cli):
    lab.launch()
    renamed = edit_study(lab.study_path.rename(lab.study_path.with_name("renamed.toml")), NEW_TITLE)
    with Survey(renamed, None) as survey:
        serve_at_same_url(lab, survey)
        assert "already sends participants to" in cli("launch", renamed, "--yes", fails=True)
    assert len(lab.postings) == 1


@pytest.mark.parametrize("change", [NEW_TITLE, ('"whale"', '"shark"')], ids=["title", "items"])
def test_distinct_study_can_launch_on_same_account(lab, open_second_lab, change):
    lab.launch()
    open_second_lab(lab, change).launch()
    assert len(lab.postings) == 2


def test_next_study_can_reuse_url_and_first_can_still_be_paid(lab, cli, tmp_path):
    lab.launch()
    lab.complete_assignment()
    lab.complete_assignment()
    path = edit_study(shutil.copy(lab.study_path, tmp_path / "next.toml"), ('"whale"', '"shark"'))
    with Survey(path, None) as survey:
        serve_at_same_url(lab, survey)
        cli("launch", path, "--yes")
        assert "Paid        2" in lab.pay()
    assert len(lab.postings) == 2


def test_reference_without_pair_digest_is_matched_by_title(prolific, open_second_lab):
    prolific.launch()
    prolific.postings[0]["internal_name"] = "normstudy-4f2a31eb1b683f96"
    assert "was already launched" in open_second_lab(prolific).launch(fails=True)


@pytest.mark.parametrize("is_launched", [False, True])
def test_copied_database_cannot_act_on_service(lab, cli, tmp_path, is_launched):
    if is_launched:
        lab.launch("--pilot", 1)
    copy = shutil.copy(lab.study_path, tmp_path / "copy.toml")
    cli("backup", lab.study_path, copy.with_suffix(".sqlite3"))
    lab.fake.calls.clear()

    assert "is a copy" in cli("launch", copy, "--yes", fails=True)
    if is_launched:
        for command in (["pay", "--yes"], ["pause"], ["status"]):
            assert "is a copy" in cli(*command, copy, fails=True)
        with Survey(copy, None) as survey, pytest.raises(NormstudyError, match="is a copy"):
            list(CapacitySync(survey.context, get_provider(survey.context))())
    assert lab.fake.calls == []

    with Survey(copy, None) as survey:  # the study has now moved to the copy
        serve_at_same_url(lab, survey)
        cli("launch", copy, "--yes")
    assert lab.slot_count == 2


def test_serve_rejects_renamed_study_until_database_is_renamed(study_path, tmp_path):
    with Survey(study_path, None) as survey:
        survey.complete("ann", RATINGS)
    renamed = study_path.rename(tmp_path / "renamed.toml")
    assert "rename it to renamed.sqlite3" in run_failing_serve(renamed)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["renamed.toml", "study.sqlite3"]

    study_path.with_suffix(".sqlite3").rename(renamed.with_suffix(".sqlite3"))
    with start_server(renamed) as server, server.create_client() as http:
        assert http.get("/healthz").text == "ok"


def test_serve_rejects_empty_database_for_launched_study(prolific, postgres):
    prolific.launch()
    output = run_failing_serve(prolific.study_path, "--database", postgres.create_database())
    assert "drop --database" in output


def test_serve_accepts_new_study_in_directory_of_earlier_study_and_backup(
    sqlite_survey, cli, tmp_path
):
    sqlite_survey.complete("ann", RATINGS)
    cli("backup", sqlite_survey.study_path, tmp_path / "monday.sqlite3")
    second = shutil.copy(sqlite_survey.study_path, tmp_path / "second.toml")
    with start_server(second) as server, server.create_client() as http:
        assert http.get("/healthz").text == "ok"
