"""The owner's pages: the lab's members, and the audit log."""

from decimal import Decimal

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden, NotFound

from normstudy.server.admin import forms
from normstudy.server.admin.access import get_account, get_lab, record_lab_action
from normstudy.server.lab import accounts, audit
from normstudy.server.lab.accounts import Account
from normstudy.server.lab.audit import Action

pages = Blueprint("members", __name__)


@pages.before_request
def _require_owner() -> None:
    if not get_account().is_owner:
        raise Forbidden("Only the lab's owner can open this page.")


@pages.get("/members")
def show_list() -> str:
    members, days = accounts.list_accounts(get_lab().control), accounts.CREDENTIAL_LIFETIME.days
    return render_template("admin/lab/members.html", members=members, days=days)


@pages.post("/members")
def invite_member() -> ResponseReturnValue:
    email, can_spend, budget = (
        request.form["email"],
        "can_spend" in request.form,
        forms.read_amount("budget"),
    )
    token = accounts.invite_member(get_lab().control, email, can_spend=can_spend, budget=budget)
    record_lab_action(Action.INVITE, f"{email}; {_describe_spending(can_spend, budget)}")
    return _show_link(email, token)


@pages.post("/members/<int:member_id>/spending")
def set_spending(member_id: int) -> ResponseReturnValue:
    member, can_spend, budget = (
        _find_member(member_id),
        "can_spend" in request.form,
        forms.read_amount("budget"),
    )
    accounts.set_spending(get_lab().control, member.id, can_spend=can_spend, budget=budget)
    description = _describe_spending(can_spend, budget)
    record_lab_action(Action.SET_RIGHTS, f"{member.email}; {description}")
    return forms.redirect_to_view(f"{member.email} {description}.", "members.show_list")


@pages.post("/members/<int:member_id>/reset")
def reset_password(member_id: int) -> ResponseReturnValue:
    member = _find_member(member_id)
    token = accounts.reset_password(get_lab().control, member.id)
    record_lab_action(Action.RESET_PASSWORD, str(member.email))
    return _show_link(str(member.email), token)


@pages.post("/members/<int:member_id>/remove")
def remove_member(member_id: int) -> ResponseReturnValue:
    member = _find_member(member_id)
    accounts.remove_member(get_lab().control, member.id)
    record_lab_action(Action.REMOVE, str(member.email))
    return forms.redirect_to_view(
        f"{member.email} is removed. You still see their studies.", "members.show_list"
    )


@pages.get("/audit")
def show_audit_log() -> str:
    before_id = min(request.args.get("before", 0, type=int), 2**31 - 1)
    records = audit.read_records(get_lab().control, max(before_id, 0))
    return render_template("admin/lab/audit.html", records=records, page_size=audit.PAGE_SIZE)


def _find_member(member_id: int) -> Account:
    for member in accounts.list_accounts(get_lab().control):
        if member.id == member_id and not member.is_owner:
            return member
    raise NotFound("There is no such member.")


def _describe_spending(can_spend: bool, budget: Decimal) -> str:
    return f"may spend up to {budget:,.2f}" if can_spend else "may not spend"


def _show_link(email: str, token: str) -> ResponseReturnValue:
    flash(url_for("sign_in.show_link", token=token, _external=True), "link")
    return forms.redirect_to_view(
        f"Send the link below to {email}. It is shown only now.", "members.show_list"
    )
