"""Share, archive and delete a study of a lab."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from normstudy.errors import NormstudyError
from normstudy.server.admin import forms
from normstudy.server.admin.access import MemberAccess, get_lab, get_member_access
from normstudy.server.admin.provider_limit import limit_provider_requests
from normstudy.server.admin.study.results import list_study_jobs
from normstudy.server.db import settings
from normstudy.server.lab.accounts import list_accounts
from normstudy.server.lab.audit import Action
from normstudy.server.lab.studies.sharing import read_collaborator_ids, set_collaborators
from normstudy.server.recruiting.capacity import reconcile_if_launched
from normstudy.server.recruiting.launch.relocation import read_new_address
from normstudy.server.recruiting.pausing import set_entry_paused
from normstudy.server.recruiting.reconciliation import PaymentStatus

pages = Blueprint("settings", __name__, url_prefix="/settings")


@pages.get("")
def show_settings() -> str:
    control = get_lab().control
    return render_template(
        "admin/study/settings.html",
        members=list_accounts(control),
        collaborator_ids=read_collaborator_ids(control, get_member_access().scope),
        jobs=list_study_jobs(),
    )


@pages.post("/members")
def share_study() -> ResponseReturnValue:
    access, control = _require_manager(), get_lab().control
    member_ids = request.form.getlist("member", type=int)
    members = [member for member in list_accounts(control) if member.id in member_ids]
    set_collaborators(control, access.scope, [member.id for member in members])
    access.record(Action.SHARE, ", ".join(str(member.email) for member in members) or "nobody")
    return forms.redirect_to_view("The study's members are saved.", ".show_settings")


@pages.post("/archive")
@limit_provider_requests
def archive_study() -> ResponseReturnValue:
    access = _require_manager()
    if _has_own_posting(access):
        set_entry_paused(access.context, paused=True)
    else:  # without the service, which may not be set up
        with access.context.database.begin_exclusive() as connection:
            if settings.read_setting(connection, settings.PAUSED) is None:
                settings.write_setting(connection, settings.PAUSED, "yes")
    get_lab().set_archived(access.lab_study, archived=True)
    access.record(Action.ARCHIVE)
    return forms.redirect_to_view("The study is archived. Its data are kept.", ".show_settings")


@pages.post("/unarchive")
def unarchive_study() -> ResponseReturnValue:
    access = _require_manager()
    get_lab().set_archived(access.lab_study, archived=False)
    access.record(Action.UNARCHIVE)
    return forms.redirect_to_view(
        "The study is back, but admits nobody yet.", "study.overview.show_overview"
    )


@pages.post("/delete")
@limit_provider_requests
def delete_study() -> ResponseReturnValue:
    access = _require_manager()
    if not access.is_archived:
        raise NormstudyError("Archive the study first.")
    if request.form["name"].strip() != access.lab_study.name:
        raise NormstudyError(f'To delete the study, type its name, "{access.lab_study.name}".')
    snapshot = reconcile_if_launched(access.context) if _has_own_posting(access) else None
    if snapshot and (snapshot.active_raters or snapshot.get_payables(PaymentStatus.DUE)):
        raise NormstudyError("Some participants are still at work or unpaid. Pay them first.")
    access.record(Action.DELETE)
    get_lab().delete_study(access.lab_study)
    return forms.redirect_to_view("The study and all its data are deleted.", "studies.show_list")


def _has_own_posting(access: MemberAccess) -> bool:
    return bool(access.context.get_launch()) and not read_new_address(access.context)


def _require_manager() -> MemberAccess:
    access = get_member_access()
    access.require_manager()
    return access
