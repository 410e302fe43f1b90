"""Move a study that runs on the Prolific fake into a lab, and out again."""

import html
import io
import json
import re
import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime

import httpx
import pytest
from sqlalchemy import func, select, update

from normstudy.server.db.models import Answer, Assignment, Payment
from normstudy.server.recruiting.launch import relocation
from normstudy.server.simulation.client import SurveyClient
from tests.fakes.prolific import FakeProlific
from tests.support.lab import Lab
from tests.support.lab_site import BASE_URL
from tests.support.loopback import serve_on_loopback
from tests.support.release_database import RELEASES
from tests.support.studies import RATINGS, edit_study
from tests.support.survey import Survey, read_hidden_fields
from tests.support.transfer import download_backup, upload_study

PATH = "/admin/studies/moved"
TABLES = {"answers": Answer, "payments": Payment}


@pytest.fixture(autouse=True)
def _disable_delays(monkeypatch):
    monkeypatch.setattr(relocation, "CACHE_SECONDS", 0)
    monkeypatch.setattr(relocation, "SETTLING_SECONDS", 0)


@pytest.fixture
def old(site, study_path, cli, monkeypatch):
    """A launched study of `serve`. The lab is served on loopback too, at `site.url`."""
    site.start_server()
    edit_study(study_path, ("raters = 2", "raters = 4"))
    with FakeProlific() as fake:
        monkeypatch.setenv("PROLIFIC_API_URL", fake.url)
        monkeypatch.setenv("PROLIFIC_TOKEN", "test-token")
        with Lab(study_path, None, "prolific", fake, cli) as served:
            served.launch()
            yield served
        assert fake.violations == []


def finish_at(base_url, old, submission, link, saved=()):
    """Open `link` at the old address, and finish the task that it leads to at `base_url`."""
    with httpx.Client(base_url=base_url) as browser:
        rater = SurveyClient(browser, submission.participant, link)
        assert rater.start(), rater.page
        rater.save({item: RATINGS[item] for item in rater.items if item not in saved})
        rater.finish()
    rater.submission = submission
    old.submit(rater)


def pay_in_lab(browser, bonus):
    fields = read_hidden_fields(browser.get(f"{PATH}/payments?bonus={bonus}").text)
    return browser.submit(f"{PATH}/payments", fields | {"bonus": bonus}).json()


def replace_launch_keys(content, tmp_path, **changes):
    """Return the files of the ZIP `content`, with `changes` to the stored launch record."""
    zipfile.ZipFile(io.BytesIO(content)).extractall(directory := tmp_path / "edited")
    with closing(sqlite3.connect(directory / "study.sqlite3")) as connection, connection:
        statement = "UPDATE settings SET value = json_patch(value, ?) WHERE name = 'launch'"
        connection.execute(statement, [json.dumps(changes)])
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_running_study_moves_in_and_out_and_pays_everyone_once(site, old, tmp_path, cli):
    old.complete_assignment()
    old.pay("--bonus", "0.5")
    active = old.recruit_participant()
    active.start()
    active.save({"ant": 1})
    old.run("backup", tmp_path / "stale.sqlite3")
    assert "1 participant still at work" in old.run("move", site.url, tmp_path / "a", fails=True)
    assert old.fake.create_submission() is None
    active.save({"cat": 2})
    with old.database.write() as connection:
        connection.execute(update(Assignment).values(started_at=datetime(2020, 1, 1)))
    old.run("move", f"{site.url}/s/moved", tmp_path / "in.zip")
    assert active.http.post(f"{active.path}/answers", json=[]).status_code == 409
    assert "pays only at" in old.pay("--bonus", "1", fails=True)

    files, member = {"in.zip": (tmp_path / "in.zip").read_bytes()}, site.add_member("a@b.c", 500)
    assert "right to spend" in upload_study(site, site.add_member("student@lab.test"), files)
    assert "Open moved" in upload_study(site, member, files)
    assert "already has a study named" in upload_study(site, member, files)
    assert "is a copy" in old.run("move", old.url, tmp_path / "undo.zip", fails=True)
    stale_url = f"sqlite:///{tmp_path / 'stale.sqlite3'}"
    assert "is a copy" in cli("pay", old.study_path, "--yes", database=stale_url, fails=True)
    finish_at(site.url, old, active.submission, old.url + active.path, saved=["ant", "cat"])
    member.submit(f"{PATH}/resume").raise_for_status()
    finish_at(site.url, old, submission := old.fake.create_submission(), submission.entry_url)
    assert "location" in pay_in_lab(member, "0.5")

    new_url = site.enter_context(serve_on_loopback(lambda *request: new.app(*request)))
    content = download_backup(site, member, "moved", "backup/move", url=new_url)
    assert "pays only at" in pay_in_lab(member, "1")["error"]
    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path / "out")
    with Survey(tmp_path / "out" / "study.toml", None) as new:
        cli("launch", new.study_path, "--yes")
        finish_at(new_url, old, submission := old.fake.create_submission(), submission.entry_url)
        cli("pay", new.study_path, "--yes", "--bonus", "0.5")
        assert len(new.read_answers()) == 4 * len(RATINGS)
    for kind in ("reward", "bonus"):
        payees = [participant for participant, _ in old.list_payments(kind)]
        assert len(payees) == len(set(payees)) == 4


def test_study_with_a_plain_link_moves_in_and_out(site, study_path, tmp_path, cli):
    with Survey(study_path, None) as old:
        old.complete("ann", RATINGS)
        cli("move", study_path, f"{BASE_URL}/s/moved", tmp_path / "in.zip")
        response = old.create_browser().get("/?id=bo")
        assert response.headers["Location"] == f"{BASE_URL}/s/moved/?id=bo"
    files = {"in.zip": (tmp_path / "in.zip").read_bytes()}
    assert "Open moved" in upload_study(site, site.owner, files)
    site.owner.submit(f"{PATH}/resume").raise_for_status()
    site.complete_task("moved", "bo")

    content = download_backup(site, site.owner, "moved", "backup/move", url="https://new.test")
    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path / "out")
    with Survey(tmp_path / "out" / "study.toml", None) as new:
        assert new.create_browser().get("/?id=cy").status_code == 200
        assert len(new.read_answers()) == 2 * len(RATINGS)


def test_uploaded_launch_record_is_checked_with_the_provider(site, old, tmp_path):
    old.run("move", f"{site.url}/s/moved", tmp_path / "in.zip")
    content = (tmp_path / "in.zip").read_bytes()
    for changes in ({"posting_id": "other"}, {"service_address": f"{site.url}/api"}):
        page = upload_study(site, site.owner, replace_launch_keys(content, tmp_path, **changes))
        assert "does not have this study's posting" in html.unescape(page)
    frozen = {"url": json.dumps(old.url)}
    cheap = replace_launch_keys(content, tmp_path, reward="0.01", place_cost="0.01", frozen=frozen)
    upload_study(site, site.owner, cheap)
    launch = site.lab.find_study("moved").get_version().context.get_launch()
    assert (launch.reward, launch.slot_cost) == (1.5, 2)
    assert json.loads(launch.frozen_keys["url"]) == f"{site.url}/s/moved"

    backup = download_backup(site, site.owner, "moved")
    assert "archived copy" in upload_study(site, site.owner, {"backup.zip": backup})
    reply = site.owner.submit("/admin/studies/animal-size/backup/take-over").json()
    assert "already recruits through this posting" in reply["error"]


def test_study_that_was_not_moved_is_a_copy_until_the_owner_takes_it_over(site, old, tmp_path):
    old.complete_assignment()
    old.run("backup", tmp_path / "backup")
    text = old.study_path.read_text().replace("Animal size", "Moved")
    files, member = (
        {"s.toml": text, "b": (tmp_path / "backup").read_bytes()},
        site.add_member("a@b.c", 500),
    )
    assert "archived copy" in upload_study(site, member, files)
    assert member.get("/s/moved/?id=x").headers["Location"] == f"{old.url}/?id=x"
    member.submit(f"{PATH}/settings/unarchive").raise_for_status()
    for action in ("pause", "resume", "payments"):
        assert "pays only at" in member.submit(f"{PATH}/{action}").json()["error"]
    member.submit(f"{PATH}/settings/archive").raise_for_status()

    assert member.submit(f"{PATH}/backup/take-over").status_code == 403
    assert "still recruiting" in site.owner.submit(f"{PATH}/backup/take-over").json()["error"]
    old.run("pause")
    site.owner.submit(f"{PATH}/backup/take-over").raise_for_status()
    pay_in_lab(member, "0")
    assert len(old.list_payments()) == 1


@pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def test_study_of_an_earlier_release_keeps_its_answers_and_payments(site, release, tmp_path):
    with closing(sqlite3.connect(tmp_path / "study.sqlite3")) as connection:
        connection.executescript((release / "sqlite.sql").read_text(encoding="utf-8"))
        expected = [connection.execute(f"SELECT count(*) FROM {t}").fetchone() for t in TABLES]
    paths = release / "study.toml", tmp_path / "study.sqlite3"
    page = upload_study(site, site.owner, {path.name: path.read_bytes() for path in paths})
    name = re.search(r"Open ([\w-]+)<", page)[1]
    with site.lab.find_study(name).database.read() as connection:
        counts = [
            connection.execute(select(func.count()).select_from(m)).one() for m in TABLES.values()
        ]
    assert counts == expected
    for tab in ("", "participants", "settings"):
        assert site.owner.get(f"/admin/studies/{name}/{tab}").status_code == 200
