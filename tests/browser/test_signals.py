import pytest

from normstudy.workflows.collection.tables import collected_ratings
from tests.support.studies import RATINGS, edit_study

COLUMNS = ["webdriver", "untrusted_events", "away_seconds", "copy_events"]


def read_signals(study_path):
    (totals,) = collected_ratings(study_path)[COLUMNS].drop_duplicates().to_dict("records")
    return totals


def copy_heading(page):
    page.get_by_role("heading").select_text()
    page.keyboard.press("Control+C")


def simulate_blur(page, seconds):
    """Playwright keeps every page focused, so the window's events are dispatched by script."""
    page.clock.set_fixed_time(1_800_000_000)
    page.evaluate("dispatchEvent(new Event('blur'))")
    page.clock.set_fixed_time(1_800_000_000 + seconds)
    page.evaluate("dispatchEvent(new Event('focus'))")


def test_ordinary_browser_reports_zeros(open_survey, study_path):
    rater = open_survey("ann")
    rater.page.add_init_script("Object.defineProperty(navigator, 'webdriver', {value: false})")
    rater.accept_consent().click(RATINGS)
    rater.finish()
    assert read_signals(study_path) == dict.fromkeys(COLUMNS, 0)


def test_signals_accumulate_across_reloads_without_extra_requests(open_survey, study_path):
    rater = open_survey("ann").accept_consent()
    page, posted_urls = rater.page, []
    page.on("request", lambda request: request.method == "POST" and posted_urls.append(request.url))
    copy_heading(page)
    simulate_blur(page, 30)
    rater.get_slider("ant").dispatch_event("click")
    page.reload()  # nothing has been sent yet
    assert posted_urls == []

    rater.click(RATINGS)
    rater.wait_until_saved()
    page.evaluate("localStorage.clear()")
    page.reload()  # only the server has the totals now
    copy_heading(page)
    simulate_blur(page, 12)
    rater.finish()

    assert read_signals(study_path) == dict(zip(COLUMNS, [1, 1, 42, 2], strict=True))
    assert {url.rpartition("/")[2] for url in posted_urls} == {"answers", "finish"}


@pytest.fixture
def empty_notice(study_path):
    edit_study(study_path, append='[wording]\nsignals_notice = ""')


def test_nothing_is_recorded_without_the_notice(empty_notice, open_survey, study_path):
    rater = open_survey("ann").accept_consent()
    copy_heading(rater.page)
    rater.click(RATINGS)
    rater.finish()
    assert set(COLUMNS).isdisjoint(collected_ratings(study_path))
