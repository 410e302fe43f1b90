"""Take a study out of a lab as a ZIP file, and bring one in."""

import html
import io
import json
import re
import sqlite3
import zipfile
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import select

from normstudy.server.context.tokens import compute_digest
from normstudy.server.db.models import Base
from normstudy.server.jobs import runner
from normstudy.server.jobs.runner import _run_process as run_process
from normstudy.server.jobs.transfer import archive
from normstudy.server.lab import models, study_store
from normstudy.server.lab.files import store_file
from normstudy.server.lab.lab import open_lab
from normstudy.server.lab.studies.definition import Definition
from normstudy.server.simulation.client import SurveyClient
from tests.support.lab_site import LabSite
from tests.support.studies import ITEMS, RATINGS, STUDY
from tests.support.survey import Survey
from tests.support.transfer import build_zip, download_backup, upload_study

STUDY_WITH_FILE = re.sub("items = .*", 'items_file = "lists/items.csv"', STUDY)


def read_rows(database):
    """The lab's version of the study file is the only row that differs between copies."""
    with database.read() as connection:
        return {
            table.name: {row for row in connection.execute(select(table)) if row[0] != "version"}
            for table in Base.metadata.sorted_tables
        }


def list_leftovers(site):
    with site.lab.control.read() as connection:
        rows = [
            connection.execute(select(t)).all() for t in (models.FileChunk, models.StudyVersion)
        ]
    return [*rows[0], *rows[1], *(site.lab.directory / "studies").iterdir()]


@pytest.fixture
def database_path(study_path):
    with Survey(study_path, None) as survey:
        survey.complete("ann", RATINGS)
    return study_path.with_suffix(".sqlite3")


def test_backup_works_without_a_lab_and_in_another(tmp_path, database, cli, monkeypatch):
    def build_definition(study):
        items = "\n".join(["item", *ITEMS]).encode()
        file_ids = {"lists/items.csv": store_file(study.control, study.key, items)}
        return Definition(STUDY_WITH_FILE, file_ids)

    with LabSite(tmp_path / "lab", database) as site:
        member = site.add_member("ann@lab.test")
        study = site.lab.create_study("test", member.member_id, build_definition)
        member.submit("/admin/studies/test/launch").raise_for_status()
        site.complete_task("test", "finisher")
        rater = SurveyClient(site.create_browser(), "late", "/s/test/?id=late")
        rater.start()
        rater.save({"ant": 3})
        content = download_backup(site, member, "test")
        assert "download ids" in site.owner.get("/admin/audit").text.lower()

        if database:  # the job's own process must find the lab
            monkeypatch.setattr(runner, "_run_process", run_process)
        assert "Open animal-size" in upload_study(site, member, {"backup.zip": content})
        copy = site.lab.find_study("animal-size")
        assert read_rows(copy.database) == read_rows(study.database)
        path, rater.path = rater.path, rater.path.replace("/test/", "/animal-size/")
        rater.save(RATINGS)
        rater.finish()
        assert rater.code
        (job,) = site.lab.jobs.list_jobs(models.Job.kind == "study upload")
        with site.lab.control.read() as connection:  # the upload had participants' ids
            owned = connection.scalars(select(models.FileChunk.data).filter_by(owner=job.id))
            assert list(owned) == [b""]

    zipfile.ZipFile(io.BytesIO(content)).extractall(directory := tmp_path / "unzipped")
    arguments = directory / "study.toml", directory / "study.sqlite3"
    assert "Restored 6 answers" in cli("restore", *arguments, database=f"sqlite:///{tmp_path}/new")
    with Survey(directory / "study.toml", None) as survey:
        rater.http, rater.path = survey.create_browser(), path.removeprefix("/s/test")
        rater.reload()
        assert sorted(rater.items) == ITEMS


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.zip": b"PK"}, "a.zip cannot be read as a ZIP file"),
        ({"a.zip": build_zip({"../study.toml": STUDY})}, "must be a relative path"),
        ({"a.zip": build_zip({"big": bytes(2 * 10**6)})}, "expands to 1 files and 2 MB"),
        ({"a.zip": build_zip(dict.fromkeys("abcd", ""))}, "expands to 4 files"),
        ({"a.zip": build_zip({"s.toml": ""}), "s.toml": STUDY}, "has s.toml twice"),
        ({"notes.txt": "a"}, "needs one study file"),
        ({"s.toml": STUDY_WITH_FILE}, "there is no file lists/items.csv"),
        ({"s.toml": STUDY, "old.sqlite3": "damaged"}, "old.sqlite3 cannot be read as a backup"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_upload_leaves_nothing(site, monkeypatch, files, expected):
    monkeypatch.setattr(archive, "MAX_FILES", 3)
    monkeypatch.setattr(archive, "MAX_EXPANDED_MEGABYTES", 1)
    assert expected in html.unescape(upload_study(site, site.owner, files))
    assert list_leftovers(site) == []


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("CREATE VIEW mine AS SELECT * FROM answers", "Open animal-size"),
        (
            "DROP TABLE consents; CREATE VIEW consents AS WITH RECURSIVE n(digest) AS (SELECT 1 "
            "UNION ALL SELECT digest + 1 FROM n LIMIT 9) SELECT *, 1 text, 1 covers_signals FROM n",
            "no such table: consents",
        ),
        ("ALTER TABLE answers ADD COLUMN big AS (zeroblob(9))", "has a generated column"),
        ("UPDATE answers SET saved_at = 'noon'", "does not fit its column"),
        ("UPDATE tasks SET definition = replace(definition, 'whale', 'orca')", "differs from what"),
    ],
    ids=["own view", "view as table", "generated column", "invalid value", "other study"],
)
def test_uploaded_database_is_only_read_as_data(site, database_path, script, expected):
    with closing(sqlite3.connect(database_path)) as connection:
        connection.executescript(script)
    files = {"study/s.toml": STUDY, "study/backup": database_path.read_bytes()}
    page = upload_study(site, site.owner, {"study.zip": build_zip(files)})
    assert expected in page
    assert "/tmp" not in page
    assert bool(list_leftovers(site)) == expected.startswith("Open")


@pytest.mark.parametrize("name", ["old.wav", "../../../lab.sqlite3", "/a.wav", "page.html"])
def test_stored_task_can_name_only_uploaded_media(site, database_path, name):
    """The survey sends the files that an earlier version of a task names."""
    with closing(sqlite3.connect(database_path)) as connection, connection:
        task_id, definition = connection.execute("SELECT id, definition FROM tasks").fetchone()
        task = json.loads(definition)
        task["items"][0] = {"id": "ant", "audio": name}
        row = [task_id + 1, task_id, json.dumps(task)]
        connection.execute(
            "INSERT INTO tasks SELECT ?, 1, category, feature, 9, ?3 FROM tasks WHERE id = ?2", row
        )
    files = {"s.toml": STUDY, "s.sqlite3": database_path.read_bytes()}
    page = upload_study(site, site.owner, files | {"old.wav": "sound", "page.html": "<script>"})
    response = site.create_browser().get(f"/s/animal-size/media/{compute_digest(name)}")
    if name == "old.wav":
        assert response.text == "sound"
        backup = download_backup(site, site.owner, "animal-size")
        assert name in zipfile.ZipFile(io.BytesIO(backup)).namelist()
    else:
        assert name in page
        assert response.status_code == 404


def test_database_in_use_needs_its_log(site, study_path):
    with Survey(study_path, None) as survey:
        survey.complete("ann", RATINGS)
        files = {path.name: path.read_bytes() for path in study_path.parent.glob("study.*")}
    without_log = {name: files[name] for name in ("study.toml", "study.sqlite3")}
    assert "add the file study.sqlite3-wal" in upload_study(site, site.owner, without_log)
    upload_study(site, site.owner, files)
    assert len(read_rows(site.lab.find_study("animal-size").database)["answers"]) == len(ITEMS)


def test_leftovers_of_a_crash_are_never_listed_and_are_removed(site, monkeypatch):
    def simulate_crash(study):
        store_file(study.control, study.key, b"media")
        patch.setattr(site.lab.store, "delete_data", lambda _key: None)
        raise SystemExit

    for title, time in {"recent": timedelta(hours=1), "old": timedelta(0)}.items():
        monkeypatch.setattr(study_store, "MAX_CREATION_TIME", time)
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            site.lab.create_study(title, site.owner.member_id, simulate_crash, token="0a")
    site.lab.store.clean_up()
    assert site.lab.list_studies(archived=True) == []
    assert "recent_0a" in str(list_leftovers(site))
    assert "old_0a" not in str(list_leftovers(site))

    for _ in range(2):  # as when a job is run again
        site.lab.create_study(
            "recent", site.owner.member_id, lambda _: Definition(STUDY), token="0a"
        )
    assert site.lab.list_studies() == [("recent_0a", "recent")]


def test_other_process_closes_a_deleted_study(site):
    deleted, kept = (site.create_study(site.owner, title=title) for title in ("a", "b"))
    with open_lab(site.lab.directory, None) as replica:
        pools = [replica.find_study(name).database.engine.pool for name in ("a", "b")]
        site.lab.delete_study(deleted)
        replica.store.clean_up()
        assert [bool(pool.checkedin()) for pool in pools] == [False, True]
        assert replica.find_study("b").key == kept.key


def test_backup_can_be_larger_than_other_uploads(site):
    site.owner.read_csrf_token()
    headers = {"Content-Type": "multipart/form-data; boundary=a", "Content-Length": str(3 * 10**8)}
    paths = "/admin/transfer", "/admin/imports"
    statuses = [site.owner.post(path, headers=headers).status_code for path in paths]
    assert statuses == [400, 413]  # the first is read, and has no content
