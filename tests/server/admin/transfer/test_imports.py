"""Analyze another tool's files through the lab's pages."""

import html
import io
import re
import zipfile
from datetime import timedelta

import pandas as pd
import pytest
from sqlalchemy import func, select

from normstudy import read_ratings
from normstudy.server.admin.transfer.option_form import replace_flags
from normstudy.server.jobs.transfer import ratings_files
from normstudy.server.lab import jobs
from normstudy.server.lab.models import FileChunk
from tests.support.survey import read_hidden_fields

LABELS = ["Tiny", "Small", "Medium: so-so", "Large", "Huge"]
WORDS = ["ant", "cat", "dog", "horse", "whale"]
NAMES = "code,word\n" + "".join(f"w{index},{word}\n" for index, word in enumerate(WORDS))
LABELLED = "rater,gender,item,rating\n" + "".join(
    f"person-{rater},{'fm'[rater % 2]},w{index},{label}\n"
    for rater in range(8)
    for index, label in enumerate(LABELS)
)
NUMERIC = "rater,item,rating\n" + "".join(
    f"p{rater},{'a' * 40}{word},{index}\n" for rater in range(3) for index, word in enumerate(WORDS)
)


class UploadPage:
    """The page of one upload, after its jobs have run."""

    def __init__(self, site, browser, **files):
        self.site, self.browser = site, browser
        self.url = browser.submit("/admin/imports", files=files).json()["location"]
        self.reload()

    def reload(self):
        self.site.run_jobs()
        self.source = self.browser.get(self.url).raise_for_status().text
        self.text = html.unescape(" ".join(re.sub("<[^>]*>", " ", self.source).split()))

    def submit(self, action, data=None, **options):
        fields = read_hidden_fields(self.source) | (data or {})
        reply = self.browser.submit(f"{self.url}/{action}", fields, **options).json()
        self.reload()
        return reply

    def find_link(self, name):
        return re.search(rf'href="([^"]*/{name})"', self.source)[1]


def count_chunks(site):
    with site.lab.control.read() as connection:
        return connection.scalar(select(func.count()).select_from(FileChunk))


def test_answers_lead_to_norms_and_to_options_that_repeat_the_import(site, tmp_path):
    member = site.add_member("ann@lab.test")
    page = UploadPage(site, member, ratings=("size.csv", LABELLED), names=("words.csv", NAMES))
    assert "40 of 40 answers are not numbers" in page.text
    assert "first" in page.submit("results")["error"]
    assert '"Tiny"' in page.submit("answer", {"choice": "0"})["error"]
    fields = re.findall(r'>([^<]*)</span> <input name="(recode-0-\d)"', page.source)
    answer = {"choice": "0", **{name: str(LABELS.index(label) + 1) for label, name in fields}}
    page.submit("answer", answer)
    page.submit("undo")
    assert "are not numbers" in page.text
    page.submit("answer", answer)
    assert "Ratings 40 Participants 8 Items 5" in page.text

    frequencies = "word,frequency\n" + "".join(f"{w},{n * n}\n" for n, w in enumerate(WORDS))
    page.submit("results", {"by": "gender"}, files={"compare": ("counts.csv", frequencies)})
    norms = pd.read_csv(io.BytesIO(member.get(page.find_link("norms.csv")).content))
    assert norms.set_index("item")["mean"].to_dict() == dict(zip(WORDS, range(1, 6), strict=True))
    with zipfile.ZipFile(io.BytesIO(member.get(page.find_link("results.zip")).content)) as tables:
        assert {"comparisons.csv", "norms_by_group.csv"} <= set(tables.namelist())
    saved = member.get(page.find_link("import_options.toml")).text
    for name, text in {"size.csv": LABELLED, "words.csv": NAMES, "saved.toml": saved}.items():
        (tmp_path / name).write_text(text)
    ratings = read_ratings(tmp_path / "size.csv", import_options=tmp_path / "saved.toml")
    assert ratings.groupby("item")["rating"].mean()["whale"] == 5
    files = {"names": ("words.csv", NAMES), "import_options": ("saved.toml", saved)}
    assert "Ratings 40" in UploadPage(site, member, ratings=("size.csv", LABELLED), **files).text

    for path in (page.url, page.find_link("norms.csv")):  # even the lab's owner is refused
        assert site.owner.get(path).status_code == 404
    assert site.owner.submit(f"{page.url}/delete").status_code == 404
    page.submit("options", {"item": "gender"})
    assert "norms.csv" not in page.source


def test_rating_columns_are_chosen_from_a_list(site):
    rows = "".join(f"p{n},{n + 1},{n + 2},{n + 3},{n + 20}\n" for n in range(4))
    page = UploadPage(
        site, site.owner, ratings=("wide.csv", f'rater,ant,"cat, big",dog,age\n{rows}')
    )
    offered = re.findall(r'name="rating_columns" value="([^"]*)"', page.source)
    selected = ["ant", '"cat, big"', "dog"]
    assert set(selected) < set(map(html.unescape, offered))
    page.submit("options", {"rater": "rater", "rating_columns": selected})
    assert "Ratings 12 Participants 4 Items 3" in page.text
    assert len(re.findall(r'name="rating_columns" value="[^"]*" checked', page.source)) == 3


def test_invalid_setting_is_reported_and_kept_in_the_form(site, monkeypatch):
    page = UploadPage(site, site.owner, ratings=("size.csv", NUMERIC))
    page.submit("options", {"scale": "seven", "rater": "@row"})
    assert "“Lowest and highest rating” needs the lowest" in page.text
    assert 'value="seven"' in page.source
    assert 'value="@row" selected' in page.source

    monkeypatch.setattr(ratings_files, "INSPECTION_TIMEOUT_SECONDS", 0.3)
    page.submit("options", {"extract": "(?P<item>(?:a+)+)!"})
    assert "stopped after 0.3 s" in page.text
    assert "--" not in page.text


def test_no_value_names_a_file_of_the_server(site, tmp_path):
    (path := tmp_path / "private.csv").write_text(NAMES.replace("whale", "private"))
    numeric = re.sub("|".join(LABELS), lambda match: str(LABELS.index(match[0])), LABELLED)
    saved = ("saved.toml", f'names = "{path}"')
    page = UploadPage(site, site.owner, ratings=("size.csv", numeric), import_options=saved)
    assert "Upload it too" in page.text
    page.submit("options", dict.fromkeys(["names", "import_options", "study"], str(path)))
    assert "Ratings 40" in page.text
    assert "w0" in page.text
    assert "private" not in page.text
    reply = site.owner.submit("/admin/imports", files={"ratings": ("study.TOML", "")})
    assert "has no ratings" in reply.json()["error"]


def test_deleted_and_expired_uploads_leave_no_file(site, monkeypatch):
    first, second = (UploadPage(site, site.owner, ratings=("a.csv", NUMERIC)) for _ in range(2))
    chunk_count = count_chunks(site)
    site.owner.submit(f"{first.url}/delete")
    assert count_chunks(site) == chunk_count / 2
    assert second.url in site.owner.get("/admin/imports").text
    monkeypatch.setattr(jobs, "RETENTION", timedelta(0))
    site.lab.jobs.delete_expired()
    assert count_chunks(site) == 0


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("If so, add --columns 'feature=a b', or", "If so, set “Feature” to a b, or"),
        ("add --scale=LOW,HIGH; for", "set “Lowest and highest rating” to LOW,HIGH; for"),
        ("(--missing=-99?)", "(“Codes for no answer” -99?)"),
        ('The word "a--keep" is odd.', 'The word "a--keep" is odd.'),
    ],
)
def test_advice_names_the_form_fields(message, expected):
    assert replace_flags(message) == expected
