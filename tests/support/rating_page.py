"""A page object for the survey's rating page."""

from playwright.sync_api import expect

from normstudy.server.db.storage import open_database, resolve_database_url
from normstudy.workflows.collection.answers import read_answers
from normstudy.workflows.collection.tables import collected_ratings

INSET_PIXELS = 14  # pixels between a slider's edge and the end of its track
DOUBLE_INPUT_MS = 520  # the page ignores a repetition of the input that changed the screen

expect.set_options(timeout=30_000)


def read_stored_ratings(study_path):
    """Return the ratings of the study's only rater, by item."""
    ratings = collected_ratings(study_path)
    assert ratings["item"].is_unique
    return dict(zip(ratings["item"], ratings["rating"], strict=True))


def read_stored_answers(study_path):
    """Return the table of an unfinished task's answers, in display order."""
    url = resolve_database_url(study_path, None)
    with open_database(url) as database, database.begin_snapshot() as connection:
        return read_answers(connection).sort_values("position", kind="stable")


class RatingPage:
    """Wraps a Playwright page or frame. `ratings` map item labels to values from 0 to 100."""

    def __init__(self, page):
        self.page = page

    def accept_consent(self):
        self.page.get_by_role("button").click()
        expect(self.page.locator("#progress-text")).not_to_be_empty()
        return self

    def list_items(self):
        return self.page.locator(".item").all_inner_texts()

    def get_slider(self, item):
        return self.page.get_by_role("slider", name=item)

    def get_position(self, item, rating):
        box = self.get_slider(item).bounding_box()
        return {
            "x": INSET_PIXELS + (box["width"] - 2 * INSET_PIXELS) * rating / 100,
            "y": box["height"] / 2,
        }

    def click(self, ratings):
        for item, rating in ratings.items():
            self.get_slider(item).click(position=self.get_position(item, rating))

    def simulate_taps(self, ratings):
        for item, rating in ratings.items():
            self.get_slider(item).tap(position=self.get_position(item, rating))

    def read_ratings(self):
        values = {
            item: self.get_slider(item).get_attribute("aria-valuenow") for item in self.list_items()
        }
        return {item: int(value) for item, value in values.items() if value is not None}

    def wait_until_saved(self):
        expect(self.page.locator("#saved")).to_have_class("saved")

    def click_finish(self):
        self.page.locator("#finish").click()

    def read_code(self):
        return self.page.locator("#code").inner_text()

    def finish(self):
        self.click_finish()
        return self.read_code()

    def go_to_next_screen(self):
        """Click the screen's Next or Continue button, too late to count as a double click."""
        self.page.wait_for_timeout(DOUBLE_INPUT_MS)
        self.page.locator("[data-action=next]:visible").click()
        self.page.evaluate("new Promise(requestAnimationFrame)")
        return self

    def read_shown_item(self):
        return self.page.locator(".item:visible").inner_text()

    def wait_for_other_item(self, item):
        expect(self.page.locator(".item:visible")).not_to_have_text(item)
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def expect_answer_count(self, count):
        expect(self.page.locator("#progress")).to_have_js_property("value", count)
