"""Every kind of page, on a phone and a desktop."""

import shutil

import pytest
from playwright.sync_api import expect

from normstudy.study.schema import load_study
from normstudy.workflows.collection.tables import read_collected_tables
from tests.support.chromium import DESKTOP, PHONE, assert_accessible
from tests.support.public_data import REPOSITORY
from tests.support.rating_page import read_stored_ratings
from tests.support.studies import RATINGS


@pytest.fixture
def study_path(request, tmp_path):
    return shutil.copytree(REPOSITORY / "examples", tmp_path / "examples") / request.param


def select_examples(*names):
    return pytest.mark.parametrize("study_path", names, indirect=True)


def click_all_controls(page, delay_ms=0):
    for control in page.locator(".slider, .likert label:last-child").all():
        control.click(delay=delay_ms)


@select_examples(
    "checks_and_questions.toml", "pool/study.toml", "pictures/study.toml", "right_to_left.toml"
)
@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_every_page_passes_axe_without_policy_violations(
    study_path, open_survey, server, device, cli
):
    rater = open_survey("ann", device)
    page, policy_violations = rater.page, []
    page.on(
        "console",
        lambda message: "Content Security" in message.text and policy_violations.append(message),
    )
    assert_accessible(page)
    rater.accept_consent()
    assert_accessible(page)
    rater.click_finish()
    assert_accessible(page)
    click_all_controls(page)
    page.evaluate("scrollTo(0, 0)")
    assert_accessible(page)
    rater.finish()
    assert_accessible(page)
    dashboard = cli("dashboard", study_path, "--port", server.port).strip()
    other_urls = [
        f"{server.url}/{path}" for path in ("declined", "returned", "task/x", "dashboard")
    ]
    if study_path.name == "study.toml":  # these pages show no items, so two studies are enough
        other_urls = []
    withdrawal_url = f"{page.url}/withdraw"
    for url in (withdrawal_url, *other_urls, dashboard):
        page.goto(url)
        assert_accessible(page)
    page.goto(withdrawal_url)
    page.get_by_role("button").click()
    expect(page.locator("#code")).to_be_visible()
    assert_accessible(page)
    assert policy_violations == []


@select_examples("likert.toml")
def test_likert_answers_and_unknown_words_by_touch_and_keyboard(study_path, open_survey):
    rater = open_survey("ann", PHONE).accept_consent()
    page = rater.page
    swapped = "concrete" in page.locator(".anchors > span").first.inner_text()
    click_all_controls(page)
    page.get_by_role("radiogroup", name="toast (bread)").get_by_label("2").tap()
    page.keyboard.press("ArrowRight")
    page.get_by_role("checkbox", name="gimlet").tap()
    page.get_by_role("checkbox", name="irony").tap()
    page.get_by_role("radiogroup", name="irony").get_by_label("4").tap()
    rater.wait_until_saved()
    page.reload()

    assert page.get_by_role("checkbox", checked=True).count() == 1
    assert page.get_by_role("radio", checked=True).count() == 11
    rater.finish()
    ratings = read_stored_ratings(study_path)
    assert (ratings["toast_bread"], ratings["irony"]) == (5 if swapped else 3, 4)
    assert read_collected_tables(study_path)["unknown"]["item"].tolist() == ["gimlet"]


@select_examples("right_to_left.toml")
def test_right_to_left_study_has_the_low_end_on_the_right(study_path, open_survey):
    rater = open_survey("ann").accept_consent()
    low, high = (
        rater.page.locator(".anchors").get_by_text(anchor).bounding_box()
        for anchor in ("קטן", "גדול")
    )
    assert low["x"] > high["x"]
    texts = {
        item.text: RATINGS[item.id] for item in load_study(study_path).categories["animals"].entries
    }
    rater.click({text: 100 - rating for text, rating in texts.items()})
    rater.get_slider("כלב").press("ArrowLeft")
    rater.finish()
    assert read_stored_ratings(study_path) == RATINGS | {"dog": 51}


@select_examples("checks_and_questions.toml")
def test_questions_debriefing_the_live_dashboard_and_withdrawal(
    study_path, open_survey, server, cli
):
    rater = open_survey("ann").accept_consent()
    page, dashboard = rater.page, open_survey("researcher").page
    dashboard.goto(cli("dashboard", study_path, "--port", server.port).strip())
    click_all_controls(page, delay_ms=200)  # a faster rater is excluded as a script
    page.get_by_label("How old").fill("31")
    page.get_by_label("first language").select_option("No")
    rater.finish()
    expect(page.get_by_text("what computers learn")).to_be_visible()
    assert read_collected_tables(study_path)["questions"]["reply"].tolist() == ["31", "No"]
    expect(dashboard.locator("#progress")).to_contain_text("failed attention checks: 2")

    page.get_by_role("link", name="Withdraw").click()
    page.get_by_role("button", name="Delete my answers").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("You have withdrawn")

    posts = []
    dashboard.on("request", lambda request: request.method == "POST" and posts.append(request))
    dashboard.goto(f"{server.url}/dashboard/preview")
    expect(dashboard.locator("#progress-text")).to_have_text("0 of 12 answered")
    click_all_controls(dashboard)
    dashboard.locator("#finish").click()
    expect(dashboard.locator("#code")).to_have_text("EXAMPLE")
    dashboard.goto(f"{server.url}/dashboard")
    expect(dashboard.locator("#filled")).to_have_text("0 of 20")
    assert posts == []
