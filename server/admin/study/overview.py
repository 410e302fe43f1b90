"""A study's live page, from which it is opened, paused and resumed."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from normstudy.errors import NormstudyError
from normstudy.server.admin import forms
from normstudy.server.admin.access import get_access
from normstudy.server.admin.provider_limit import limit_provider_requests
from normstudy.server.lab.audit import Action
from normstudy.server.management import actions
from normstudy.server.management.status.summary import read_study_status
from normstudy.server.recruiting.providers.registry import get_provider

pages = Blueprint("overview", __name__)


@pages.get("/")
def show_overview() -> str:
    access = get_access()
    study = access.context.study
    has_pool = study.recruit and study.recruit.url and not study.recruit.is_paid
    entry_url = (
        get_provider(access.context).get_entry_url() if has_pool else f"{access.survey_url}/"
    )
    status = read_study_status(access.context)
    return render_template(
        "admin/study/overview.html", study=study, status=status, entry_url=entry_url
    )


@pages.post("/pause")
@limit_provider_requests
def pause_study() -> ResponseReturnValue:
    access = get_access()
    result = actions.pause_study(access.context)
    access.record(Action.PAUSE)
    return forms.redirect_to_view(f"Paused. {result.message}", ".show_overview")


@pages.post("/resume")
@limit_provider_requests
def resume_study() -> ResponseReturnValue:
    access = get_access()
    recruit, launch = access.context.study.recruit, access.context.get_launch()
    if recruit and recruit.is_paid and not (launch and launch.is_published):
        raise NormstudyError("This study is not launched yet, so it cannot be resumed.")
    access.authorize_recruiting()
    access.record(Action.RESUME)
    return forms.redirect_to_view(actions.resume_study(access.context).message, ".show_overview")
