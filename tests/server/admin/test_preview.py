"""The preview shows every page of the survey, and stores nothing."""

import html
import re

from normstudy.server.admin.editor.new_study import EXAMPLES_DIRECTORY
from normstudy.server.context.tokens import compute_digest
from normstudy.server.db.models import Base
from normstudy.server.survey.entry.required_questions import get_field_name
from tests.support.lab_site import LabSite
from tests.support.studies import STUDY, TWO_PAIRS

PATH = "/admin/studies/test"
QUESTION = '[questions.age]\ntext = "Age?"\neligible = { minimum = 18 }\n'


def dump_database(study):
    with study.database.read() as connection:
        return [connection.execute(table.select()).all() for table in Base.metadata.sorted_tables]


def submit_page(browser, page, **fields):
    """Post the form of `page`, and return the page that follows."""
    hidden_fields = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page))
    data = {name: html.unescape(value) for name, value in hidden_fields.items()} | fields
    url = re.search('action="([^"]+)"', page)[1]
    return browser.post(url, data=data, follow_redirects=True).raise_for_status().text


def test_preview_leads_through_every_page_without_storing(tmp_path):
    with LabSite(tmp_path) as site:
        browser = site.owner
        study = site.create_study(browser, STUDY.replace(*TWO_PAIRS) + QUESTION)
        before = dump_database(study)
        urls = re.findall('data-url="([^"]+)"', browser.get(f"{PATH}/pages?pair=2").text)
        pages = [browser.get(html.unescape(url), follow_redirects=True).text for url in urls]
        assert all("study-title" in page for page in pages)
        assert {"Before you start", "This study is not for you", "Thank you!"} <= {
            heading for page in pages for heading in re.findall("<h1[^>]*>([^<]*)", page)
        }
        for url in set(re.findall('(?:href|src)="(/[^"]+)"', "".join(pages))):
            assert url.startswith(f"{PATH}/preview/")
            browser.get(url, follow_redirects=True).raise_for_status()

        questions, field = submit_page(browser, pages[0]), get_field_name("age")
        assert "not for you" in submit_page(browser, questions, **{field: "17"})
        assert "dangerous" in submit_page(browser, questions, **{field: "18"})
        assert dump_database(study) == before


def test_preview_sends_media_in_a_sandbox(tmp_path):
    with LabSite(tmp_path) as site:
        site.owner.submit("/admin/new/example", {"title": "Test", "example": "pictures/study.toml"})
        response = site.owner.get(f"{PATH}/preview/media/{compute_digest('star.svg')}")
        assert response.content == (EXAMPLES_DIRECTORY / "pictures/star.svg").read_bytes()
        assert response.headers["Content-Security-Policy"].startswith("sandbox;")
