import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

from playwright.sync_api import expect

from tests.support.chromium import launch_without_third_party_cookies
from tests.support.rating_page import RatingPage, read_stored_ratings
from tests.support.studies import RATINGS


def test_answers_given_offline_survive_a_reload_and_are_stored(open_survey, study_path):
    rater = open_survey("ann").accept_consent()
    page, url = rater.page, rater.page.url
    rater.click({"ant": 0, "cat": 90})
    rater.wait_until_saved()

    page.context.set_offline(True)
    rater.click({"cat": 25, "dog": 50, "horse": 75})
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
    page.on("dialog", lambda dialog: dialog.accept())
    with page.expect_event("requestfailed", lambda request: request.url == url):
        page.evaluate("location.reload()")
    page.wait_for_function("location.protocol === 'chrome-error:'")
    page.context.set_offline(False)
    # Chromium may reload its error page by itself, so the test continues in a new tab.
    rater = RatingPage(page.context.new_page())
    page.close()
    rater.page.goto(url)

    expect(rater.page.locator("#progress-text")).to_have_text("4 of 5 answered")
    rater.click({"whale": 100})
    rater.finish()
    assert rater.page.evaluate("localStorage.length") == 0
    assert read_stored_ratings(study_path) == RATINGS


def test_two_tabs_show_and_save_the_same_answers(open_survey, server, study_path):
    first = open_survey("ann").accept_consent()
    second = RatingPage(first.page.context.new_page())
    second.page.goto(f"{server.url}/?id=ann")

    first.click({"ant": 0, "cat": 90})
    second.click({"cat": 25, "dog": 50, "horse": 75, "whale": 100})
    expect(first.page.locator("#progress-text")).to_have_text("5 of 5 answered")
    assert first.read_ratings() == second.read_ratings() == RATINGS
    assert first.finish() == second.finish()
    assert read_stored_ratings(study_path) == RATINGS


def test_survey_works_in_a_cross_site_frame_without_third_party_cookies(
    browser, server, study_path
):
    site_directory = study_path.parent / "site"
    site_directory.mkdir()
    frame_tag = f'<iframe src="{server.url}/?id=ann" width="800" height="700"></iframe>'
    (site_directory / "index.html").write_text(frame_tag)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site_directory)
    ) as parent_server:
        threading.Thread(target=parent_server.serve_forever, daemon=True).start()
        context = launch_without_third_party_cookies(browser, study_path.parent / "profile")
        page = context.new_page()
        page.goto(f"http://localhost:{parent_server.server_port}/")
        parent_server.shutdown()

    rater = RatingPage(page.frames[1]).accept_consent()
    rater.click({"ant": 0, "cat": 25})
    rater.wait_until_saved()
    assert rater.page.evaluate("() => { try { localStorage } catch (e) { return e.name } }")
    rater.page.goto(rater.page.url)
    assert rater.read_ratings() == {"ant": 0, "cat": 25}
    rater.click(RATINGS)
    assert rater.finish()
    assert context.cookies() == []
    context.close()
    assert read_stored_ratings(study_path) == RATINGS
