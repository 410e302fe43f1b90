import pandas as pd
from playwright.sync_api import expect

from tests.support.chromium import PHONE
from tests.support.rating_page import read_stored_ratings
from tests.support.studies import RATINGS, edit_study


def complete_by_mouse(rater):
    ratings = {"ant": 0, "cat": 17, "dog": 50, "horse": 83, "whale": 100}
    rater.accept_consent().click(ratings | {"cat": 90})
    slider = rater.get_slider("cat")
    slider.drag_to(
        slider,
        source_position=rater.get_position("cat", 90),
        target_position=rater.get_position("cat", 17),
    )
    rater.finish()
    return ratings


def complete_by_keyboard(rater):
    keyboard = rater.page.keyboard
    keyboard.press("Tab")
    keyboard.press("Enter")
    expect(rater.page.locator("#progress-text")).to_have_text("0 of 5 answered")
    keys_by_rating = {
        50: ["ArrowRight"],
        0: ["Home", "ArrowLeft"],
        99: ["End", "ArrowDown"],
        52: ["ArrowLeft", "ArrowRight", "ArrowUp"],
        10: ["Home", "PageUp"],
    }
    ratings = dict(zip(rater.list_items(), keys_by_rating, strict=True))
    for sequence in keys_by_rating.values():
        for key in ["Tab", *sequence]:
            keyboard.press(key)
    keyboard.press("Tab")
    keyboard.press("Enter")
    rater.read_code()
    return ratings


def complete_by_touch(rater):
    ratings = {"ant": 100, "cat": 75, "dog": 50, "horse": 25, "whale": 0}
    rater.accept_consent().simulate_taps(ratings)
    assert rater.page.evaluate("document.documentElement.scrollWidth") == 360
    rater.finish()
    return ratings


def test_mouse_keyboard_and_touch_answers_match_the_export(study_path, request, cli, tmp_path):
    edit_study(study_path, ("raters = 2", "raters = 3"))
    open_survey = request.getfixturevalue("open_survey")
    expected = [
        complete_by_mouse(open_survey("m")),
        complete_by_keyboard(open_survey("k")),
        complete_by_touch(open_survey("t", PHONE)),
    ]

    cli("export", study_path, "--out", tmp_path / "export")
    table = pd.read_csv(tmp_path / "export" / "data" / "table-ratings_data.csv")
    exported = [
        sorted(zip(rows["item"], rows["rating"], strict=True)) for _, rows in table.groupby("rater")
    ]
    assert sorted(exported) == sorted(sorted(answers.items()) for answers in expected)


def test_unanswered_slider_has_no_value_or_thumb_and_blocks_finishing(open_survey):
    def has_thumb(item):
        return (
            rater.get_slider(item).evaluate("e => getComputedStyle(e, '::after').content") != "none"
        )

    rater = open_survey("ann").accept_consent()
    rater.click({"dog": 50})
    rater.get_slider("ant").focus()
    rater.wait_until_saved()
    rater.page.reload()
    rater.click_finish()

    assert rater.read_ratings() == {"dog": 50}
    assert (has_thumb("dog"), has_thumb("ant")) == (True, False)
    expect(rater.page.get_by_role("alert")).to_contain_text("Still to do: 4")
    expect(
        rater.get_slider(next(item for item in rater.list_items() if item != "dog"))
    ).to_be_focused()


def test_touch_scroll_over_a_slider_does_not_answer(open_survey):
    rater = open_survey("ann", PHONE).accept_consent()
    box = rater.get_slider(rater.list_items()[0]).bounding_box()
    touch = rater.page.context.new_cdp_session(rater.page)
    for step, kind in enumerate(["touchStart"] + ["touchMove"] * 8):
        point = {"x": 200 + step, "y": box["y"] + 20 - 25 * step}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    assert rater.page.evaluate("scrollY") > 0
    assert rater.read_ratings() == {}


def test_reload_and_reentry_restore_answers_and_completion_code(open_survey, server):
    rater = open_survey("ann").accept_consent()
    order, partial_ratings = rater.list_items(), {"ant": 5, "dog": 40, "whale": 95}
    rater.click(partial_ratings)
    rater.wait_until_saved()

    rater.page.reload()
    assert (rater.list_items(), rater.read_ratings()) == (order, partial_ratings)
    rater.page.goto(f"{server.url}/?id=ann")
    assert (rater.list_items(), rater.read_ratings()) == (order, partial_ratings)

    rater.click(RATINGS)
    code = rater.finish()
    rater.page.reload()
    assert rater.read_code() == code


def test_failing_save_withholds_the_code_and_its_retry_stores_no_duplicate(open_survey, study_path):
    def drop_response(route):
        route.fetch()
        route.fulfill(status=503)

    rater = open_survey("ann").accept_consent()
    rater.page.route("**/answers", drop_response)
    rater.click(RATINGS)
    rater.click_finish()
    expect(rater.page.get_by_role("alert")).to_contain_text("Not saved yet")
    expect(rater.page.get_by_role("alert")).to_be_in_viewport()
    assert rater.page.locator("#code").count() == 0

    rater.page.unroute_all(behavior="wait")
    assert rater.read_code()
    assert read_stored_ratings(study_path) == RATINGS
