"""Typed numbers, best-worst tuples, point labels, and several features in a row."""

import itertools
import json

import pytest
from playwright.sync_api import expect

from tests.support.chromium import DESKTOP, PHONE, assert_accessible
from tests.support.rating_page import RatingPage, read_stored_answers
from tests.support.studies import TOGETHER

NUMBER_SCALE = '[scale]\nkind = "number"\nminimum = 2\nmaximum = 2000\nallow_unknown = true'
LONG_LABELS = {point: f"considerably more than level {point} of it" for point in range(1, 10)}
# By (minimum, maximum, decimals): each text, with its value or the name of its error.
PARSED_NUMBERS = {
    (-5, 5000, 2): {
        **{"25": 25, " 2,5 ": 2.5, "2.50": 2.5, ".5": 0.5, "7,": 7, "\u22123": -3, "-0": 0},
        **{"\u0663\u0660\u066b\u0665": 30.5, "\u0968\u096b": 25, "\uff12\uff0e\uff15": 2.5},
        **dict.fromkeys(["1,500", "1.500", "12,500"], "ambiguous"),
        **dict.fromkeys(
            ["5001", "-6", "1e2", "0x1", "1 5", "1,2,3", "-", ".", "2\u00b2"], "invalid"
        ),
        **{"0,125": "tooPrecise", "": None},
    },
    (0, 10, 3): {"1,500": 1.5, "1.234": 1.234},
    (0, 5000, 3): {"1.234": "ambiguous", "1.2340": 1.234, "1234": 1234},
    (0, 99, 0): {"3.0": 3, "3.5": "tooPrecise", "2,000": "ambiguous"},
}
PARSE_NUMBERS = """async ([texts, [minimum, maximum, decimals]]) => {
    const url = new URL("responses/number.js", document.querySelector("script[src]").src);
    const {parseNumber} = await import(url);
    return texts.map(text => parseNumber(text, {minimum, maximum, decimals}))
        .map(result => result.value ?? result.error);
}"""


def read_saved_ratings(rater, study_path):
    rater.wait_until_saved()
    answers = read_stored_answers(study_path)
    return sorted(
        zip(answers["feature"], answers["item"], answers["rating"].fillna(-9), strict=True)
    )


def test_stored_number_always_equals_the_field(start_task, study_path):
    rater = start_task(append=NUMBER_SCALE)
    page = rater.page
    for limits, expected in PARSED_NUMBERS.items():
        results = page.evaluate(PARSE_NUMBERS, [list(expected), limits])
        assert dict(zip(expected, results, strict=True)) == expected

    ant, cat, dog = (page.get_by_role("textbox", name=item) for item in ("ant", "cat", "dog"))
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    ant.press_sequentially("12,5")
    cat.press_sequentially("300")
    dog.press_sequentially("1,500")
    expect(dog).to_have_accessible_description("Do you mean 1500 or 1,5? Type it that way.")
    assert read_saved_ratings(rater, study_path) == [("size", "ant", 12.5), ("size", "cat", 300)]
    expect(other_tab.get_by_role("textbox", name="ant")).to_have_value("12.5")
    assert_accessible(page)

    cat.press("End")
    cat.press("0")
    expect(cat).to_have_attribute("aria-invalid", "true")
    expect(cat).to_have_value("3000")
    ant.clear()
    page.get_by_role("checkbox", name="dog").check()
    expect(dog).to_have_value("")
    assert read_saved_ratings(rater, study_path) == [("size", "dog", -9)]


def test_half_made_best_worst_choice_is_not_an_answer(start_task, study_path):
    checks = ("raters = 2", "attention_checks = 1")
    rater = start_task(checks, append='[scale]\nkind = "best_worst"\nrounds = 2\nswap_ends = true')
    page = rater.page
    row = page.locator(".row").filter(has_not_text="reading").first
    items = row.locator(".item").all_inner_texts()
    small, large = (row.get_by_role("radiogroup", name=name) for name in ("small", "large"))
    small.get_by_label(items[0]).click()
    rater.expect_answer_count(0)
    large.get_by_label(items[1]).click()
    rater.expect_answer_count(1)
    large.get_by_label(items[0]).click()
    expect(small.get_by_label(items[0])).not_to_be_checked()
    assert read_saved_ratings(rater, study_path) == []

    small.get_by_label(items[1]).click()
    page.keyboard.press("ArrowLeft")
    expect(row).to_contain_text("Choose two different ones.")
    rater.expect_answer_count(0)
    page.keyboard.press("ArrowLeft")
    expected = sorted(zip(itertools.repeat("size"), items, [1, 0, 0, -1], strict=False))
    assert read_saved_ratings(rater, study_path) == expected

    check = page.locator(".row", has_text="reading")
    for anchor in ("small", "large"):
        check.get_by_role("radiogroup", name=anchor).get_by_label(f"\u201c{anchor}\u201d").click()
    rater.wait_until_saved()
    page.reload()
    expect(small.get_by_label(items[3])).to_be_checked()
    rater.expect_answer_count(2)
    assert set(read_stored_answers(study_path)["failed_checks"]) == {0}


def test_one_checkbox_marks_every_feature_unknown(start_task, study_path):
    rater = start_task(TOGETHER, append='[scale]\nkind = "likert"\nallow_unknown = true')
    row = rater.page.locator(".row", has_text="whale")
    size, danger = (row.get_by_role("radiogroup", name=name) for name in ("small", "safe"))
    size.get_by_label("7").click()
    row.get_by_role("checkbox").check()
    assert read_saved_ratings(rater, study_path) == [("danger", "whale", -9), ("size", "whale", -9)]

    danger.get_by_label("2").click()
    expect(row.get_by_role("checkbox")).not_to_be_checked()
    assert read_saved_ratings(rater, study_path) == [("danger", "whale", 2), ("size", "whale", 7)]


def test_second_browser_shows_only_the_unanswered_features(start_task, request, study_path):
    rater = start_task(TOGETHER, append='[scale]\nkind = "likert"')
    rater.page.get_by_role("radiogroup", name="whale, from small").get_by_label("7").click()
    rater.wait_until_saved()

    second = RatingPage(request.getfixturevalue("open_survey")("ann").page)
    second.expect_answer_count(1)
    second.page.get_by_role("radiogroup", name="whale").get_by_label("2").click()
    assert read_saved_ratings(second, study_path) == [("danger", "whale", 2), ("size", "whale", 7)]


@pytest.mark.parametrize("kind", ["likert", "slider"])
def test_nine_long_labels_are_readable_and_announced(start_task, kind):
    labels = "\n".join(f"{point} = {json.dumps(text)}" for point, text in LONG_LABELS.items())
    scale = f'[scale]\nkind = "{kind}"\nminimum = 1\nmaximum = 9\n[scale.labels]\n{labels}'
    page = start_task(append=scale, device=PHONE).page
    for device in (PHONE, DESKTOP):
        page.set_viewport_size(device["viewport"])
        elements = page.locator(".point-labels > :visible, .likert small:visible")
        boxes = [element.bounding_box() for element in elements.all()[:9]]
        assert len(boxes) == 9
        assert min(box["width"] for box in boxes) > 60
        for first, second in itertools.combinations(boxes, 2):
            assert (
                first["x"] + first["width"] <= second["x"] + 1
                or first["y"] + first["height"] <= second["y"] + 1
            )
    if kind == "likert":
        expect(page.get_by_role("radio", name=f"9 {LONG_LABELS[9]}")).to_have_count(5)
    else:
        page.get_by_role("slider").first.press("End")
        expect(page.locator("[aria-valuenow]")).to_have_attribute(
            "aria-valuetext", f"9: {LONG_LABELS[9]}"
        )
