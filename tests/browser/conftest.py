import pytest

from normstudy.server.lab import accounts
from tests.support.chromium import DESKTOP, launch_chromium
from tests.support.forking import ForkedServer
from tests.support.lab_site import LabSite
from tests.support.rating_page import RatingPage
from tests.support.studies import edit_study


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as launched:
        yield launched


@pytest.fixture
def start_task(request, study_path):
    """Edit the study file as `edit_study` does, serve it, and consent as a participant."""

    def start(*replacements, append="", device=DESKTOP):
        edit_study(study_path, *replacements, append=append)
        return request.getfixturevalue("open_survey")("ann", device).accept_consent()

    return start


@pytest.fixture
def server(study_path):
    with ForkedServer(study_path) as running:
        yield running


@pytest.fixture
def open_survey(browser, server):
    """Open the survey in a new browser context. An uncaught script error fails the test."""
    contexts, errors = [], []

    def open_page(recruiter_id, device=DESKTOP):
        context = browser.new_context(**device)
        contexts.append(context)
        context.on("weberror", lambda event: errors.append(event.error))
        page = context.new_page()
        page.goto(f"{server.url}/?id={recruiter_id}")
        return RatingPage(page)

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def site(tmp_path):
    """A lab that is served on loopback, at `site.url`."""
    with LabSite(tmp_path) as site:
        site.start_server()
        yield site


@pytest.fixture
def page(browser, site):
    """The owner's page. An uncaught script error fails the test."""
    errors, kind = [], accounts.CredentialKind.SIGN_IN_LINK
    with browser.new_context(**DESKTOP) as context:
        context.on("weberror", lambda event: errors.append(event.error))
        page = context.new_page()
        token = accounts.create_credential(site.lab.control, site.owner.member_id, kind)
        page.goto(f"{site.url}/admin/enter/{token}")
        yield page
    assert errors == []
