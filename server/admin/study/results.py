"""Start a study's analysis, pilot or preregistration as a background job, and send its files."""

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from normstudy.errors import NormstudyError
from normstudy.server.admin import downloads, forms
from normstudy.server.admin.access import get_access
from normstudy.server.context.tokens import compute_digest
from normstudy.server.lab import models
from normstudy.server.lab.audit import Action
from normstudy.server.lab.jobs import Job
from normstudy.server.management.status.summary import read_study_status

pages = Blueprint("results", __name__)


def list_study_jobs() -> list[Job]:
    """Read the current study's jobs, after deleting those that have since-erased answers."""
    access = get_access()
    access.jobs.delete_outdated(access.scope, access.context.database)
    return access.jobs.list_jobs(models.Job.scope == access.scope)


@pages.get("/results")
def show_results() -> str:
    questions = get_access().context.study.questions
    # Free text is never analyzed.
    names = [name for name, each in questions.items() if each.options or each.kind == "number"]
    # A preregistration of an earlier version of the study must not be mistaken for this one's.
    jobs = [
        job
        for job in list_study_jobs()
        if job.kind != "preregistration" or job.parameters == _build_digest_parameters()
    ]
    return render_template("admin/study/results.html", group_questions=names, jobs=jobs)


@pages.post("/results")
@forms.allow_upload
def start_analysis() -> ResponseReturnValue:
    access = get_access()
    if not read_study_status(access.context).participant_count:
        raise NormstudyError("Nobody has finished yet. To see a report now, run a pilot.")
    access.jobs.submit(access.scope, "results", *forms.read_analysis_options())
    return forms.redirect_to_view(None, ".show_results")


@pages.post("/pilot")
def start_pilot() -> ResponseReturnValue:
    access = get_access()
    access.jobs.submit(access.scope, "pilot")
    return forms.redirect_to_view(None, ".show_results", _anchor="pilot")


@pages.post("/preregistration")
def start_preregistration() -> ResponseReturnValue:
    access = get_access()
    access.jobs.submit(access.scope, "preregistration", _build_digest_parameters())
    return forms.redirect_to_view(None, ".show_results", _anchor="preregistration")


@pages.get("/results/<job_id>/<name>")
def send_output(job_id: str, name: str) -> Response:
    access = get_access()
    if any(job.id == job_id and job.kind == "backup" for job in list_study_jobs()):
        access.record(Action.DOWNLOAD_IDS, name)
    return downloads.send_output(
        access.jobs, access.scope, job_id, name, view="view" in request.args
    )


def _build_digest_parameters() -> dict[str, str]:
    return {"digest": compute_digest(get_access().context.study.model_dump_json())}
