"""Create and edit a lab's study with the requests of static/editor/editor.js."""

import html
import json
import re
import tomllib
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from normstudy.server.admin.editor.new_study import EXAMPLES_DIRECTORY
from normstudy.server.context.amendments.history import read_changes
from normstudy.server.lab.audit import read_records
from normstudy.server.lab.models import FileChunk
from normstudy.server.lab.studies import versions
from normstudy.study.loader import read_toml
from normstudy.study.schema import Study
from tests.support.lab_site import LabSite
from tests.support.studies import RATINGS, STUDY

ITEMS_KEY = "categories.animals.items"
EXAMPLE_PATHS = sorted(EXAMPLES_DIRECTORY.rglob("*.toml"))


class Editor:
    """An open editor page."""

    def __init__(self, browser, name):
        self.browser, self.url = browser, f"/admin/studies/{name}/edit"
        self.load(self.url)

    def load(self, url):
        self.page = self.browser.get(url).raise_for_status().text
        self.fields = dict(re.findall(r'"hidden" name="(base|draft)" value="([^"]+)"', self.page))

    def post(self, path, changes=None, files=None, **fields):
        data = {**self.fields, "changes": json.dumps(changes or {}), **fields}
        uploads = [("files", upload) for upload in (files or {}).items()]
        reply = self.browser.submit(self.url + path, data, files=uploads or None).json()
        if "draft=" in reply.get("location", ""):
            self.load(reply["location"])
        return reply

    def upload(self, files, target="categories.animals"):
        return self.post("/update", files=files, action="upload", target=target)

    def save(self, changes=None, **fields):
        return self.post("", changes, **fields)

    def download(self, name="study.toml"):
        return self.browser.get(f"{self.url}/files/{name}").raise_for_status().content


def is_saved(reply):
    return reply.keys() == {"location"} and "/edit" not in reply["location"]


def get_errors(reply):
    return {error["key"]: error["message"] for error in reply["errors"]}


def read_dialog_field(reply, name):
    return html.unescape(re.search(f'name="{name}" value="([^"]*)"', reply["confirmation"])[1])


def build_picture(color):
    return f'<svg xmlns="http://www.w3.org/2000/svg" fill="{color}"/>'.encode()


def get_study(lab_study):
    return lab_study.get_version().context.study


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with LabSite(tmp_path_factory.mktemp("lab")) as site:
        yield site


@pytest.fixture
def study(site):
    return site.create_study(site.owner, STUDY.replace("raters = 2", "raters = 2  # enough"))


@pytest.fixture
def editor(site, study):
    return Editor(site.owner, study.name)


def upload_study(site, files):
    return site.owner.submit("/admin/new/upload", files=[("files", each) for each in files.items()])


def open_created(site, response):
    return Editor(site.owner, response.json()["location"].split("/")[-2])


@pytest.mark.parametrize("path", EXAMPLE_PATHS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_example_survives_upload_save_and_download(site, path):
    names = read_toml(path, Study).files
    files = {(path.parent / name).name: (path.parent / name).read_bytes() for name in names}
    editor = open_created(site, upload_study(site, {path.name: path.read_bytes()} | files))
    assert is_saved(editor.save())
    assert editor.download() == path.read_bytes()

    assert is_saved(editor.save({"title": "Edited"}))
    expected = re.sub('(?m)^title = ".*"', 'title = "Edited"', path.read_text(encoding="utf-8"))
    assert editor.download().decode() == expected
    for name in names:
        assert editor.download(name) == (path.parent / name).read_bytes()


def test_upload_keeps_byte_order_mark_and_line_endings(site):
    content = STUDY.replace("ant", "fourmi âgée").replace("\n", "\r\n").encode("utf-8-sig")
    editor = open_created(site, upload_study(site, {"mine.toml": content}))
    assert is_saved(editor.save({"raters": "3"}))
    assert editor.download() == content.replace(b"raters = 2", b"raters = 3")


def test_invalid_upload_creates_no_study(site):
    study_count = len(site.lab.list_studies())
    reply = upload_study(site, {"a.toml": STUDY.replace("raters", "ratters").encode()}).json()
    assert reply["error"].startswith("study.toml has an error:\n  - ratters: unknown key. Did you")
    assert len(site.lab.list_studies()) == study_count


def test_copy_has_own_files_and_needs_access(site):
    form = {"title": "Stars", "example": "pictures/study.toml"}
    site.owner.submit("/admin/new/example", form).raise_for_status()
    copy = open_created(site, site.owner.submit("/admin/new/copy", {"study": "stars"}))
    stranger = site.add_member("stranger@lab.test")
    assert stranger.submit("/admin/new/copy", {"study": "stars"}).status_code == 404
    site.lab.delete_study(site.lab.find_study("stars"))

    assert b"Stars (copy)" in copy.download()
    assert copy.download("star.svg") == (EXAMPLES_DIRECTORY / "pictures/star.svg").read_bytes()


def test_errors_are_keyed_by_the_names_in_the_form(editor):
    changes = {"features.size": "bulk", "features.size.high": "", "raters": "1,5"}
    assert get_errors(editor.post("/check", changes)) == {
        "features.size.high": "This is required.",
        "raters": 'should be a whole number. It is "1,5".',
    }
    assert "in use" in get_errors(editor.save({"features.size": "danger"}))["features.size"]


def test_draft_of_another_study_is_rejected(site, editor):
    other = Editor(site.owner, site.create_study(site.owner).name)
    assert "gone" in editor.post("/check", draft=other.fields["draft"])["error"]


def test_large_paste_becomes_items_file(site, study, editor):
    words = [f"word {number}" for number in range(400)] + ["=1+1", 'a "b", c']
    reply = editor.post("/check", {ITEMS_KEY: "\n".join(words), "raters": "10"})
    assert reply["summaries"][0]["message"].startswith('402 items, from "word 0"')
    assert "4,020 ratings" in reply["estimate"]

    assert is_saved(editor.save({ITEMS_KEY: "\n".join(words)}))
    category = get_study(study).categories["animals"]
    assert (category.items_file, list(category.items)) == ("animals.csv", words)
    assert b"\n'=1+1\n" in editor.download("animals.csv")
    assert "word 399\n=1+1" in Editor(site.owner, study.name).page


def test_uploads_are_validated_and_never_served_as_pages(site, study, editor):
    assert "not a spreadsheet" in editor.upload({"page.html": b"<script></script>"})["error"]
    assert 'a.csv needs the column name "item"' in editor.upload({"a.csv": b"x\ny\n"})["error"]
    table = b"item;picture\na;img/a.svg\nb;img/b.svg\nc;\n"
    editor.upload({"a.svg": build_picture("red"), "pool.csv": table})
    assert "there is no file img/b.svg" in str(editor.save())
    editor.upload({"b.svg": build_picture("blue")})
    assert is_saved(editor.save())

    assert study.get_version().definition.files.keys() == {"pool.csv", "img/a.svg", "img/b.svg"}
    headers = site.owner.get(f"{editor.url}/files/img/a.svg").headers
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["Content-Disposition"].startswith("attachment")


def test_upload_for_one_category_replaces_no_file_of_another(editor):
    editor.upload({"items.csv": b"item\na\nb\nc\n"})
    target = editor.post("/update", action="add", target="categories")["focus"]
    assert "already uses items.csv" in editor.upload({"items.csv": b"item\nx\n"}, target)["error"]


def test_files_of_abandoned_drafts_expire(site, study, editor, monkeypatch):
    editor.upload({"kept.svg": build_picture("red")})
    assert is_saved(editor.save())
    Editor(site.owner, study.name).upload({"abandoned.svg": build_picture("blue")})
    monkeypatch.setattr(versions, "DRAFT_LIFETIME", timedelta(seconds=-1))
    study.store_draft(study.get_version().definition, site.owner.member_id)

    with site.lab.control.read() as connection:
        assert connection.scalar(select(func.count()).where(FileChunk.owner == study.key)) == 1
    assert editor.download("kept.svg") == build_picture("red")


def test_concurrent_edits_of_different_fields_are_merged(site, study, editor):
    second = Editor(site.owner, study.name)
    assert is_saved(editor.save({"raters": "7"}))
    assert is_saved(second.save({"features.size.low": "tiny"}))

    assert (get_study(study).raters, get_study(study).features["size"].low) == (7, ("tiny",))
    assert b"raters = 7  # enough" in editor.download()
    details = [record.detail for record in read_records(site.lab.control)[:2]]
    assert details == ["features.size.low", "raters"]


def test_clashing_edit_is_shown_and_saved_only_on_request(site, study, editor):
    second = Editor(site.owner, study.name)
    editor.save({"raters": "7", "title": "First"})
    reply = second.save({"raters": "9", "seed": "4"})
    assert reply["clashes"] == [{"key": "raters", "message": "Someone else has saved this as: 7"}]
    assert get_study(study).raters == 7

    assert is_saved(second.save())
    saved = tomllib.loads(editor.download().decode())
    assert (saved["raters"], saved["title"], saved["seed"]) == (9, "First", 4)


def test_running_study_is_amended_after_confirmation(site, study, editor):
    site.owner.submit(f"/admin/studies/{study.name}/launch").raise_for_status()
    site.complete_task(study.name, "ann")
    assert "change the meaning" in editor.save({"features.size.low": "tiny"})["error"]

    changes = {ITEMS_KEY: "ant\ncat\ndog\nhouse\nwhale"}
    assert "corrected to “house”" in editor.save(changes)["confirmation"]
    corrections = json.dumps({"horse": "house"})
    reply = editor.save(changes, corrections=corrections, digest="of another plan")
    assert "keep its ratings" in reply["confirmation"]
    assert "horse" in get_study(study).categories["animals"].items

    digest = read_dialog_field(reply, "digest")
    assert is_saved(editor.save(changes, corrections=corrections, digest=digest))
    with study.database.read() as connection:
        assert [each.change.new_item for each in read_changes(connection)] == ["house"]
    ratings = {item.replace("horse", "house"): rating for item, rating in RATINGS.items()}
    site.complete_task(study.name, "bob", ratings)  # the survey rejects an unknown item


def test_rated_media_cannot_be_replaced_even_after_withdrawal(site, study, editor):
    editor.upload({"fox.svg": build_picture("red")})
    editor.upload({"fox.svg": build_picture("blue")})
    editor.save()
    site.owner.submit(f"/admin/studies/{study.name}/launch").raise_for_status()
    site.complete_task(study.name, "ann", RATINGS | {"fox": 5})

    editor, changes = Editor(site.owner, study.name), {ITEMS_KEY: "\n".join(RATINGS)}
    assert is_saved(editor.save(changes, digest=read_dialog_field(editor.save(changes), "digest")))
    editor = Editor(site.owner, study.name)
    editor.upload({"fox.svg": build_picture("green")})
    reply = editor.save(digest=read_dialog_field(editor.save(), "digest"))
    assert "Participants have rated fox.svg" in reply["error"]
    assert editor.download("fox.svg") == build_picture("blue")


def test_archived_study_cannot_be_edited(site, study, editor):
    site.lab.set_archived(study, archived=True)
    assert "archived" in editor.save({"raters": "3"})["error"]
    assert get_study(study).raters == 2
