"""A SQLite file that is renamed, moved, copied or deleted must never lose answers silently."""

import shutil
import sqlite3
from contextlib import closing

import httpx
import pytest

from normstudy.server.simulation.client import SurveyClient
from tests.support.processes import kill_process_tree, start_server, wait_until
from tests.support.studies import RATINGS
from tests.support.survey import Survey


def save_ratings(server):
    with server.create_client() as http:
        rater = SurveyClient(http, "ann")
        rater.start()
        rater.save(RATINGS)


def move_study(source, destination, suffixes=(".toml", ".sqlite3"), move=shutil.move):
    destination.parent.mkdir(exist_ok=True)
    for suffix in suffixes:
        move(source.with_suffix(suffix), destination.with_suffix(suffix))
    return destination


def read_ratings(study_path):
    with Survey(study_path, None) as survey:
        return dict(survey.read_answers())


@pytest.fixture
def crashed_study(study_path):
    with start_server(study_path) as server:
        save_ratings(server)
        kill_process_tree(server.process)
    return study_path


def test_rename_after_crash_keeps_every_answer(crashed_study, tmp_path):
    renamed = move_study(crashed_study, tmp_path / "renamed ?#%.toml")
    assert read_ratings(renamed) == RATINGS
    assert list(tmp_path.glob("study.*")) == []


def test_move_without_wal_is_rejected_until_wal_follows(crashed_study, tmp_path, cli):
    moved = move_study(crashed_study, tmp_path / "destination" / "study.toml")
    for command in ("simulate", "status"):
        assert "without its write-ahead log" in cli(command, moved, fails=True)
    move_study(crashed_study, moved, [".sqlite3-wal"])
    assert read_ratings(moved) == RATINGS


def test_new_database_does_not_overwrite_orphan_wal(crashed_study, tmp_path, cli):
    renamed = move_study(crashed_study, tmp_path / "renamed.toml", [".sqlite3"])
    assert "its write-ahead log study.sqlite3-wal" in cli("simulate", crashed_study, fails=True)
    assert read_ratings(move_study(crashed_study, renamed, [".toml"])) == RATINGS


def test_any_command_after_crash_makes_file_self_contained(crashed_study, tmp_path, cli):
    cli("status", crashed_study)
    copy = move_study(crashed_study, tmp_path / "destination" / "copy.toml", move=shutil.copy)
    assert read_ratings(copy) == RATINGS


def test_copy_of_open_file_is_rejected_but_can_be_restored(study_path, tmp_path, cli):
    def has_every_answer():
        move_study(study_path, copy, move=shutil.copy)
        uri = f"{copy.with_suffix('.sqlite3').as_uri()}?immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            return dict(connection.execute("SELECT item, rating FROM answers")) == RATINGS

    copy = tmp_path / "copy.toml"
    with start_server(study_path) as server:
        save_ratings(server)
        wait_until(has_every_answer, ignoring=sqlite3.DatabaseError, timeout=20)
    assert "pass it to `normstudy restore`" in cli("status", copy, fails=True)
    source = copy.with_suffix(".sqlite3").rename(tmp_path / "source.db")
    assert "may lack the answers of the last seconds" in cli("restore", copy, source)
    assert read_ratings(copy) == RATINGS


def test_rename_under_running_server_rejects_saves_and_keeps_answers(study_path, tmp_path, cli):
    with start_server(study_path) as server, server.create_client() as http:
        rater = SurveyClient(http, "ann")
        rater.start()
        rater.save(RATINGS)
        renamed = move_study(study_path, tmp_path / "renamed.toml")
        with pytest.raises(httpx.HTTPStatusError, match="503"):
            rater.save({"ant": RATINGS["ant"]})
        assert http.get("/healthz").status_code == 503
        assert "Stop that process" in cli("status", renamed, fails=True)
    assert not study_path.with_suffix(".sqlite3").exists()
    assert read_ratings(renamed) == RATINGS
