"""Back up a study of a lab, move it out or take it over, from its settings page."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden

from normstudy.errors import NormstudyError
from normstudy.server.admin import forms
from normstudy.server.admin.access import get_lab, get_member_access
from normstudy.server.admin.provider_limit import limit_provider_requests
from normstudy.server.db.models import get_utc_now
from normstudy.server.lab import models
from normstudy.server.lab.audit import Action
from normstudy.server.lab.studies.takeover import take_over
from normstudy.server.recruiting.launch import relocation
from normstudy.server.recruiting.pausing import move_study

pages = Blueprint("backup", __name__, url_prefix="/backup")
pages.add_app_template_global(relocation.read_new_address)


@pages.post("")
def start_backup() -> ResponseReturnValue:
    return _submit_backup()


@pages.post("/move")
@limit_provider_requests
def start_move() -> ResponseReturnValue:
    access, url = get_member_access(), relocation.parse_address(request.form.get("url", ""))
    access.require_manager()
    if url == access.survey_url:
        raise NormstudyError(f"The study is already at {url}.")
    if access.context.get_launch():
        access.authorize_spending(dry_run=True)
    access.record(Action.PAUSE)  # the study stays paused if the move is refused
    move_study(access.context, url)
    access.record(Action.MOVE, f"to {url}")
    get_lab().set_archived(access.lab_study, archived=True)
    # An earlier backup must not be mistaken for the file to move.
    access.jobs.delete_jobs(models.Job.scope == access.scope, models.Job.kind == "backup")
    return _submit_backup(is_move=True)


@pages.post("/take-over")
@limit_provider_requests
def take_over_study() -> ResponseReturnValue:
    access, lab = get_member_access(), get_lab()
    if not access.account.is_owner:  # nothing proves that the study has stopped elsewhere
        raise Forbidden("Only the lab's owner can do this.")
    take_over(lab, access.lab_study, access.context.study, access.account.id, access.survey_url)
    access.record(Action.MOVE, "to this lab")
    lab.set_archived(access.lab_study, archived=False)
    return forms.redirect_to_view("The study now runs in this lab.", "study.overview.show_overview")


def _submit_backup(**parameters: bool) -> ResponseReturnValue:
    access = get_member_access()
    file_name = f"{access.lab_study.name}-{get_utc_now():%Y-%m-%d}.zip"
    access.jobs.submit(access.scope, "backup", {"file_name": file_name, **parameters})
    return forms.redirect_to_view(None, "study.settings.show_settings", _anchor="backup")
