"""Scrolling never answers, and the question and anchors stay readable."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.chromium import DESKTOP, PHONE
from tests.support.studies import ITEMS, edit_study
from tests.support.touch import Touchscreen

LONG_ITEM_LIST = [f"word{index:02}" for index in range(60)]
LONG_QUESTION = "Think of a typical adult {noun}, as you would meet it in everyday life. " * 3
STUDY_SUFFIXES = {
    "slider": "",
    "likert": '[scale]\nkind = "likert"\nallow_unknown = true',
    "long question": f'[wording]\nquestion = "{LONG_QUESTION}"',
}
GESTURES = {
    "curved swipe": ([(0, 0), (13, 0), (20, -3), (30, -20), (40, -70), (45, -150)], 0),
    "long press": ([(0, 0)], 0.8),
    "short vertical drag": ([(0, 0), (0, -6), (0, -12)], 0),
    "short horizontal drag": ([(0, 0), (6, 0), (12, 0)], 0),
}
parametrize_scales = pytest.mark.parametrize("study_path", ["slider", "likert"], indirect=True)


@pytest.fixture
def study_path(request, study_path):
    suffix = STUDY_SUFFIXES[getattr(request, "param", "slider")]
    return edit_study(study_path, (json.dumps(ITEMS), json.dumps(LONG_ITEM_LIST)), append=suffix)


def get_control(page, index):
    return page.locator(".slider, .likert").nth(index)


def center_control(page, index):
    control = get_control(page, index)
    control.evaluate("element => element.scrollIntoView({block: 'center'})")
    box = control.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def read_answers(page):
    return page.locator("[aria-valuenow], .row :checked").evaluate_all(
        "controls => controls.map(control => control.ariaValueNow ?? control.value)"
    )


def wait_for_scroll_end(page):
    page.evaluate("""async () => {
        for (let last; last !== scrollY; await new Promise(done => setTimeout(done, 300))) {
            last = scrollY;
        }
    }""")


@parametrize_scales
def test_accidental_touches_do_not_answer_but_a_tap_does(study_path, open_survey):
    page = open_survey("ann", PHONE).accept_consent().page
    screen, answered_by = Touchscreen(page), []
    for index, (name, (offsets, hold_seconds)) in enumerate(GESTURES.items(), 10):
        x, y = center_control(page, index)
        before = read_answers(page)
        screen.send_gesture([(x + dx, y + dy) for dx, dy in offsets], hold_seconds=hold_seconds)
        wait_for_scroll_end(page)
        if read_answers(page) != before:
            answered_by.append(name)
    assert answered_by == []

    x, y = center_control(page, 20)
    screen.send_gesture([(x, y), (x + 3, y + 3)])
    expect(page.locator("#progress-text")).to_have_text("1 of 60 answered")


def test_touch_that_stops_momentum_scrolling_does_not_answer(open_survey):
    page = open_survey("ann", PHONE).accept_consent().page
    page.evaluate("""addEventListener('pointerdown', event => {
        window.sliderStops = (window.sliderStops ?? 0)
            + (event.clientX === 100 && event.target.matches('.slider'));
    })""")
    screen = Touchscreen(page)
    for attempt in range(12):
        center_control(page, 5)
        screen.send_gesture([(200, 600 - 50 * step) for step in range(6)])
        page.wait_for_timeout(60)
        screen.send_gesture([(100, 300 + 17 * attempt)])
        wait_for_scroll_end(page)
        if page.evaluate("sliderStops") >= 3:
            break
    assert page.evaluate("sliderStops") > 0
    assert read_answers(page) == []


def test_horizontal_drag_answers_despite_vertical_drift(open_survey):
    page = open_survey("ann", PHONE).accept_consent().page
    x, y = center_control(page, 10)
    Touchscreen(page).send_gesture([(x - 100 + 20 * step, y + 3 * step) for step in range(6)])
    expect(get_control(page, 10)).to_have_attribute("aria-valuenow", "50")


@parametrize_scales
def test_scroll_keys_after_a_click_scroll_instead_of_answering(study_path, open_survey):
    page = open_survey("ann").accept_consent().page
    for key in ("PageDown", "ArrowDown", "End", "ArrowUp", "PageUp", "Home"):
        page.mouse.click(*center_control(page, 20))
        answers, position = read_answers(page), page.evaluate("scrollY")
        page.keyboard.press(key)
        assert read_answers(page) == answers, key
        wait_for_scroll_end(page)
        assert page.evaluate("scrollY") != position, key


@parametrize_scales
def test_keys_do_not_change_a_rating_that_is_out_of_view(study_path, open_survey):
    page = open_survey("ann").accept_consent().page
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    answers = read_answers(page)
    assert len(answers) == 1
    for key in ("PageDown", "End", "ArrowDown", "ArrowRight", "Home"):
        center_control(page, 30)
        page.keyboard.press(key)
        assert read_answers(page) == answers, key
        wait_for_scroll_end(page)


@pytest.mark.parametrize("study_path", ["likert"], indirect=True)
def test_space_after_a_click_scrolls_instead_of_toggling_unknown(study_path, open_survey):
    page = open_survey("ann").accept_consent().page
    page.get_by_role("checkbox").first.click()
    page.keyboard.press("Space")
    wait_for_scroll_end(page)
    assert page.evaluate("scrollY") > 100
    expect(page.get_by_role("checkbox").first).to_be_checked()


@pytest.mark.parametrize("study_path", ["slider", "long question"], indirect=True)
def test_question_and_anchors_are_readable_at_every_item(study_path, open_survey):
    page = open_survey("ann", PHONE).accept_consent().page
    landscape_sizes = [{"width": 640, "height": 360}, {"width": 568, "height": 260}]
    for size in (PHONE["viewport"], *landscape_sizes, DESKTOP["viewport"]):
        page.set_viewport_size(size)
        for index in (0, 30, 59):
            page.evaluate("scrollTo(0, 0)")
            wait_for_scroll_end(page)
            get_control(page, index).focus()
            for selector in ("h1", ".anchors", ":focus"):
                expect(page.locator(selector)).to_be_in_viewport(ratio=0.99, timeout=2000)
            anchors = page.locator(".anchors").bounding_box()
            item = page.locator(".item").nth(index).bounding_box()
            assert item["y"] >= anchors["y"] + anchors["height"]
