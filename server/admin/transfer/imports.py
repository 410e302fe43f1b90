"""Upload another tool's files, settle how to read them, and analyze them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from normstudy.errors import NormstudyError
from normstudy.server.admin import downloads, forms
from normstudy.server.admin.access import get_account, get_lab
from normstudy.server.admin.transfer import option_form, uploads
from normstudy.server.lab.jobs import RETENTION

MAX_UNDO_STEPS = 20

pages = Blueprint("imports", __name__, url_prefix="/imports")
pages.add_app_template_filter(option_form.replace_flags)


@pages.get("")
def show_list() -> str:
    return render_template(
        "admin/transfer/imports.html",
        uploads=uploads.list_uploads(get_lab().jobs, get_account().id),
        fields=option_form.OTHER_OPTIONS,
        days=RETENTION.days,
        max_megabytes=forms.MAX_UPLOAD_BYTES // 10**6,
        max_files=uploads.MAX_FILES,
    )


@pages.post("")
@forms.allow_upload
def upload_files() -> ResponseReturnValue:
    if not (files := forms.read_uploads("ratings", "ratings")):
        raise NormstudyError("Choose at least one file of ratings.")
    if any(name.lower().endswith(".toml") for name in files):  # it would be read as a study
        raise NormstudyError(
            'A .toml file has no ratings. Upload saved options under "More files".'
        )
    files |= forms.read_uploads("names", "names") | forms.read_uploads("import_options", "options")
    upload = uploads.create_upload(get_lab().jobs, get_account().id, files)
    return forms.redirect_to_view(None, ".show_upload", upload_id=upload.row.id)


@pages.get("/<upload_id>")
def show_upload(upload_id: str) -> str:
    upload = _find_upload(upload_id)
    job, inspection = upload.read_inspection()
    latest = next(iter(upload.list_jobs("inspection")), None)
    # After a failure, the form keeps what was typed.
    options = (
        latest.parameters["options"] if latest and latest != job else inspection.get("options")
    )
    result_jobs = upload.list_jobs("import")
    return render_template(
        "admin/transfer/import.html",
        upload=upload.row,
        latest=latest,
        inspected=job,
        inspection=inspection,
        options=options or {},
        form=option_form,
        result_jobs=[replace(j, message=option_form.replace_flags(j.message)) for j in result_jobs],
    )


@pages.post("/<upload_id>/answer")
def answer_question(upload_id: str) -> ResponseReturnValue:
    upload = _find_upload(upload_id)
    choices = dict(enumerate(_read_shown_inspection(upload).get("choices", ())))
    index = request.form.get("choice", -1, type=int)
    if not (choice := choices.get(index)):
        raise NormstudyError("Choose one of the answers.")
    recode = []
    for number, (answer, _) in enumerate(choice["recode"]):
        if not (value := request.form.get(f"recode-{index}-{number}", "").strip()):
            raise NormstudyError(f'Give a number for the answer "{answer}".')
        recode.append((answer, value))
    return _submit_inspection(upload, choice["options"], recode=recode)


@pages.post("/<upload_id>/options")
@forms.allow_upload
def set_options(upload_id: str) -> ResponseReturnValue:
    return _submit_inspection(_find_upload(upload_id), option_form.read_options())


@pages.post("/<upload_id>/undo")
def undo_change(upload_id: str) -> ResponseReturnValue:
    upload = _find_upload(upload_id)
    job, _ = upload.read_inspection()
    if job and job.parameters["history"]:
        *history, (options, names) = job.parameters["history"]
        inputs = _filter_inputs(job.inputs, "ratings") | names
        upload.submit("inspection", {"options": options, "history": history}, inputs)
    return forms.redirect_to_view(None, ".show_upload", upload_id=upload_id)


@pages.post("/<upload_id>/results")
@forms.allow_upload
def start_analysis(upload_id: str) -> ResponseReturnValue:
    upload = _find_upload(upload_id)
    job, inspection = upload.read_inspection()
    if not (job and "summary" in _read_shown_inspection(upload)):
        raise NormstudyError("Answer the open questions first.")
    parameters, files = forms.read_analysis_options()
    inputs = _filter_inputs(job.inputs, "ratings", "names") | upload.store_files(files)
    upload.submit("import", parameters | {"options": inspection["options"]}, inputs)
    return forms.redirect_to_view(None, ".show_upload", upload_id=upload_id, _anchor="results")


@pages.get("/<upload_id>/results/<job_id>/<name>")
def send_output(upload_id: str, job_id: str, name: str) -> Response:
    scope = _find_upload(upload_id).row.scope
    return downloads.send_output(get_lab().jobs, scope, job_id, name, view="view" in request.args)


@pages.post("/<upload_id>/delete")
def delete_upload(upload_id: str) -> ResponseReturnValue:
    _find_upload(upload_id).delete()
    return forms.redirect_to_view("The files and their results are deleted.", ".show_list")


def _find_upload(upload_id: str) -> uploads.Upload:
    return uploads.find_upload(get_lab().jobs, get_account().id, upload_id)


def _read_shown_inspection(upload: uploads.Upload) -> dict[str, Any]:
    """Return the current inspection, which must be the one that the posted form shows."""
    job, inspection = upload.read_inspection()
    if not job or job.id != request.form.get("inspection"):
        raise NormstudyError("The settings have changed since this page was loaded. Reload it.")
    return inspection


def _submit_inspection(
    upload: uploads.Upload, options: Mapping[str, Any], **parameters: Any
) -> ResponseReturnValue:
    """Saved options are not passed on, since `options` already includes or replaces them."""
    if not (jobs := upload.list_jobs("inspection")):
        raise NormstudyError("The upload was interrupted. Delete it, and upload the files again.")
    job, inspection = upload.read_inspection()
    inputs = (job or jobs[0]).inputs
    names = _filter_inputs(inputs, "names")
    history = [*job.parameters["history"], (inspection["options"], names)] if job else []
    names = upload.store_files(forms.read_uploads("names", "names")) or names
    parameters |= {"options": options, "history": history[-MAX_UNDO_STEPS:]}
    upload.submit("inspection", parameters, _filter_inputs(inputs, "ratings") | names)
    return forms.redirect_to_view(None, ".show_upload", upload_id=upload.row.id)


def _filter_inputs(inputs: Mapping[str, str], *directory_names: str) -> dict[str, str]:
    return {name: inputs[name] for name in inputs if name.partition("/")[0] in directory_names}
