"""The page between the tasks of one paid submission."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_pages import assert_accessible, click_all_controls
from tests.support.chromium import PHONE
from tests.support.studies import TWO_PAIRS, edit_study


@pytest.fixture
def study_path(study_path):
    """It is not launched, so nothing calls the service."""
    two_tasks = ("raters = 2", "tasks_per_rater = 2")
    return edit_study(study_path, TWO_PAIRS, two_tasks, append='[recruit]\nservice = "prolific"')


def test_page_leads_to_the_next_task_and_the_code_follows_the_last(open_survey):
    rater = open_survey("ann", PHONE).accept_consent()
    page = rater.page
    click_all_controls(page)
    rater.click_finish()
    expect(page.get_by_text("finished 1 of up to 2 tasks")).to_be_visible()
    expect(page.locator("#code")).to_have_count(0)
    assert_accessible(page)

    page.get_by_role("button", name="Start the next task").click()
    expect(page.get_by_text("0 of 5 answered")).to_be_visible()
    click_all_controls(page)
    rater.click_finish()
    expect(page.locator("#code")).to_be_visible()
