import re
from datetime import timedelta

import pytest
from sqlalchemy import update

from normstudy.server.db.models import get_utc_now
from normstudy.server.lab import accounts
from normstudy.server.lab.models import Credential, SignInAttempt
from tests.support.lab_site import BASE_URL, PASSWORD, LabSite

EMAIL = "ann@lab.test"


@pytest.fixture(autouse=True)
def _use_fast_hash(monkeypatch):
    generate = accounts.generate_password_hash
    monkeypatch.setattr(
        accounts, "generate_password_hash", lambda text: generate(text, "pbkdf2:sha256:1")
    )


def read_link(site):
    return re.search(r'id="new-link" value="([^"]+)"', site.owner.get("/admin/members").text)[1]


def join_lab(site):
    site.owner.submit("/admin/members", {"email": " Ann@Lab.test"}).raise_for_status()
    browser, link = site.create_browser(), read_link(site)
    browser.submit(link, {"password": PASSWORD}).raise_for_status()
    browser.member_id = accounts.list_accounts(site.lab.control)[1].id
    return browser, link


def sign_in(site, password=PASSWORD, network="192.0.2.1", email=EMAIL):
    browser = site.create_browser()
    browser.headers["X-Forwarded-For"] = network
    browser.status = browser.submit(
        "/admin/sign-in", {"email": email, "password": password}
    ).status_code
    return browser


def is_signed_in(browser):
    return browser.get("/admin/").status_code == 200


def test_owner_link_works_once_and_there_is_no_default_password(tmp_path, database, cli):
    link = cli("lab", tmp_path / "lab", "--owner-link", database=database).strip()
    with LabSite(tmp_path / "lab", database) as site:
        assert sign_in(site, "", email="").status == 422
        browser, form = site.create_browser(), {"email": "pi@lab.test", "password": PASSWORD}
        assert "at least 12" in browser.submit(link, form | {"password": "short"}).json()["error"]
        assert "name@example.org" in browser.submit(link, form | {"email": "pi"}).json()["error"]
        browser.submit(link, form).raise_for_status()
        assert browser.get("/admin/members").status_code == 200
        assert site.create_browser().submit(link, form).status_code == 410
        assert is_signed_in(sign_in(site, email="PI@lab.test"))


def test_sign_out_ends_copies_of_the_cookie(site):
    browser, link = join_lab(site)
    assert link.startswith(BASE_URL)
    copy = site.create_browser()
    copy.cookies.update(browser.cookies)
    assert is_signed_in(copy)
    browser.submit("/admin/sign-out")
    assert not is_signed_in(copy)


def test_password_change_ends_other_sign_ins(site):
    browser, other = join_lab(site)[0], sign_in(site)
    form = {"current_password": "wrong", "password": "another long password"}
    assert browser.submit("/admin/account", form).status_code == 422
    browser.submit("/admin/account", form | {"current_password": PASSWORD}).raise_for_status()
    assert (is_signed_in(browser), is_signed_in(other)) == (True, False)
    assert (sign_in(site).status, sign_in(site, form["password"]).status) == (422, 200)


@pytest.mark.parametrize("action", ["reset", "remove"])
def test_owner_ends_sign_ins_and_password(site, action):
    browser = join_lab(site)[0]
    site.owner.submit(f"/admin/members/{browser.member_id}/{action}").raise_for_status()
    assert (is_signed_in(browser), sign_in(site).status) == (False, 422)
    if action == "remove":
        site.owner.submit("/admin/members", {"email": EMAIL}).raise_for_status()
    browser.submit(read_link(site), {"password": PASSWORD}).raise_for_status()
    assert is_signed_in(browser)


def test_sign_ins_and_links_expire(site):
    site.owner.submit("/admin/members", {"email": EMAIL})
    link = read_link(site)
    with site.lab.control.write() as connection:
        connection.execute(update(Credential).values(expires_at=get_utc_now()))
    assert not is_signed_in(site.owner)
    assert site.create_browser().get(link).status_code == 410


def test_rate_limit_stops_guessing_but_not_the_member_elsewhere(site):
    join_lab(site)
    assert [sign_in(site, "wrong").status for _ in range(11)] == [422] * 10 + [429]
    assert sign_in(site).status == 429
    assert sign_in(site, network="192.0.2.2").status == 200
    with site.lab.control.write() as connection:
        connection.execute(update(SignInAttempt).values(at=get_utc_now() - timedelta(minutes=16)))
    assert sign_in(site).status == 200


def test_sign_in_leads_to_the_page_that_was_requested(site):
    browser, kind = site.create_browser(), accounts.CredentialKind.SIGN_IN_LINK
    assert browser.get("/admin/members").headers["location"] == "/admin/sign-in"
    token = accounts.create_credential(site.lab.control, site.owner.member_id, kind)
    assert browser.get(f"/admin/enter/{token}").headers["location"] == "/admin/members"
