"""A member uploads another tool's file, and a study, in Chromium."""

from playwright.sync_api import expect

from tests.support.chromium import PHONE, assert_accessible
from tests.support.studies import STUDY

LABELS = {"ant": "Tiny", "cat": "Small", "dog": "Medium", "horse": "Large", "whale": "Huge"}
RATINGS_CSV = "rater,item,rating\n" + "".join(
    f"p{rater},{item},{label}\n" for rater in range(3) for item, label in LABELS.items()
)


def choose_file(page, label, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.get_by_label(label).set_input_files(file)


def run_job(site, page, button, heading):
    """Click `button`, run its job, and wait until the page refreshes itself to show `heading`."""
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    site.run_jobs()
    expect(page.get_by_role("heading", name=heading)).to_be_visible(timeout=20_000)
    assert_accessible(page)


def test_member_uploads_ratings_and_answers_a_question(site, page):
    page.set_viewport_size(PHONE["viewport"])
    page.get_by_role("link", name="Analyze a file from another tool").click()
    choose_file(page, "Files of ratings", "sizes.csv", RATINGS_CSV)
    assert_accessible(page)
    run_job(site, page, "Upload", "question")
    for number, label in enumerate(LABELS.values(), start=1):
        page.get_by_label(label, exact=True).fill(str(number))
    run_job(site, page, "Continue", "Check the ratings that were found")
    expect(page.locator(".figures dd")).to_have_text(["15", "3", "5", "1", "1 to 5"])


def test_member_brings_in_a_study(site, page):
    page.get_by_role("link", name="Bring in an existing study").click()
    choose_file(page, "The study's files", "study.toml", STUDY)
    run_job(site, page, "Bring it in", "Your last upload is in the lab")
    page.get_by_role("link", name="Open animal-size").click()
    expect(page.locator("#state .badge")).to_have_text("Not launched")
