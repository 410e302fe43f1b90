"""The spreadsheets and media of a draft."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO, Any

from normstudy.errors import NormstudyError
from normstudy.io.table import TABLE_SUFFIXES
from normstudy.server.admin import forms
from normstudy.server.admin.editor.document import Keys, get_table, get_value, iter_strings
from normstudy.server.admin.editor.form.items import build_item_file, read_entries
from normstudy.server.lab.files import store_file, validate_file_name
from normstudy.server.lab.studies.definition import Definition, normalize_file_name
from normstudy.server.lab.studies.lab_study import LabStudy
from normstudy.study.items.media import MEDIA_SUFFIXES

_MEDIA_KEYS = {suffix: key for key, suffixes in MEDIA_SUFFIXES.items() for suffix in suffixes}


class DraftFiles:
    """Files by name: the `ids` of stored ones, and the `contents` of new items files.

    Parameters
    ----------
    lab_study
        The study that owns the stored files.
    ids
        As in `Definition.files`.
    """

    def __init__(self, lab_study: LabStudy, ids: Mapping[str, str]) -> None:
        self.lab_study, self.ids = lab_study, dict(ids)
        self.contents: dict[str, bytes] = {}
        self._entries: dict[str, list[Any]] = {}  # of the items files that have been read

    def store(self, name: str, content: IO[bytes] | bytes) -> None:
        """Store a file, which replaces any other of that name."""
        self.ids[name] = store_file(self.lab_study.control, self.lab_study.key, content)
        self.contents.pop(name, None)
        self._entries.pop(name, None)

    def store_contents(self) -> None:
        """Store the new items files."""
        while self.contents:
            name, content = self.contents.popitem()
            self.ids[name] = store_file(self.lab_study.control, self.lab_study.key, content)

    def write_entries(self, name: str, entries: list[Any]) -> None:
        """Make `entries` the items file `name`, in memory only."""
        self.contents[name], self._entries[name] = build_item_file(entries), entries

    def read_entries(self, name: str) -> list[Any]:
        """Read the items file `name`, or raise NormstudyError if it is invalid."""
        if name not in self._entries:
            definition = Definition("", {name: self.ids[name]})
            with self.lab_study.definitions.open_copy(definition) as path:
                self._entries[name] = read_entries(path.parent / name)
        return self._entries[name]

    def find_item_file(self, category: Any) -> str | None:
        """Return the name of the items file of the section `category`, if that file exists."""
        name = normalize_file_name(str(get_value(category, ("items_file",)) or ""))
        return name if name in self.ids or name in self.contents else None

    def find_entries(self, category: Any) -> list[Any]:
        """Return the entries in the items file of `category`, or none unless it is valid."""
        with suppress(NormstudyError):  # the loader reports it
            if name := self.find_item_file(category):
                return self.read_entries(name)
        return []

    def list_names(self, keys: Keys) -> set[str]:
        """Return the files that the study file `keys`, which need not be valid, could name."""
        categories = get_table(keys, ("categories",)).values()
        return self._select_names([keys, *map(self.find_entries, categories)])

    def link_names(self, keys: Keys) -> None:
        """Let "dog.png" serve as "media/dog.png", since a browser uploads no directory names."""
        self._link(self._select_names(keys))
        if any(map(get_media_key, self.ids)):  # which the items files can name
            self._link(self.list_names(keys))

    def _link(self, names: set[str]) -> None:
        for base_name, name in index_by_base_name(names).items():
            if base_name in self.ids and name not in self.ids:
                with suppress(NormstudyError):  # the loader reports an invalid name
                    self.ids[validate_file_name(name)] = self.ids[base_name]

    def _select_names(self, values: Any) -> set[str]:
        texts = (text for text in iter_strings(values) if "." in text or text in self.ids)
        names = set(map(normalize_file_name, texts))
        return {name for name in names if name in self.ids or is_uploadable(name)}


def read_uploads() -> dict[str, IO[bytes]]:
    """Return the files of the current request, by base name."""
    uploads = forms.read_uploads("files", ".").items()
    return {normalize_file_name(name): content for name, content in uploads}


def get_media_key(name: str) -> str | None:
    """Return the key of an item that can name the file `name`, such as "picture"."""
    return _MEDIA_KEYS.get(PurePosixPath(name).suffix.lower())


def is_uploadable(name: str) -> bool:
    """Check whether the file `name` has the suffix of a table or of media."""
    return name.lower().endswith((*TABLE_SUFFIXES, ".txt", *_MEDIA_KEYS))


def validate_upload_name(name: str) -> None:
    """Raise NormstudyError unless a study can use a file with that name."""
    if not is_uploadable(validate_file_name(name)):
        raise NormstudyError(
            f'"{name}" is not a spreadsheet (CSV or Excel), nor a media file that ends in one of '
            f"{', '.join(_MEDIA_KEYS)}."
        )


def index_by_base_name(names: Iterable[str]) -> dict[str, str]:
    """Return `names` by their last part, except those that share it."""
    base_names = {name: name.rpartition("/")[2] for name in names}
    counts = Counter(base_names.values())
    return {base: name for name, base in base_names.items() if counts[base] == 1}
