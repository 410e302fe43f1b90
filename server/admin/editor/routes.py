"""The editor's pages.

The page names the version that the edit began with (`base`) and the stored state that its form
shows (`draft`). static/editor/editor.js posts those with the texts of the changed inputs.
"""

from pathlib import PurePosixPath
from urllib.parse import quote

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select
from werkzeug.exceptions import BadRequest, Gone, NotFound

from normstudy.errors import NormstudyError, format_list
from normstudy.server.admin import forms
from normstudy.server.admin.access import get_member_access
from normstudy.server.admin.editor import document, feedback
from normstudy.server.admin.editor.draft import ENTRY_NOUNS, Draft
from normstudy.server.admin.editor.files import read_uploads
from normstudy.server.admin.editor.form.builder import build_form
from normstudy.server.db.models import Answer, Assignment, StoredTask
from normstudy.server.lab.audit import Action
from normstudy.server.lab.files import iter_chunks
from normstudy.server.lab.studies import versions
from normstudy.server.lab.studies.definition import STUDY_FILE_NAME, Definition
from normstudy.server.lab.studies.lab_study import Confirmation, ConfirmationError
from normstudy.study.items.media import MAX_CLIP_MEGABYTES
from normstudy.study.loader import InvalidKeysError

_CHANGES = TypeAdapter(dict[str, str])
_CORRECTIONS = TypeAdapter(dict[str, str | None])

pages = Blueprint("editor", __name__, url_prefix="/edit")


@pages.get("")
def show_editor() -> str:
    access = get_member_access()
    base_id = request.args.get("base", access.version.id)
    draft_id = request.args.get("draft", base_id)
    draft = Draft(access.lab_study, definition := _read_definition(draft_id))
    return render_template(
        "admin/editor/editor.html",
        base_id=base_id,
        draft_id=draft_id,
        draft=draft,
        is_unsaved=definition != _read_definition(base_id),
        has_answers=_has_answers(),
        form=build_form(draft.keys),
        is_text_view=request.args.get("view") == "text" or not draft.is_valid_toml,
        entry_nouns=ENTRY_NOUNS,
        upload_megabytes=forms.MAX_UPLOAD_BYTES // 10**6,
        clip_megabytes=MAX_CLIP_MEGABYTES,
    )


@pages.post("/check")
@forms.allow_upload
def check_draft() -> ResponseReturnValue:
    """Reply with the errors, or with the time and the cost. Nothing is stored."""
    draft = _open_draft()
    try:
        _apply_changes(draft)
        study = draft.load_study()
    except NormstudyError as error:
        return feedback.describe_error(draft, error)
    return feedback.describe_study(draft, study)


@pages.post("/update")
@forms.allow_upload
def update_draft() -> ResponseReturnValue:
    """Apply a change that needs another form, such as a new feature or an upload."""
    draft, fields = _open_draft(), request.form
    try:
        _apply_changes(draft)
    except InvalidKeysError as error:
        return feedback.describe_error(draft, error), 422
    section, _, name = fields.get("target", "").partition(".")
    name, focus_key = draft.get_current_name(section, name), None
    match fields.get("action"):
        case "add" if section in ENTRY_NOUNS:
            focus_key = draft.add_entry(section)
        case "remove" if section in ENTRY_NOUNS:
            draft.remove_entry(section, name)
        case "upload":
            try:
                draft.add_files(read_uploads(), name if section == "categories" else None)
            except NormstudyError:
                _store_draft(draft.store(), fields["base"])  # so that the stored files expire
                raise
    return {"location": _store_draft(draft.store(), fields["base"]), "focus": focus_key}


@pages.post("")
@forms.allow_upload
def save_draft() -> ResponseReturnValue:
    access, draft = get_member_access(), _open_draft()
    try:
        _apply_changes(draft)
        draft.load_study()
    except NormstudyError as error:
        return feedback.describe_error(draft, error), 422
    current, message = access.version, "The study is saved."
    if request.form["base"] != current.id:
        clashes = draft.merge(_read_definition(request.form["base"]), current.definition)
        message = "The study is saved, together with the changes that someone else had saved."
        if clashes or not draft.is_valid():
            location = _store_draft(draft.store(), current.id)
            return {
                "location": location,
                "clashes": list(map(feedback.describe_clash, clashes)),
            }, 409
    definition = draft.store(keep_unused=False)
    has_new_files = not definition.files.items() <= current.definition.files.items()
    if definition.text == current.definition.text and not has_new_files:
        return forms.redirect_to_view(message, "study.overview.show_overview")
    if has_new_files:
        _store_draft(definition, current.id)  # so that they expire if saving fails
    confirmed = Confirmation(
        _read_json(_CORRECTIONS, "corrections"), request.form.get("digest", "")
    )
    try:
        access.lab_study.save(definition, current.id, access.account.id, confirmed=confirmed)
    except ConfirmationError as error:
        return {"confirmation": feedback.render_confirmation(error.plan, confirmed)}, 409
    except InvalidKeysError as error:
        return feedback.describe_error(draft, error), 422
    changed_keys = document.list_changed_keys(current.definition.text, definition.text)
    access.record(Action.EDIT, format_list(changed_keys) or "files or comments")
    return forms.redirect_to_view(message, "study.overview.show_overview")


@pages.get("/files/<path:name>")
def download_file(name: str) -> Response:
    """Send the study file or one of its files, always as a download."""
    access = get_member_access()
    definition = _read_definition(request.args.get("draft", access.version.id))
    if name == STUDY_FILE_NAME:
        response = Response(definition.text.encode())
    elif name in definition.files:
        response = Response(iter_chunks(access.lab_study.control, definition.files[name]))
    else:
        raise NotFound("The study has no such file.")
    response.mimetype = "application/octet-stream"
    response.headers["Content-Disposition"] = (
        f"attachment; filename*=UTF-8''{quote(PurePosixPath(name).name)}"
    )
    return response


def _read_definition(version_id: str) -> Definition:
    access = get_member_access()
    if definition := versions.read_definition(access.lab_study.control, access.scope, version_id):
        return definition
    raise Gone(
        f"Unsaved edits are kept for {versions.DRAFT_LIFETIME.days} days, and this one is gone. "
        "Copy what you need, and open Edit again."
    )


def _has_answers() -> bool:
    query = select(Answer.assignment_id).join(Assignment).join(StoredTask)
    with get_member_access().context.database.read() as connection:
        return connection.scalar(query.where(~StoredTask.simulated).limit(1)) is not None


def _open_draft() -> Draft:
    if (access := get_member_access()).is_archived:
        raise NormstudyError("An archived study cannot be edited. Unarchive it under Settings.")
    return Draft(access.lab_study, _read_definition(request.form["draft"]))


def _read_json[T](schema: TypeAdapter[T], name: str) -> T:
    try:
        return schema.validate_json(request.form.get(name, "{}"))
    except ValidationError:
        raise BadRequest("The form has a character that cannot be stored.") from None


def _apply_changes(draft: Draft) -> None:
    texts = _read_json(_CHANGES, "changes")
    if STUDY_FILE_NAME in texts:
        draft.set_text(texts[STUDY_FILE_NAME])
    else:
        draft.apply_changes(texts)


def _store_draft(definition: Definition, base_id: str) -> str:
    """Store `definition` as a draft, and return the URL of its editor."""
    access = get_member_access()
    draft_id = access.lab_study.store_draft(definition, access.account.id)
    view = "text" if request.form.get("view") == "text" else None
    return url_for(".show_editor", base=base_id, draft=draft_id, view=view)
