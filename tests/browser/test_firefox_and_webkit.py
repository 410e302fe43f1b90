"""End-to-end tests in Firefox and WebKit. The other modules in this directory use Chromium."""

import json
import shutil

import pytest
from PIL import Image
from selenium.webdriver import Keys

from normstudy.workflows.collection.tables import read_collected_tables
from tests.support.media_files import write_silence
from tests.support.public_data import REPOSITORY
from tests.support.studies import ITEMS, STUDY, edit_study
from tests.support.webdriver import launch_firefox, launch_webkit

LONG_ITEM_LIST = [f"word{index:02}" for index in range(12)]
SLIDER_STUDY = STUDY.replace(json.dumps(ITEMS), json.dumps(LONG_ITEM_LIST))
SINGLE_STUDY = """
title = "Sounds"
layout = "single"
features.size = { low = "small", high = "large", scale.kind = "likert" }
features.age = { low = "new", high = "old", scale = { kind = "number", minimum = 0, maximum = 99 } }
categories.sounds.features = ["size", "age"]
categories.sounds.features_together = true
categories.sounds.items = ["ant", "cat", { id = "dog", audio = "clip.wav" }]
"""
AGE_QUESTION = 'questions.age = { text = "Age?", kind = "number" }'
SLIDER_VALUES = (
    "[...document.querySelectorAll('.slider')].map(e => e.getAttribute('aria-valuenow'))"
)
PAGE_IS_READY = "document.querySelector('#progress-text')?.textContent"


@pytest.fixture(scope="module", params=[launch_firefox, launch_webkit], ids=["firefox", "webkit"])
def browser(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as launched:
        yield launched


@pytest.fixture
def study_path(request, study_path):
    if getattr(request, "param", None) == "single":
        write_silence(study_path.parent / "clip.wav", 0.3)
        study_path.write_text(SINGLE_STUDY, encoding="utf-8")
        return study_path
    if getattr(request, "param", None) == "best_worst":
        return edit_study(study_path, append='[scale]\nkind = "best_worst"\nrounds = 1')
    if getattr(request, "param", "slider") == "slider":
        study_path.write_text(SLIDER_STUDY, encoding="utf-8")
        return edit_study(study_path, ("raters = 2", AGE_QUESTION))
    shutil.copy(REPOSITORY / "examples" / "pictures" / "star.svg", study_path.parent)
    (study_path.parent / "broken.png").write_bytes(b"\x89PNG\r\n\x1a\n truncated")
    images = '{ id = "cat", picture = "star.svg" }, { id = "dog", picture = "broken.png" }'
    scale = '[scale]\nkind = "likert"\nallow_unknown = true'
    return edit_study(study_path, ('"cat", "dog"', images), append=scale)


@pytest.fixture
def items(browser, server):
    """Consent as an anonymous participant, and return the item ids in the order shown."""
    browser.set_window_size(1000, 760)
    browser.navigate(server.url)
    browser.click_element("button")
    browser.wait_for(PAGE_IS_READY)
    yield [row["item"] for row in browser.evaluate("JSON.parse(document.scripts.rows.text)")]
    browser.navigate("about:blank")


def wait_until_saved(browser):
    browser.wait_for("document.querySelector('#saved').className === 'saved'")


def reload_page(browser):
    browser.run_script("window.isStale = true; setTimeout(() => location.reload())", [])
    browser.wait_for(f"!window.isStale && {PAGE_IS_READY}")


def finish_task(browser):
    browser.click_element("#finish")
    return browser.wait_for("document.querySelector('#code')?.textContent")


def read_ratings(study_path):
    return read_collected_tables(study_path)["ratings"].set_index("item")["rating"]


def test_sliders_replies_reload_finish_and_withdrawal(browser, items, study_path):
    browser.send_keys(Keys.TAB, Keys.ARROW_RIGHT, Keys.ARROW_RIGHT, Keys.TAB, Keys.END)
    browser.click_element(".slider", 2, 0.2, drag_from=0.9)
    for index in range(3, 12):
        browser.click_element(".slider", index, index / 20)
    browser.click_element("[name=age]")
    browser.send_keys("3", "1")
    wait_until_saved(browser)
    expected = [51, 100, 20, *range(15, 60, 5)]
    reload_page(browser)
    assert list(map(int, browser.evaluate(SLIDER_VALUES))) == expected

    code = finish_task(browser)
    tables = read_collected_tables(study_path)
    assert read_ratings(study_path)[items].tolist() == expected
    assert tables["questions"]["reply"].tolist() == ["31"]
    assert tables["ratings"][["webdriver", "untrusted_events"]].max().tolist() == [1, 0]

    browser.click_element(".footer a")
    browser.wait_for_text("h1", "Withdraw from the study?")
    browser.click_element("button")
    browser.wait_for_text("h1", "You have withdrawn")
    assert browser.evaluate(
        "[document.querySelector('#code').textContent, localStorage.length]"
    ) == [code, 0]


def test_answers_given_while_the_server_is_down_are_stored_later(
    browser, items, server, study_path
):
    server.__exit__()
    page_height = browser.evaluate("document.body.offsetHeight")
    for index in range(12):
        browser.click_element(".slider", index, 0.25)
    browser.wait_for_text("#trouble", "Not saved yet")
    assert browser.evaluate("document.body.offsetHeight") == page_height  # so no row has moved
    server.start()
    assert finish_task(browser)
    assert read_ratings(study_path).tolist() == [25] * 12


def test_scroll_keys_do_not_answer_and_the_question_stays_in_view(browser, items):
    browser.set_window_size(700, 460)
    browser.click_element(".slider", 1, 0.3)
    browser.send_keys(Keys.PAGE_DOWN, Keys.END, Keys.ARROW_RIGHT)
    browser.wait_for("scrollY + innerHeight >= document.documentElement.scrollHeight - 1")
    assert browser.evaluate(SLIDER_VALUES) == [None, "30", *[None] * 10]
    for selector in ("h1", ".anchors"):
        box = browser.evaluate(
            f"document.querySelector('{selector}').getBoundingClientRect().toJSON()"
        )
        assert 0 <= box["top"] < box["bottom"] < browser.evaluate("innerHeight") / 2


@pytest.mark.parametrize("study_path", ["likert"], indirect=True)
def test_likert_images_and_unknown_words(browser, items, study_path):
    failed_notice = "[data-state=failed] .media-failed"
    browser.wait_for(f"document.querySelectorAll('{failed_notice}').length === 1")
    browser.wait_for("document.querySelectorAll('.likert[inert]').length === 1")
    for index in range(5):
        browser.click_element(".likert input[value='3']", index)
    browser.wait_for_text("#progress-text", "4 of 5")

    Image.new("RGB", (8, 8)).save(study_path.parent / "broken.png")
    browser.click_element(f"{failed_notice} button")
    browser.wait_for("!document.querySelector('.likert[inert]')")
    browser.click_element(".likert input[value='5']", items.index("dog"))
    browser.send_keys(Keys.ARROW_DOWN)
    for item in ("ant", "ant", "whale"):
        browser.click_element(".unknown input", items.index(item))
    browser.send_keys(Keys.SPACE)
    assert finish_task(browser)
    expected = {"ant": 3, "cat": 3, "dog": 5, "horse": 3, "whale": -1}
    assert read_ratings(study_path).fillna(-1).to_dict() == expected


@pytest.mark.parametrize("study_path", ["single"], indirect=True)
def test_single_trials_with_number_keys_typed_numbers_and_a_clip(browser, items, study_path):
    browser.click_element(".instructions-page button")
    for index in range(3):
        browser.wait_for(
            f"document.activeElement === document.querySelectorAll('.likert')[{index}]"
        )
        browser.run_script("requestAnimationFrame(() => window.paints = arguments[0])", [index])
        browser.wait_for(f"window.paints === {index}")
        browser.send_keys(str(index + 1), str(index + 4), ",", "5", Keys.ENTER)
    browser.wait_for("document.activeElement.id === 'finish-heading'")
    assert finish_task(browser)
    ratings = read_collected_tables(study_path)["ratings"].sort_values(["feature", "position"])
    assert ratings["rating"].tolist() == [4.5, 5.5, 6.5, 1, 2, 3]


@pytest.mark.parametrize("study_path", ["best_worst"], indirect=True)
def test_best_worst_choices(browser, items, study_path):
    for trial_index in range(len(items)):
        # The third click moves the item to the other column, and the fourth completes the answer.
        for input_index in (0, 5, 4, 2):
            browser.click_element(".choices input", 8 * trial_index + input_index)
    shown = browser.evaluate("[...document.querySelectorAll('.item')].map(e => e.textContent)")
    assert finish_task(browser)
    ratings = read_collected_tables(study_path)["ratings"]
    assert sorted(zip(ratings["item"], ratings["rating"], strict=True)) == sorted(
        zip(shown, [1, 0, -1, 0] * len(items), strict=True)
    )


def test_copied_task_url_shows_the_consent_page_without_the_cookie(browser, items):
    url = browser.evaluate("location.href")
    browser.click_element(".slider", 0, 0.4)
    wait_until_saved(browser)
    browser.delete_cookies()
    browser.navigate(url)
    browser.wait_for_text("h1", "Before you start")

    browser.click_element(".resume a")
    browser.wait_for_text("#progress-text", "1 of 12")
    assert browser.evaluate(SLIDER_VALUES)[0] == "40"
