"""One trial a screen, instruction pages and practice."""

import pytest
from playwright.sync_api import expect

from tests.support.chromium import PHONE
from tests.support.rating_page import DOUBLE_INPUT_MS, read_stored_answers
from tests.support.studies import SINGLE_LAYOUT, TOGETHER

LIKERT = '[scale]\nkind = "likert"\n'
PAGES = '[wording]\ninstructions = "First page\\n---\\nSecond page"\n'
PRACTICE = ('noun = "animal"', 'practice = ["flea"]')


def read_saved(rater, study_path, column="rating"):
    rater.wait_until_saved()
    return read_stored_answers(study_path)[column].tolist()


def test_response_time_runs_from_onset_and_needs_no_network(start_task, study_path):
    rater = start_task(SINGLE_LAYOUT, append=LIKERT)
    page = rater.page
    page.evaluate("() => { window.now = 0; performance.now = () => now }")
    page.context.set_offline(True)
    page.evaluate("now += 60000")  # reading the instructions
    rater.go_to_next_screen()
    for point, milliseconds in ((2, 700), (5, 1300)):
        item = rater.read_shown_item()
        page.evaluate(f"now += {milliseconds}")
        page.keyboard.press("Tab")
        page.keyboard.press("ArrowRight")
        page.evaluate("now += 9000")  # neither a later change nor the next trial includes this
        page.keyboard.press(str(point))
        rater.wait_for_other_item(item)
    page.context.set_offline(False)
    assert read_saved(rater, study_path) == [2, 5]
    assert read_saved(rater, study_path, "milliseconds") == [700, 1300]


def test_key_repeat_and_double_click_answer_only_one_trial(start_task, study_path):
    rater = start_task(SINGLE_LAYOUT, append=LIKERT).go_to_next_screen()
    page = rater.page
    for _ in range(25):
        page.keyboard.down("3")  # each call after the first is a repeat
        page.wait_for_timeout(30)
    page.keyboard.up("3")
    rater.expect_answer_count(1)

    session = page.context.new_cdp_session(page)
    box = page.locator("input[value='6']:visible").bounding_box()
    item, start = rater.read_shown_item(), page.evaluate("Date.now() / 1000")
    # Explicit timestamps make the interval independent of the CPU load.
    for delay in (0, 0.3):
        for event_type in ("mousePressed", "mouseReleased"):
            event = {"x": box["x"] + 9, "y": box["y"] + 9, "button": "left", "clickCount": 1}
            event |= {"type": event_type, "timestamp": start + delay}
            session.send("Input.dispatchMouseEvent", event)
        rater.wait_for_other_item(item)
    assert read_saved(rater, study_path) == [3, 6]


def test_double_tap_on_next_does_not_act_on_the_following_screen(start_task):
    page = start_task(SINGLE_LAYOUT, append=PAGES, device=PHONE).page
    session = page.context.new_cdp_session(page)
    box = page.get_by_role("button", name="Next").bounding_box()
    page.evaluate("document.querySelectorAll('.hint').forEach(hint => hint.remove())")
    start = page.evaluate("Date.now() / 1000")
    point = {"x": box["x"] + box["width"] - 9, "y": box["y"] + 20}
    for delay, is_ignored in ((0, False), (0.35, True), (1, False)):
        for event_type, points in (("touchStart", [point]), ("touchEnd", [])):
            event = {"type": event_type, "touchPoints": points, "timestamp": start + delay}
            session.send("Input.dispatchTouchEvent", event)
        page.wait_for_timeout(400)
        expect(page.get_by_text("Second page")).to_be_visible(visible=is_ignored or delay == 0)


def test_arrow_keys_do_not_advance_and_a_reload_resumes(start_task, study_path):
    rater = start_task(SINGLE_LAYOUT, ("raters = 2", "comment_box = true"), append=LIKERT)
    page = rater.go_to_next_screen().page
    first = rater.read_shown_item()
    expect(page.get_by_role("radiogroup", name=first)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Still to do: 1")
    for key in ("Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    page.wait_for_timeout(DOUBLE_INPUT_MS)
    assert rater.read_shown_item() == first
    page.keyboard.press("Enter")
    second = rater.read_shown_item()
    rater.wait_until_saved()
    page.reload()
    expect(page.get_by_role("radiogroup", name=second)).to_be_focused()
    expect(page.get_by_label("tell us")).to_be_hidden()

    # A French keyboard, an Arabic one, the keypad and a remapped key. Numpad4 is an arrow here.
    session = page.context.new_cdp_session(page)
    for key, code in (("\u00e9", "Digit2"), ("\u0665", "Digit5"), ("7", "Numpad7"), ("1", "KeyM")):
        item = rater.read_shown_item()
        for event in ({"key": "ArrowLeft", "code": "Numpad4"}, {"key": key, "code": code}):
            session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", **event})
        expect(page.get_by_text(item, exact=True)).to_be_hidden()
        page.evaluate("new Promise(requestAnimationFrame)")
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    expect(page.get_by_label("tell us")).to_be_visible()
    assert read_saved(rater, study_path) == [3, 2, 5, 7, 1]


def test_number_keys_move_down_the_features(start_task, study_path):
    number = 'high = ["dangerous"]\nscale = { kind = "number", minimum = 1, maximum = 99 }'
    rater = start_task(SINGLE_LAYOUT, TOGETHER, ('high = ["dangerous"]', number), append=LIKERT)
    first = rater.go_to_next_screen().read_shown_item()
    rater.page.keyboard.type("425", delay=200)
    assert rater.read_shown_item() == first
    rater.page.keyboard.press("Enter")
    rater.wait_for_other_item(first)
    rater.wait_until_saved()
    answers = read_stored_answers(study_path)
    assert dict(zip(answers["feature"], answers["rating"], strict=True)) == {
        "size": 4,
        "danger": 25,
    }


def test_number_key_reveals_a_feature_that_is_out_of_view_before_answering(start_task):
    rater = start_task(SINGLE_LAYOUT, TOGETHER, append=LIKERT).go_to_next_screen()
    rater.page.set_viewport_size({"width": 500, "height": 260})
    rater.page.evaluate("scrollTo(0, 9999)")
    rater.page.keyboard.press("1")
    rater.expect_answer_count(0)
    rater.page.keyboard.press("2")
    expect(rater.page.locator("input:checked")).to_have_value("2")


@pytest.mark.parametrize("layout", ["list", "single"])
def test_instruction_pages_practice_and_rereading(start_task, layout):
    rater = start_task(("raters = 2", f'layout = "{layout}"'), PRACTICE, append=PAGES)
    page = rater.go_to_next_screen().page
    page.get_by_role("button", name="Back").click()
    expect(page.get_by_text("First page")).to_be_visible()
    rater.go_to_next_screen().go_to_next_screen()
    expect(page.get_by_text("Practice", exact=True)).to_be_visible()
    assert rater.read_shown_item() == "flea"
    rater.go_to_next_screen()
    expect(page.get_by_role("alert")).to_contain_text("Still to do: 1")
    page.get_by_role("slider").click()
    rater.go_to_next_screen().wait_until_saved()
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("End of practice")

    rater.go_to_next_screen()
    expect(page.get_by_text("Practice", exact=True)).to_be_hidden()
    shown_items = page.locator(".item:visible").all_inner_texts()
    page.get_by_role("button", name="Instructions").click()
    expect(page.get_by_text("First page")).to_be_visible()
    rater.go_to_next_screen().go_to_next_screen()
    assert page.locator(".item:visible").all_inner_texts() == shown_items
    assert len(shown_items) == {"list": 5, "single": 1}[layout]
