"""The page's scripts work with a response type that is new, and with a page that is old."""

import pandas as pd
from playwright.sync_api import expect

from tests.support.next_release import PackageCopy
from tests.support.processes import start_server
from tests.support.public_data import REPOSITORY
from tests.support.rating_page import RatingPage, read_stored_ratings
from tests.support.studies import RATINGS, edit_study

# Its response is text, unlike that of any bundled type.
NEW_TYPE = {
    "grade.py": """
from typing import ClassVar

from normstudy.study.responses.base import Scale

class Grade(Scale):
    default_wording: ClassVar[dict[str, str]] = {"grade_hint": "Give a grade."}

    kind: str = "grade"
    minimum: int = 0
    maximum: int = 4
    letters: str = "FDCBA"

    def validate_response(self, response):
        if response not in list(self.letters):
            raise ValueError("not a grade")

    def score_response(self, response):
        return [self.letters.index(response)]

    def simulate_response(self, proportions):
        return self.letters[min(4, max(0, round(4 * proportions[0])))]

    def describe(self):
        return "letter grades"
""",
    "grade.html": """
{% macro render_heading(feature) %}<p>F is {{ feature.start }}.</p>{% endmacro %}
{% macro render_control(feature, prompt) %}
<select class="grade" aria-label="{{ prompt.label }}"><option></option>
{% for letter in feature.scale.letters %}<option>{{ letter }}</option>{% endfor %}
</select>
{% endmacro %}
""",
    "grade.js": """
export default class Grade {
  constructor(element, onAnswer) {
    this.setValue = (value) => (element.value = value ?? "");
    this.focus = (options) => element.focus(options);
    element.addEventListener("change", () => onAnswer(element.value || undefined));
  }
}
""",
    "grade.css": ".grade { width: 123px; }",
}
GRADES = {"ant": "F", "cat": "D", "dog": "C", "horse": "B", "whale": "A"}


def test_new_response_type_needs_only_its_own_files(study_path, tmp_path, browser):
    copy = PackageCopy(tmp_path / "copy")
    for name, text in NEW_TYPE.items():
        (copy.package / "study" / "responses" / name).write_text(text)
    edit_study(study_path, append='[scale]\nkind = "grade"')

    with start_server(study_path, **copy.popen_options) as server:
        for name in ("ann", "bob"):
            with browser.new_page() as page:
                page.goto(f"{server.url}/?id={name}")
                rater = RatingPage(page).accept_consent()
                expect(page.get_by_text("Give a grade.")).to_be_visible()
                for item, letter in GRADES.items():
                    page.get_by_label(item).select_option(letter)
                rater.wait_until_saved()
                page.reload()
                expect(page.get_by_label("whale")).to_have_value("A")
                expect(page.get_by_label("whale")).to_have_css("width", "123px")
                rater.finish()

    for arguments in (
        ["simulate", "--raters", "2"],
        ["analyze", "--simulated", "--out", tmp_path / "pilot"],
        ["analyze", "--cleaning", "none", "--out", tmp_path / "results"],
        ["export", "--cleaning", "none", "--out", tmp_path / "export"],
    ):
        result = copy.run(arguments[0], study_path, *arguments[1:])
        assert result.returncode == 0, result.stderr
    assert "using letter grades" in (tmp_path / "results" / "report.html").read_text("utf-8")
    assert len(pd.read_csv(tmp_path / "pilot" / "norms.csv")) == len(GRADES)
    norms = pd.read_csv(tmp_path / "export" / "data" / "table-norms_data.csv")
    assert dict(zip(norms["item"], norms["mean"], strict=True)) == {
        item: "FDCBA".index(letter) for item, letter in GRADES.items()
    }


def test_page_of_release_0_1_0_works_with_the_current_scripts(open_survey, study_path):
    rater = open_survey("ann").accept_consent()
    page = rater.page
    release = REPOSITORY / "tests" / "server" / "releases" / "0.1.0"
    html = (release / "rating_page.html").read_text(encoding="utf-8")
    page.route(page.url, lambda route: route.fulfill(body=html, content_type="text/html"))
    page.reload()

    rater.click_finish()
    expect(page.get_by_role("alert")).to_contain_text("Still to do: 5")
    rater.click(RATINGS)
    assert rater.finish()
    assert read_stored_ratings(study_path) == RATINGS
