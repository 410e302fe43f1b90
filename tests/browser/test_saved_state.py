"""State that the page reports as saved is stored, and a withdrawal clears localStorage."""

import shutil

import pytest
from playwright.sync_api import expect

from normstudy.workflows.collection.tables import read_collected_tables
from tests.support.public_data import REPOSITORY
from tests.support.rating_page import RatingPage, read_stored_ratings
from tests.support.studies import RATINGS, edit_study

OPTIONS = """
[scale]
allow_unknown = true
[questions]
age = { text = "Age?", kind = "number" }
hand = { text = "Hand?", options = ["left", "right"] }
"""


@pytest.fixture
def study_path(study_path):
    shutil.copy(REPOSITORY / "examples" / "pictures" / "star.svg", study_path.parent)
    image_item = ('"cat"', '{ id = "cat", picture = "star.svg" }')
    return edit_study(study_path, ("raters = 2", "comment_box = true"), image_item, append=OPTIONS)


def read_replies(page):
    return page.locator("#replies [name]").evaluate_all("all => all.map(field => field.value)")


def test_replies_survive_a_reload_from_the_server_and_while_offline(open_survey, study_path):
    rater = open_survey("ann").accept_consent()
    page = rater.page
    rater.click(RATINGS)
    rater.wait_until_saved()
    page.get_by_label("Age?").fill("31")
    page.get_by_label("Hand?").select_option("left")
    page.get_by_label("tell us").fill("First <line>")
    rater.wait_until_saved()
    page.evaluate("localStorage.clear()")
    page.reload()
    assert read_replies(page) == ["31", "left", "First <line>"]

    page.route("**/replies", lambda route: route.abort())
    page.get_by_label("Age?").fill("32")
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    assert read_replies(page) == ["32", "left", "First <line>"]
    page.unroute_all()
    rater.finish()
    assert read_collected_tables(study_path)["questions"]["reply"].tolist() == ["32", "left"]


def test_image_that_fails_to_load_hides_its_id_and_cannot_be_rated(open_survey, study_path):
    rater = open_survey("ann")
    page = rater.page
    page.route("**/media/*", lambda route: route.abort())
    rater.accept_consent()
    row = page.locator(".row", has=page.locator("img"))
    assert row.locator("img").get_attribute("alt") == ""
    expect(row).to_contain_text("could not be loaded")
    for control in (row.locator(".slider"), row.locator(".unknown input")):
        control.click(force=True)
    expect(page.locator("#progress-text")).to_have_text("0 of 5 answered")

    page.unroute_all()
    row.get_by_role("button", name="Try again").click()
    rater.click(RATINGS)
    rater.finish()
    assert read_stored_ratings(study_path) == RATINGS


def test_unknown_checkbox_can_be_unchecked(open_survey, study_path):
    rater = open_survey("ann").accept_consent()
    page = rater.page
    rater.click({"dog": 50})
    for item in ("ant", "dog"):
        page.get_by_role("checkbox", name=item).check()
        rater.wait_until_saved()
        page.get_by_role("checkbox", name=item).uncheck()
    rater.wait_until_saved()
    page.reload()

    expect(page.locator("#progress-text")).to_have_text("1 of 5 answered")
    assert rater.get_slider("dog").get_attribute("aria-valuenow") == "50"
    assert page.get_by_role("checkbox", checked=True).count() == 0
    rater.click(RATINGS)
    rater.finish()
    assert read_stored_ratings(study_path) == RATINGS


@pytest.mark.parametrize("erased_by", ["participant", "researcher"])
def test_withdrawal_clears_unsent_answers_in_every_tab(open_survey, study_path, cli, erased_by):
    rater = open_survey("ann").accept_consent()
    page = rater.page
    page.context.route("**/answers", lambda route: route.abort())
    page.context.on("dialog", lambda dialog: dialog.accept())
    other_tab = RatingPage(page.context.new_page())
    other_tab.page.goto(page.url)
    page.evaluate("localStorage.setItem('/task/another-rater ant', '{}')")
    rater.click({"ant": 10})
    if erased_by == "participant":
        page.get_by_role("link", name="Withdraw").click()
        page.get_by_role("button", name="Delete my answers").dblclick()
    else:
        cli("erase", study_path, "ann", "--yes")
        page.reload()

    for tab in (page, other_tab.page):
        expect(tab.get_by_role("heading", level=1)).to_have_text(
            "You have withdrawn", timeout=10_000
        )
    assert page.evaluate("Object.keys(localStorage)") == ["/task/another-rater ant"]
