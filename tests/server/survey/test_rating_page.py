"""The rating page's markup."""

import re

import pytest

from normstudy.server.survey.rating_page.instructions import render_instructions
from normstudy.study.responses.likert import Likert
from tests.support.studies import TOGETHER


@pytest.mark.parametrize(
    ("text", "expected_pages"),
    [
        ("**a**\nb", ["<p><strong>a</strong><br />\nb</p>"]),
        ("a\n---\n\n  ----  \n    b\n---", ["<p>a</p>", "<p>b</p>"]),
        ("# a\n### b", ["<h2>a</h2>\n<h3>b</h3>"]),
        ("<b onclick=x>", ["<p>&lt;b onclick=x&gt;</p>"]),
        ("{noun}", ["<p>*&lt;i&gt;*</p>"]),
        ("[a](javascript:x)", ["<p>[a](javascript:x)</p>"]),
        ("![a](/b)", ['<p>!<a href="/b" target="_blank" rel="noopener noreferrer">a</a></p>']),
    ],
)
def test_instructions_are_markdown_without_html_or_images(text, expected_pages):
    assert [page.strip() for page in render_instructions(text, {"noun": "*<i>*"})] == expected_pages


def test_only_bold_markers_in_an_item_become_markup(sqlite_survey):
    sqlite_survey.restart(('"cat"', '"<i>_a_ **b&c** {end}"'))
    page = sqlite_survey.start("ann").page
    assert "<i>" not in page
    assert "&lt;i&gt;_a_ <strong>b&amp;c</strong> {end}</span>" in page
    assert 'aria-label="&lt;i&gt;_a_ b&amp;c {end}, from small to large"' in page


def test_features_together_show_a_shared_text_once(sqlite_survey):
    sqlite_survey.restart(TOGETHER, append='[wording]\ninstructions = "Be quick."')
    page = sqlite_survey.start("ann").page
    assert (page.count("Be quick."), page.count("Where does each animal")) == (1, 1)


def test_features_with_equal_question_and_anchors_are_named(sqlite_survey):
    anchors = ('["safe"]', '["small", "little"]'), ('["dangerous"]', '["large", "big"]')
    sqlite_survey.restart(TOGETHER, *anchors)
    titles = re.findall(r'prompt-title">(\w+)', sqlite_survey.start("ann").page)
    assert titles == ["size", "danger"] * 5


def test_only_a_feature_with_swap_ends_is_swapped_with_its_labels(sqlite_survey):
    scale = 'scale = { kind = "likert", swap_ends = true, labels = { 2 = "tiny" } }'
    sqlite_survey.restart(TOGETHER, ("[features.danger]", f"{scale}\n[features.danger]"))
    pages = [sqlite_survey.start(name).page for name in ("ann", "bob")]
    (swapped,) = (page for page in pages if "ant, from large to small" in page)
    assert "ant, from safe to dangerous" in swapped
    assert "<bdi>6</bdi> <small>tiny</small>" in swapped


@pytest.mark.parametrize(
    ("wording", "expected"),
    [("", "Which animal is nearest to each end?"), ('question = "Pick two"', "Pick two")],
)
def test_response_type_has_a_default_question(sqlite_survey, wording, expected):
    sqlite_survey.restart(append=f'[scale]\nkind = "best_worst"\n[wording]\n{wording}')
    assert f">{expected}</h1>" in sqlite_survey.start("ann").page


@pytest.mark.parametrize("points", [[4], [1, 7], [1, 2, 6], range(1, 8)])
def test_labels_cover_their_points_and_do_not_overlap(points):
    scale = Likert(labels=dict.fromkeys(points, "x"))
    end = 0
    for label in scale.position_labels(swapped=False):
        assert end - 1e-9 <= label.start < scale.locate_point(label.point)
        end = label.start + label.width
        assert scale.locate_point(label.point) < end <= 1 + 1e-9
