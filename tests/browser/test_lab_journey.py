"""From the first start of a lab to a paid study's data set, behind Caddy and on Postgres."""

import os
import re
import ssl
import zipfile
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect

from normstudy.server.simulation.client import SurveyClient
from tests.fakes.prolific import FakeProlific
from tests.support.caddy import run_caddy
from tests.support.chromium import DESKTOP, PHONE, assert_accessible
from tests.support.lab_site import PASSWORD
from tests.support.processes import find_free_port, start_lab, wait_until

RATINGS = {"ant": 1, "mouse": 2, "cat": 3, "dog": 4, "pig": 5, "horse": 6, "whale": 7}
RATERS_PER_FEATURE = 3


@pytest.fixture
def lab(tmp_path, postgres):
    with ExitStack() as stack:
        port, fake = find_free_port(), stack.enter_context(FakeProlific())
        url, certificate = stack.enter_context(run_caddy(tmp_path, port))
        variables = {"PROLIFIC_API_URL": fake.url, "PROLIFIC_TOKEN": "test-token"}
        environment = os.environ | variables | {"SSL_CERT_FILE": str(certificate)}
        log = stack.enter_context((tmp_path / "output").open("w"))
        options = (postgres.create_database(), "--url", url, "--workers", 1)
        stack.enter_context(
            start_lab(tmp_path / "lab", *options, port=port, env=environment, stdout=log)
        )
        owner_link = re.search(r"\S+/join/\S+", (tmp_path / "output").read_text())[0]
        yield SimpleNamespace(url=url, fake=fake, owner_link=owner_link, certificate=certificate)
        assert fake.violations == []


@pytest.fixture
def open_page(browser):
    errors = []
    with ExitStack() as stack:

        def open_url(url):
            context = stack.enter_context(browser.new_context(**DESKTOP, ignore_https_errors=True))
            context.on("weberror", lambda event: errors.append(event.error))
            page = context.new_page()
            page.goto(url)
            return page

        yield open_url
    assert errors == []


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def check_screen(page, heading):
    """Wait for the screen with `heading`, and check it at phone and laptop size."""
    expect(page.get_by_role("heading", name=heading).first).to_be_visible()
    for device in (PHONE, DESKTOP):
        page.set_viewport_size(device["viewport"])
        assert_accessible(page)


def take_part(lab):
    """Take the next slot on the fake as a simulated participant, and return their id."""
    submission = wait_until(lab.fake.create_submission)
    verify = ssl.create_default_context(cafile=lab.certificate)
    with httpx.Client(base_url=lab.url, verify=verify, trust_env=False, timeout=60) as http:
        rater = SurveyClient(http, submission.participant, submission.entry_url)
        assert rater.start(), rater.page
        rater.save(rater.to_displayed_ratings(RATINGS))
        rater.finish()
    lab.fake.complete(submission, re.search(r"complete\?cc=(\w+)", rater.page)[1])
    return submission.participant


def invite_member(lab, open_page):
    page = open_page(lab.owner_link)
    check_screen(page, "Create the owner's account")
    page.get_by_label("Email").fill("pi@lab.test")
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Save and sign in")
    click(page, "Members", "link")
    page.get_by_label("Email").fill("ann@lab.test")
    page.get_by_label("May pay participants").check()
    page.get_by_label("up to").fill("50")
    click(page, "Create the link")
    link = page.get_by_label("One-time link").input_value()
    check_screen(page, "Members")
    assert [(cookie["secure"], cookie["httpOnly"]) for cookie in page.context.cookies()] == [
        (True, True)
    ]
    return page, link


def create_study(page):
    check_screen(page, "No studies yet")
    click(page, "New study", "link")
    page.get_by_label("Title").fill("Animals")
    click(page, "Create the study")
    page.get_by_label("Items", exact=True).fill("\n".join(RATINGS))
    click(page, "Add a feature")
    for number, texts in ((2, ("weight", "light", "heavy")), (1, ("size", "small", "large"))):
        feature = page.get_by_role("group", name=f"Feature {number}")
        for label, text in zip(("Feature name", "Low end", "High end"), texts, strict=True):
            feature.get_by_label(label).fill(text)
    page.locator('[data-input="raters"]').fill(str(RATERS_PER_FEATURE))
    page.get_by_label("Recruit through").select_option("Prolific")
    for key, text in {"reward": "1.50", "minutes": "5", "budget": "20"}.items():
        page.locator(f'[data-input="recruit.{key}"]').fill(text)
    click(page, "Save")
    check_screen(page, "Progress")


def download(page, name):
    with page.expect_download() as event:
        click(page, name, "link")
    return event.value.path()


def test_invited_member_runs_a_paid_study_without_a_terminal(lab, open_page):
    owner_page, link = invite_member(lab, open_page)
    page = open_page(link)
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Save and sign in")
    create_study(page)
    click(page, "See the cost and launch", "link")
    check_screen(page, "Launch on Prolific")
    click(page, "Launch for 12.00 USD")
    expect(page.locator("#state .badge")).to_have_text("Recruiting")

    participant_ids = [take_part(lab) for _ in range(2 * RATERS_PER_FEATURE)]
    click(page, "Participants", "link")
    expect(page.get_by_role("link", name=participant_ids[0])).to_be_visible()
    check_screen(page, "Animals")
    click(page, participant_ids[0], "link")
    page.get_by_label("Reason for your decision").fill("Said that they guessed")
    click(page, "Exclude")
    expect(page.get_by_text("Excluded by the researcher at")).to_be_visible()
    check_screen(page, participant_ids[0])
    participant_ids.append(take_part(lab))  # the replacement
    click(page, "Overview", "link")
    expect(page.locator("#state .badge")).to_have_text("Complete")

    click(page, "Pay participants", "link")
    check_screen(page, "Rewards")
    click(page, "Pay 14.00 USD, with fees")
    expect(page.locator("#paid")).to_have_text("7")
    assert sorted(payment.participant for payment in lab.fake.payments) == sorted(participant_ids)

    click(page, "Results", "link")
    click(page, "Analyze")
    with page.context.expect_page(timeout=120_000) as event:
        page.get_by_role("link", name="Open the report").click(timeout=120_000)
    figure = event.value.locator("[data-figure]:visible").first
    figure.scroll_into_view_if_needed()
    expect(figure.locator("svg")).to_be_visible()
    assert event.value.evaluate("origin") == "null"
    check_screen(page, "Norms, report and data set")
    assert "words/weight" in download(page, "Download the report").read_text(encoding="utf-8")
    with zipfile.ZipFile(download(page, "Data set for sharing (ZIP)")) as archive:
        norms = pd.read_csv(archive.open("data/table-norms_data.csv"))
        assert not [
            name for name in archive.namelist() if participant_ids[0].encode() in archive.read(name)
        ]
    for feature in ("size", "weight"):
        rows = norms[norms["feature"] == feature].set_index("item")
        assert (rows["mean"].to_dict(), set(rows["n"])) == (RATINGS, {RATERS_PER_FEATURE})

    click(page, "Settings", "link")
    check_screen(page, "Archive")
    click(page, "Account", "link")
    check_screen(page, "Your account")
    click(page, "Sign out")
    check_screen(page, "Sign in")
    click(owner_page, "Audit log", "link")
    check_screen(owner_page, "Audit log")
    expect(owner_page.locator(".rows b")).to_have_text(
        ["Pay", "Exclude", "Launch", "Edit study", "Create study", "Invite member"]
    )
