"""Sign in and out, and set a password from a link or from the account page."""

from dataclasses import dataclass
from urllib.parse import quote

from flask import Blueprint, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user
from werkzeug.exceptions import Gone, TooManyRequests, Unauthorized

from normstudy.errors import NormstudyError
from normstudy.server.admin import forms
from normstudy.server.admin.access import get_account, get_lab
from normstudy.server.db import settings
from normstudy.server.lab import accounts
from normstudy.server.lab.accounts import Account, CredentialKind
from normstudy.server.recruiting.launch.readiness import is_loopback
from normstudy.server.survey.entry.entry_limit import get_network

MAX_PATH_LENGTH = 500  # it travels in the session cookie
_NEXT_PATH = "next_path"  # the page that was requested before signing in

pages = Blueprint("sign_in", __name__)
PUBLIC_ENDPOINTS = {
    f"sign_in.{name}"
    for name in ("show_form", "sign_in", "show_link", "set_password", "redeem_link")
}


@dataclass
class _SignIn(UserMixin):  # type: ignore[misc]
    """Its id is the sign-in's token, so that the server can end it."""

    id: str
    account: Account


def create_login_manager() -> LoginManager:
    """Create the extension that finds the current request's sign-in."""
    manager = LoginManager()
    manager.session_protection = None  # it would sign a laptop out whenever its address changes
    manager.user_loader(_find_sign_in)
    return manager


def require_sign_in() -> ResponseReturnValue | None:
    """Identify the member, or refuse the request unless its endpoint is public."""
    if current_user.is_authenticated:
        g.account = current_user.account
    elif request.endpoint not in PUBLIC_ENDPOINTS:
        if request.method == "GET" and not forms.is_background_request():
            if request.endpoint:
                session[_NEXT_PATH] = quote(request.script_root + request.path)[:MAX_PATH_LENGTH]
            return redirect(url_for("sign_in.show_form"), 303)
        raise Unauthorized("You are signed out. Sign in again in another tab, then retry here.")
    return None


@pages.get("/sign-in")
def show_form() -> str:
    has_owner = accounts.list_accounts(get_lab().control)[0].has_password
    return render_template("admin/lab/sign_in.html", has_owner=has_owner)


@pages.post("/sign-in")
def sign_in() -> ResponseReturnValue:
    return _start_session(_verify_password(request.form["email"], request.form["password"]))


@pages.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    accounts.sign_out(get_lab().control, current_user.id)
    logout_user()
    return forms.redirect_to_view("You are signed out.", "sign_in.show_form")


@pages.get("/join/<token>")
def show_link(token: str) -> str:
    account, min_length = _find_link_account(token), accounts.MIN_PASSWORD_LENGTH
    return render_template("admin/lab/join.html", invited=account, min_length=min_length)


@pages.post("/join/<token>")
def set_password(token: str) -> ResponseReturnValue:
    email = None if _find_link_account(token).email else request.form["email"]
    kind, password = CredentialKind.PASSWORD_LINK, request.form["password"]
    return _start_session(accounts.set_password(get_lab().control, token, kind, password, email))


@pages.get("/enter/<token>")
def redeem_link(token: str) -> ResponseReturnValue:
    return _start_session(accounts.redeem_sign_in_link(get_lab().control, token))


@pages.get("/account")
def show_account() -> str:
    return render_template("admin/lab/account.html", min_length=accounts.MIN_PASSWORD_LENGTH)


@pages.post("/account")
def change_password() -> ResponseReturnValue:
    account, form = get_account(), request.form
    if account.has_password:  # the demo's owner has none
        _verify_password(str(account.email), form["current_password"])
    email, kind = None if account.email else form["email"], CredentialKind.SIGN_IN
    token = accounts.set_password(get_lab().control, current_user.id, kind, form["password"], email)
    return _start_session(token, "Your password is changed, and your other sign-ins have ended.")


def _find_sign_in(token: str) -> _SignIn | None:
    account = accounts.find_account(get_lab().control, token, CredentialKind.SIGN_IN)
    return _SignIn(token, account) if account else None


def _find_link_account(token: str) -> Account:
    if account := accounts.find_account(get_lab().control, token, CredentialKind.PASSWORD_LINK):
        return account
    raise Gone("This link has been used or has expired. Ask the lab's owner for a new one.")


def _verify_password(email: str, password: str) -> str:
    try:
        return accounts.sign_in(get_lab().control, email, password, get_network(request))
    except accounts.RateLimitError as error:
        raise TooManyRequests(str(error)) from None


def _start_session(token: str, message: str | None = None) -> ResponseReturnValue:
    if not (new_sign_in := _find_sign_in(token)):
        raise NormstudyError("Your password has just been reset. Use the new link.")
    login_user(new_sign_in)
    lab = get_lab()
    # A host that supplies only a port and a database does not tell us the lab's address.
    if (
        new_sign_in.account.is_owner
        and is_loopback(str(lab.read_setting(settings.LAB_URL)))
        and not is_loopback(request.host_url)
    ):
        lab.write_url(request.host_url)
    return forms.redirect_to_url(message, session.pop(_NEXT_PATH, url_for("studies.show_list")))
