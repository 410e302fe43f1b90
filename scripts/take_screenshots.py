"""Take the README's screenshots of the demo in Chromium: python -m scripts.take_screenshots."""

import io
import tempfile
from datetime import timedelta
from pathlib import Path

import pandas as pd
from numpy.random import default_rng
from PIL import Image
from playwright.sync_api import Browser
from sqlalchemy import update

from normstudy.defaults import BUNDLED, SEED
from normstudy.server.db.models import Assignment, get_utc_now
from normstudy.server.jobs.live_cleaning import clean_changed_pairs
from normstudy.server.lab import accounts
from normstudy.server.simulation.client import SurveyClient
from normstudy.workflows.demo import STUDY_FILE_NAME, run_demo
from tests.support.chromium import launch_chromium
from tests.support.lab_site import LabSite
from tests.support.processes import start_server
from tests.support.rating_page import RatingPage

IMAGE_DIRECTORY = Path(__file__).parents[1] / "docs" / "images"
HEIGHT = 792
ANSWER_COUNT = 3
PARTICIPANT_COUNT, ACTIVE_COUNT, CARELESS_INDEX = 44, 4, 7
TASK_DURATION = timedelta(minutes=3.7)


def take_survey_screenshot(browser: Browser, demo_directory: Path) -> bytes:
    page = browser.new_page(viewport={"width": 560, "height": HEIGHT}, device_scale_factor=1.5)
    with start_server(demo_directory / STUDY_FILE_NAME) as server:
        page.goto(f"{server.url}/?id=screenshot")
        task = RatingPage(page).accept_consent()
        feature = page.evaluate("JSON.parse(document.getElementById('task').text).feature")
        values = pd.read_csv(BUNDLED / "demo_truth.csv", index_col="item")[feature]
        task.click(values[task.list_items()[:ANSWER_COUNT]].to_dict())
        task.wait_until_saved()
        page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
        return page.screenshot()


def take_report_screenshots(browser: Browser, demo_directory: Path) -> dict[str, bytes]:
    page = browser.new_page(viewport={"width": 1100, "height": HEIGHT}, device_scale_factor=1.5)
    page.goto((demo_directory / "report.html").as_uri())
    page.wait_for_selector("#explorer tbody tr")
    top, figure = page.screenshot(), page.locator("[data-figure=projection]")
    figure.scroll_into_view_if_needed()  # it is drawn only then
    return {"report": top, "projection": figure.locator("svg").screenshot()}


def take_lab_screenshot(browser: Browser, demo_directory: Path) -> bytes:
    """Show the overview of the demo study, partway through its simulated participants."""
    page = browser.new_page(viewport={"width": 1100, "height": HEIGHT}, device_scale_factor=1.5)
    truth, rng = pd.read_csv(BUNDLED / "demo_truth.csv", index_col="item"), default_rng(SEED)
    text = (demo_directory / STUDY_FILE_NAME).read_text(encoding="utf-8")
    with LabSite(demo_directory / "lab") as site:
        study = site.create_study(site.owner, f'{text}[wording]\nconsent = "A demo."', "animals")
        site.owner.submit("/admin/studies/animals/launch").raise_for_status()
        for index in range(PARTICIPANT_COUNT):
            rater = SurveyClient(site.create_browser(), "", f"/s/animals/?id=simulated-{index}")
            rater.start()
            noise = rng.normal(0, 1000 if index == CARELESS_INDEX else 22, len(truth))
            rater.save((truth[rater.pair.feature] + noise).clip(0, 100).astype(int).to_dict())
            if index < PARTICIPANT_COUNT - ACTIVE_COUNT:
                rater.finish()
        with study.database.write() as connection:
            connection.execute(update(Assignment).values(started_at=get_utc_now() - TASK_DURATION))
        list(clean_changed_pairs(study.get_version().context.study, study.database))
        site.start_server()
        site.lab.write_url("https://norms.example.org")
        kind = accounts.CredentialKind.SIGN_IN_LINK
        token = accounts.create_credential(site.lab.control, site.owner.member_id, kind)
        page.goto(f"{site.url}/admin/enter/{token}")
        page.goto(f"{site.url}/admin/studies/animals/")
        return page.screenshot()


def save_screenshot(name: str, screenshot: bytes) -> None:
    """Save a palette PNG, which is small. Median cut keeps pale backgrounds distinct."""
    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    palette_image = image.quantize(method=Image.Quantize.MEDIANCUT)
    palette_image.save(IMAGE_DIRECTORY / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, launch_chromium() as browser:
        run_demo(Path(directory), seed=SEED)
        save_screenshot("lab", take_lab_screenshot(browser, Path(directory)))
        save_screenshot("survey", take_survey_screenshot(browser, Path(directory)))
        for name, screenshot in take_report_screenshots(browser, Path(directory)).items():
            save_screenshot(name, screenshot)
