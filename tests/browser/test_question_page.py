"""The required questions, on a phone and a desktop."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_pages import assert_accessible
from tests.support.chromium import DESKTOP, PHONE
from tests.support.questions import QUESTIONS, write_clip
from tests.support.studies import edit_study


@pytest.fixture
def study_path(study_path):
    write_clip(study_path.parent)
    return edit_study(study_path, append=QUESTIONS)


@pytest.mark.parametrize(
    ("device", "age", "expected_text"),
    [(PHONE, "30,5", "whale"), (DESKTOP, "17", "This study is not for you")],
    ids=["phone", "desktop"],
)
def test_errors_keep_the_replies_and_pages_pass_axe(open_survey, device, age, expected_text):
    page = open_survey("ann", device).page
    page.get_by_role("button").click()
    page.wait_for_function("() => document.querySelector('audio')?.duration === 0.5")
    assert_accessible(page)

    age_field = page.get_by_role("textbox", name="How old")
    age_field.fill("250")
    page.get_by_role("textbox", name="Type the word").fill("walrus")
    page.get_by_role("textbox", name="Where do you live").fill("Leeds")
    page.get_by_role("button", name="Continue").click()
    expect(age_field).to_have_accessible_description("This number should be 120 or less.")
    expect(age_field).to_be_focused()
    expect(age_field).to_have_value("250")
    assert_accessible(page)

    page.get_by_label("English").check()
    age_field.fill(age)
    age_field.press("Enter")
    expect(page.get_by_text(expected_text).first).to_be_visible()
    assert_accessible(page)
