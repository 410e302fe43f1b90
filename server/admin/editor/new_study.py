"""Create a study from an example design, from another study, or from an uploaded study file."""

from collections.abc import Mapping
from functools import cache
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from normstudy.defaults import BUNDLED
from normstudy.errors import NormstudyError
from normstudy.io.text_file import detect_encoding
from normstudy.server.admin import forms
from normstudy.server.admin.access import get_account, get_lab, record_lab_action
from normstudy.server.admin.editor.document import parse_keys
from normstudy.server.admin.editor.draft import Draft
from normstudy.server.admin.editor.files import read_uploads
from normstudy.server.admin.lab.studies import find_member_access
from normstudy.server.lab.audit import Action
from normstudy.server.lab.studies.definition import STUDY_FILE_NAME, Definition
from normstudy.server.lab.studies.lab_study import LabStudy
from normstudy.server.lab.studies.sharing import list_visible_studies
from normstudy.study.loader import MAX_BYTES
from normstudy.study.schema import Study, load_study

EXAMPLES_DIRECTORY = BUNDLED.with_name("examples")
DEFAULT_EXAMPLE = "word_list.toml"

pages = Blueprint("new_study", __name__, url_prefix="/new")


class Example(NamedTuple):
    """An example design. Its description is the comment that opens its study file."""

    path: Path
    study: Study
    description: str


@cache
def load_examples() -> dict[str, Example]:
    """Return the designs that a lab can run, by their path in the examples' directory."""
    examples = {}
    for path in sorted(EXAMPLES_DIRECTORY.rglob("*.toml")):
        lines = path.read_text(encoding="utf-8").splitlines()
        comment = " ".join(line[1:].strip() for line in takewhile(lambda x: x[:1] == "#", lines))
        if not (study := load_study(path)).choose_pairs:  # its second step needs a terminal
            examples[path.relative_to(EXAMPLES_DIRECTORY).as_posix()] = Example(
                path, study, comment
            )
    return {DEFAULT_EXAMPLE: examples[DEFAULT_EXAMPLE]} | examples


@pages.get("")
def show_form() -> str:
    return render_template(
        "admin/editor/new_study.html",
        examples=load_examples(),
        studies=list_visible_studies(get_lab().control, get_account()),
        upload_megabytes=forms.MAX_UPLOAD_BYTES // 10**6,
    )


@pages.post("/example")
def create_from_example() -> ResponseReturnValue:
    if not (example := load_examples().get(name := request.form.get("example", DEFAULT_EXAMPLE))):
        raise NormstudyError("Choose a design to start from.")
    paths = {name: example.path.parent / name for name in example.study.files}
    title = request.form.get("title", "").strip() or example.study.title
    return _create_study(example.path.read_text(encoding="utf-8"), paths, title, f"from {name}")


@pages.post("/copy")
def copy_study() -> ResponseReturnValue:
    source = find_member_access(request.form["study"])
    definition, directory = source.version.definition, source.context.study_path.parent
    title = request.form.get("title", "").strip() or f"{source.context.study.title} (copy)"
    paths = {name: directory / name for name in definition.files}
    return _create_study(definition.text, paths, title, f"from {source.lab_study.name}")


@pages.post("/upload")
@forms.allow_upload
def upload_study() -> ResponseReturnValue:
    uploads = read_uploads()
    names = [name for name in uploads if name.lower().endswith(".toml")]
    if len(names) != 1:
        raise NormstudyError(f"Choose one study file, ending in .toml, got {len(names)}.")
    text = _decode_text(names[0], uploads.pop(names[0]))
    return _create_study(text, {}, None, "from an upload", uploads)


def _decode_text(name: str, file: IO[bytes]) -> str:
    """Decode a study file. A UTF-8 file keeps its byte-order mark, and any file its newlines."""
    if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise NormstudyError(f"{name} is over the limit of {MAX_BYTES // 10**6} MB.")
    with TemporaryDirectory() as directory:
        (path := Path(directory, STUDY_FILE_NAME)).write_bytes(content)
        try:
            return content.decode(detect_encoding(path).name.lower().removesuffix("-sig"))
        except NormstudyError as error:
            raise NormstudyError(str(error).replace(str(path), name)) from None


def _create_study(
    text: str,
    paths: Mapping[str, Path],
    title: str | None,
    origin: str,
    uploads: Mapping[str, IO[bytes]] | None = None,
) -> ResponseReturnValue:
    def create_definition(lab_study: LabStudy) -> Definition:
        draft = Draft(lab_study, Definition(text))
        for name, path in paths.items():
            with path.open("rb") as file:
                draft.files.store(name, file)
        draft.add_files(uploads or {})
        if title:
            draft.keys["title"] = title
        return draft.store(keep_unused=False)

    stem = title or str((parse_keys(text) or {}).get("title", ""))
    study = get_lab().create_study(stem, get_account().id, create_definition)
    record_lab_action(Action.CREATE, origin, study.name)
    return forms.redirect_to_view(None, "study.editor.show_editor", study_name=study.name)
