"""Bring an existing study into the lab."""

import secrets
from functools import partial

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from normstudy.errors import NormstudyError
from normstudy.server.admin import forms
from normstudy.server.admin.access import get_account, get_lab
from normstudy.server.db.settings import LAB_URL
from normstudy.server.jobs.transfer import archive
from normstudy.server.lab import models
from normstudy.server.lab.jobs import Job
from normstudy.server.lab.studies.lab_study import SURVEY_PREFIX
from normstudy.server.lab.studies.sharing import list_visible_studies

pages = Blueprint("transfer", __name__, url_prefix="/transfer")


@pages.get("")
def show_form() -> str:
    job = next(iter(_list_own_jobs()), None)
    is_created = models.HostedStudy.key.in_(list(job.outputs) if job else [])
    return render_template(
        "admin/transfer/bring_in.html",
        job=job,
        studies=list_visible_studies(get_lab().control, get_account(), is_created),
        limits=archive,
        address_prefix=f"{get_lab().read_setting(LAB_URL)}{SURVEY_PREFIX}",
    )


@pages.post("")
@partial(forms.allow_upload, max_bytes=archive.MAX_EXPANDED_MEGABYTES * 10**6)
def upload_study() -> ResponseReturnValue:
    uploads = forms.read_uploads("files", "")
    if not (files := {name.removeprefix("/"): file for name, file in uploads.items()}):
        raise NormstudyError("Choose a ZIP file, or a study's files.")
    if any(job.is_pending for job in _list_own_jobs()):
        raise NormstudyError("Your last upload is still being brought in. Wait until it is done.")
    parameters = {"member_id": get_account().id, "token": secrets.token_hex(4)}
    get_lab().jobs.submit(_get_scope(), "study upload", parameters, files)
    return forms.redirect_to_view(None, ".show_form")


def _get_scope() -> str:
    return f"study upload {get_account().id}"


def _list_own_jobs() -> list[Job]:
    return get_lab().jobs.list_jobs(models.Job.scope == _get_scope())
