"""The study file can replace all text that participants see."""

import html
import re

import pytest

from normstudy.errors import NormstudyError
from normstudy.study.schema import load_study
from normstudy.study.wording import Wording
from normstudy.workflows.collection.tables import read_collected_tables
from tests.support.studies import RATINGS, edit_study

GREEK_STUDY = """\
title = "δ"
raters = 1
attention_checks = 1
comment_box = true
scale = { kind = "KIND", allow_unknown = true }
features.x = { low = ["λ", "μ"], high = "ξ" }
categories.x = { features = ["x"], items = ["β", "δ", "ζ"] }
questions.x = { text = "δ", options = ["λ"] }
ethics = { number = "1", contact = "δ" }
recruit = { service = "link", return_url = "https://pool.example", completion_code = "1" }
[wording]
language = "el"
"""


def extract_text(page):
    """Return the text of `page`, including the attributes that screen readers announce."""
    page = re.sub(r"<script.*?</script>", "", page)
    labels = re.findall(r'(?:alt|title|placeholder|aria-label|aria-valuetext)="([^"]*)"', page)
    return html.unescape(" ".join([re.sub(r"<[^>]*>", " ", page), *labels]))


@pytest.mark.parametrize("kind", ["slider", "likert"])
def test_no_page_has_english_once_the_wording_is_replaced(sqlite_survey, kind):
    keys = "".join(f'{key} = "δ"\n' for key in Wording(language="el").untranslated_keys)
    sqlite_survey.study_path.write_text(GREEK_STUDY.replace("KIND", kind) + keys, encoding="utf-8")
    sqlite_survey.restart()
    http, rater = sqlite_survey.create_browser(), sqlite_survey.start("ann")
    paths = ["/", "/?id=bob", "/?id=%25ID%25", "/declined", "/returned", "/task/x", "/nowhere"]
    pages = [rater.page, *(http.get(path).text for path in (*paths, "/consent"))]
    pages.append(http.post("/consent", headers={"Sec-Fetch-Site": "cross-site"}).text)
    rater.save(dict.fromkeys(rater.items, 1) | rater.task["checks"])
    rater.finish()
    pages += [rater.page, http.post(f"{rater.path}/next").text]
    pages += [http.request(method, f"{rater.path}/withdraw").text for method in ("GET", "POST")]
    pages.append(http.get("/?id=cyd").text)

    assert all("δ" in page for page in pages)
    assert re.findall("[A-Za-z]+", " ".join(map(extract_text, pages))) == []


def test_spanish_is_built_in_and_study_file_wording_overrides_it(study_path, cli):
    edit_study(
        study_path,
        ('noun = "animal"\n', ""),
        append='[wording]\nlanguage = "es-MX"\nfinish = "Listo"',
    )
    study = load_study(study_path)
    wording = study.wording
    assert (wording.agree, wording.finish, study.get_noun("animals")) == (
        "Acepto participar",
        "Listo",
        "elemento",
    )
    assert (wording.untranslated_keys, wording.has_own_consent) == ([], False)
    assert "English" not in cli("check", study_path)


def test_check_lists_untranslated_keys(study_path, cli):
    assert "English" not in cli("check", study_path)
    edit_study(study_path, append='[wording]\nlanguage = "de"\nconsent = "Ja"')
    output = cli("check", study_path)
    assert "still in English: consent_heading, signals_notice, ethics" in output
    with pytest.raises(NormstudyError, match="a language code"):
        load_study(edit_study(study_path, ('"de"', '"Spanish"')))


def test_numeric_replies_are_normalized_and_ambiguous_ones_are_not_exported(sqlite_survey):
    question = '[questions]\nage = {text = "Age?", kind = "number"}'
    sqlite_survey.restart(("raters = 2", "raters = 5"), append=question)
    for reply in ("21,5", "21.5", "\u0663\u0660", "1,500"):
        rater = sqlite_survey.start(reply)
        rater.save(RATINGS)
        rater.finish(age=reply)
    replies = read_collected_tables(sqlite_survey.study_path)["questions"]["reply"]
    assert sorted(replies) == ["21.5", "21.5", "30"]
