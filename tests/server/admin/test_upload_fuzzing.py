"""Fuzz tests: an upload or an edit is accepted, or is rejected with a message and no crash."""

import json
import os
import re
import sqlite3
from contextlib import closing, suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from normstudy.server.admin.editor.document import parse_keys
from normstudy.server.admin.editor.form.builder import build_form
from normstudy.server.db.models import Base
from normstudy.server.jobs.transfer.archive import write_archive
from normstudy.server.lab.jobs import JobState
from tests.support.lab_site import LabSite
from tests.support.studies import RATINGS, STUDY
from tests.support.survey import Survey
from tests.support.transfer import build_zip, upload_study

# FUZZ=20 runs twenty times as many examples.
FUZZ_SETTINGS = settings(
    derandomize=True, database=None, deadline=None, max_examples=10 * int(os.getenv("FUZZ", "1"))
)
EDITOR_PATH = "/admin/studies/test/edit"
# The messages of a job whose failure is not attributed to its upload.
SERVER_ERROR = re.compile("internal error|could not read or write|database failed")
FULL_STUDY = STUDY + '[questions.age]\ntext = "Age"\n[recruit]\nservice = "prolific"\n'
NAMES = st.builds(
    "".join,
    st.tuples(
        st.sampled_from(["a", "", ".", "..", "a/", "/", "C:", "é" * 99, "a\\", "*[", " ", "study"]),
        st.sampled_from(["", ".toml", ".csv", ".xlsx", ".png", ".zip", ".sqlite3", ".csv/b.csv"]),
    ),
)
CONTENTS = st.binary(max_size=4) | st.sampled_from(
    [
        STUDY.encode(),
        STUDY.encode("utf-16"),
        b"item\nant\ncat\ndog",
        b"SQLite format 3\0",
        b"PK\3\4",
    ]
)
FILES = st.dictionaries(NAMES, CONTENTS, min_size=1, max_size=3)
TEXTS = st.sampled_from(
    [
        *["", "0", "-1", "1.5", "9" * 30, "true", "a", "a = b", "1 = 2", "\0", "a\nb", "{}", "[]"],
        *["1 to 2", "1.2.3 or more", "2024-13-45 to 1", "a\tb\n1\t2", '"', "{x", "number", "a.b"],
    ]
)
FORM_KEYS = [field.key for field in build_form(parse_keys(FULL_STUDY)).iter_fields()]
COLUMNS = [(table.name, c.name) for table in Base.metadata.sorted_tables for c in table.columns]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with LabSite(tmp_path_factory.mktemp("fuzzed")) as instance:
        instance.study = instance.create_study(instance.owner, FULL_STUDY)
        yield instance


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """Has study.toml, its database with one finisher, and both as study.zip."""
    (path := tmp_path_factory.mktemp("study") / "study.toml").write_text(STUDY)
    with Survey(path, None) as survey:
        survey.complete("ann", RATINGS)
        survey.run_live_cleaning()
        write_archive(path, survey.database.url, path.with_suffix(".zip"))
    return path.parent


def assert_study_opens_or_is_absent(site, files):
    previous_studies = set(site.lab.list_studies(archived=True))
    upload_study(site, site.owner, files)
    job = site.lab.jobs.list_jobs()[0]
    new_studies = set(site.lab.list_studies(archived=True)) - previous_studies
    assert not job.is_pending
    assert not SERVER_ERROR.search(job.message)
    assert len(new_studies) == (job.state == JobState.DONE)
    for _, name in new_studies:
        for tab in ("", "participants.csv"):
            assert site.owner.get(f"/admin/studies/{name}/{tab}").status_code < 500


def assert_no_crash(site, path, fields=None, files=()):
    response = site.owner.submit(path, fields, files=list(files) or None)
    assert response.status_code < 500
    if location := response.json().get("location"):
        site.run_jobs()
        page = site.owner.get(location)
        assert page.status_code == 200
        assert not SERVER_ERROR.search(page.text)


@FUZZ_SETTINGS
@given(edits=st.lists(st.tuples(st.integers(-200, 60), st.integers(0, 255)), min_size=1))
@example(edits=[(-4, 255)])
def test_zip_file_with_corrupt_headers(site, directory, edits):
    content = bytearray((directory / "study.zip").read_bytes())
    for index, value in edits:
        content[index] = value
    assert_study_opens_or_is_absent(site, {"study.zip": bytes(content)})


@FUZZ_SETTINGS
@given(files=FILES)
def test_zip_file_with_arbitrary_entries(site, files):
    assert_study_opens_or_is_absent(site, {"study.zip": build_zip(files)})


@FUZZ_SETTINGS
@given(column=st.sampled_from(COLUMNS), value=TEXTS | st.sampled_from([None, -1, 1e99, b"\xff"]))
@example(column=("quotas", "replacements"), value="a")
def test_database_with_an_arbitrary_value(site, directory, column, value):
    with closing(sqlite3.connect(":memory:")) as connection:
        with closing(sqlite3.connect(directory / "study.sqlite3")) as source:
            source.backup(connection)
        with suppress(sqlite3.IntegrityError), connection:
            connection.execute('UPDATE {} SET "{}" = ?'.format(*column), [value])
        content = connection.serialize()
    assert_study_opens_or_is_absent(site, {"study.toml": STUDY, "study.sqlite3": content})


@FUZZ_SETTINGS
@given(files=FILES)
def test_arbitrary_files_in_every_other_upload(site, files):
    uploads, version_id = [("files", entry) for entry in files.items()], site.study.get_version().id
    assert_no_crash(site, "/admin/new/upload", files=uploads)
    fields = {"base": version_id, "draft": version_id, "action": "upload"}
    for target in ("files", "categories.animals"):
        assert_no_crash(site, f"{EDITOR_PATH}/update", fields | {"target": target}, uploads)
    site.lab.jobs.delete_jobs()  # a member can keep only a few uploads
    assert_no_crash(site, "/admin/imports", files=[("ratings", entry) for entry in files.items()])


@settings(FUZZ_SETTINGS, max_examples=3 * FUZZ_SETTINGS.max_examples)
@given(changes=st.dictionaries(st.sampled_from(FORM_KEYS), TEXTS, min_size=1, max_size=6))
def test_arbitrary_texts_in_the_editor(site, changes):
    version_id = site.study.get_version().id
    fields = {"base": version_id, "draft": version_id, "changes": json.dumps(changes)}
    for action in ("check", "update"):
        assert_no_crash(site, f"{EDITOR_PATH}/{action}", fields)
