"""A member's unsaved edit of a study, and the changes that the form makes to it."""

import re
from collections import Counter
from collections.abc import Mapping, Set
from contextlib import suppress
from itertools import count
from typing import IO, Any

from normstudy.errors import NormstudyError, format_list
from normstudy.server.admin.editor import document
from normstudy.server.admin.editor.document import (
    Clash,
    KeyPath,
    get_table,
    get_value,
    set_value,
)
from normstudy.server.admin.editor.files import (
    DraftFiles,
    get_media_key,
    index_by_base_name,
    validate_upload_name,
)
from normstudy.server.admin.editor.form.builder import Field, build_form
from normstudy.server.lab.studies.definition import Definition
from normstudy.server.lab.studies.lab_study import LabStudy
from normstudy.study.loader import InvalidKeysError, KeyMessage
from normstudy.study.schema import Study

MAX_INLINE_ITEMS = 300  # more go in an items file, since tomlkit is slow on long lists
MAX_SHOWN_CHARACTERS = 2_000_000  # of an items file; a browser is slow on longer texts
ENTRY_NOUNS = {"categories": "category", "features": "feature", "questions": "question"}
_RANGE_TOPICS = {"scale.minimum", "scale.maximum", "scale.labels"}  # each kind has its own range


class Draft:
    """A definition that can be changed, and need not be valid. Only `store` and uploads write.

    Parameters
    ----------
    lab_study
        The study that owns the files.
    definition
        The state to start from.
    """

    def __init__(self, lab_study: LabStudy, definition: Definition) -> None:
        self.files = DraftFiles(lab_study, definition.files)
        self._old_keys: dict[str, str] = {}  # of the renamed sections, by their new key
        self.set_text(definition.text)

    def set_text(self, text: str) -> None:
        """Replace the study file."""
        if "\0" in text:
            raise NormstudyError("The study file has a null character. Remove it.")
        keys = document.parse_keys(text)
        self._text, self.keys, self.is_valid_toml = text, keys or {}, keys is not None

    def get_text(self) -> str:
        """Return the study file with all changes."""
        if self.is_valid_toml:
            self._text = document.update_text(self._text, self.keys)
        return self._text

    def format_field(self, field: Field) -> str:
        """Return the text of an input. That of a category's items can come from its items file."""
        if field.topic == "categories.items":
            entries = self.files.find_entries(get_value(self.keys, field.path[:-1]))
            if entries and len(text := field.widget.format(entries)) <= MAX_SHOWN_CHARACTERS:
                return text
        return field.format(self.keys)

    def apply_changes(self, texts: Mapping[str, str]) -> None:
        """Apply the `texts` of the changed inputs, by key. That of a section is its new name.

        Raises
        ------
        InvalidKeysError
            If a text cannot be read, or a name is in use.
        """
        errors, switches = [], []
        for field in build_form(self.keys).iter_fields():
            if (text := texts.get(field.key)) is None:
                continue
            try:
                value = field.parse(text)
            except NormstudyError as error:
                errors.append(KeyMessage(field.key, str(error)))
                continue
            if field.topic == "categories.items":
                self._set_items(field.path[1], value or [])
            else:
                self._set_value(field.path, value)
            if field.is_switch:
                switches.append(field.path[:-1])
        for path in switches:
            self._remove_unused_keys(path, texts)
        for section in ENTRY_NOUNS:
            errors += self._rename_entries(section, texts)
        if errors:
            raise InvalidKeysError("The form", errors)
        if self._old_keys:  # `update_text` finds a renaming by its index, which later changes shift
            self.get_text()

    def get_form_key(self, key: str) -> str:
        """Return what the form calls `key`, since its inputs keep the names before a renaming."""
        for new_key, old_key in self._old_keys.items():
            if f"{key}.".startswith(f"{new_key}."):
                return old_key + key.removeprefix(new_key)
        return key

    def get_current_name(self, section: str, form_name: str) -> str:
        """Return the name of the entry of `section` that the form knows as `form_name`."""
        names = get_table(self.keys, (section,))
        form_key = f"{section}.{form_name}"
        return next(
            (n for n in names if self.get_form_key(f"{section}.{n}") == form_key), form_name
        )

    def add_entry(self, section: str) -> str:
        """Add an empty feature, category or question, and return its key."""
        names = (f"{ENTRY_NOUNS[section]}_{number}" for number in count(1))
        entries = get_table(self.keys, (section,))
        name = next(name for name in names if name not in entries)
        features = list(get_table(self.keys, ("features",)))
        set_value(
            self.keys, (section, name), {"features": features} if section == "categories" else {}
        )
        categories = get_table(self.keys, ("categories",))
        if section == "features" and len(categories) == 1:
            path = ("categories", *categories, "features")
            set_value(self.keys, path, [*_wrap_list(get_value(self.keys, path)), name])
        return f"{section}.{name}"

    def remove_entry(self, section: str, name: str) -> None:
        """Remove a feature, category or question, and the references to it."""
        self._set_value((section, name), None)
        self._update_references(section, {name: None})

    def add_files(self, uploads: Mapping[str, IO[bytes]], category: str | None = None) -> None:
        """Store `uploads`, each of which replaces a file with the same base name.

        With `category`, a table among them becomes its items file. Without a table, each media
        file that the category does not name yet becomes one of its items.

        Raises
        ------
        NormstudyError
            If a file is neither a table nor media, the table is invalid, or an upload for
            `category` would replace a file of another category.
        """
        for name in uploads:
            validate_upload_name(name)
        if category:
            self._validate_category_uploads(uploads.keys(), category)
        stored_names = index_by_base_name(self.files.list_names(self.keys))
        for name, content in uploads.items():
            self.files.store(stored_names.get(name, name), content)
        if not category:
            return
        if table := next((name for name in uploads if not get_media_key(name)), None):
            self.files.read_entries(name := stored_names.get(table, table))
            self._set_item_source(category, "items_file", name)
            return
        section = get_table(self.keys, ("categories", category))
        old_entries = self.files.find_entries(section) or _wrap_list(section.get("items"))
        # A pasted file name stands for that file, not for a word.
        names = old_entries + [name for name in uploads if name not in stored_names]
        entries = [{get_media_key(n): n} if str(n) in uploads else n for n in names]
        if entries != old_entries:
            self._set_items(category, entries)

    def load_study(self) -> Study:
        """Validate the draft as `check` does."""
        self.files.link_names(self.keys)
        definition = Definition(self.get_text(), self.files.ids)
        return self.files.lab_study.definitions.load_study(definition, self.files.contents)

    def is_valid(self) -> bool:
        """Check whether `load_study` succeeds."""
        with suppress(NormstudyError):
            self.load_study()
            return True
        return False

    def merge(self, base: Definition, theirs: Definition) -> list[Clash]:
        """Add the changes from `base` to `theirs`. Return those that clash, which are left out."""
        mine, file_clashes = self.store(), list[Clash]()
        text, clashes = document.merge_texts(base.text, mine.text, theirs.text)
        ids = document.merge_values(base.files, mine.files, theirs.files, file_clashes)
        self.set_text(text)
        self.files = DraftFiles(self.files.lab_study, ids)
        categories = get_table(self.keys, ("categories",)).items()
        paths = {self.files.find_item_file(c): ("categories", n, "items") for n, c in categories}
        for (name,), file_id in file_clashes:
            their_value = file_id and f"another version of {name}"
            clashes.append(Clash(paths.get(name, ("files",)), their_value))
        return clashes

    def store(self, *, keep_unused: bool = True) -> Definition:
        """Store the new items files, and return the definition."""
        self.files.link_names(self.keys)
        self.files.store_contents()
        ids = self.files.ids
        names = ids.keys() if keep_unused or not ids else self.files.list_names(self.keys)
        return Definition(self.get_text(), {name: ids[name] for name in ids if name in names})

    def _validate_category_uploads(self, names: Set[str], category: str) -> None:
        if (table_count := sum(not get_media_key(name) for name in names)) > 1:
            raise NormstudyError(f"A category has one spreadsheet, got {table_count}. Choose one.")
        others = {n: c for n, c in get_table(self.keys, ("categories",)).items() if n != category}
        used_names = self.files.list_names({"categories": others}) & self.files.ids.keys()
        if shared_names := sorted(names & index_by_base_name(used_names).keys()):
            raise NormstudyError(
                f"Another category already uses {format_list(shared_names)}. Rename your file, or "
                "upload it under Files to replace that one."
            )

    def _set_items(self, category: str, entries: list[Any]) -> None:
        name = self.files.find_item_file(get_table(self.keys, ("categories", category)))
        if not entries or (name is None and len(entries) <= MAX_INLINE_ITEMS):
            self._set_item_source(category, "items", entries or None)
            return
        sections = get_table(self.keys, ("categories",)).values()
        use_counts = Counter(map(self.files.find_item_file, sections))
        if not (name and name.endswith(".csv") and use_counts[name] == 1):
            stem = re.sub(r"\W+", "_", category)[:30]
            names = (f"{stem}_{number}.csv" if number > 1 else f"{stem}.csv" for number in count(1))
            name = next(name for name in names if name not in use_counts)
        self.files.write_entries(name, entries)
        self._set_item_source(category, "items_file", name)

    def _set_item_source(self, category: str, key: str, value: Any) -> None:
        other_key = "items_file" if key == "items" else "items"
        document.rename_keys(get_table(self.keys, ("categories", category)), {other_key: key})
        set_value(self.keys, ("categories", category, key), value)

    def _set_value(self, path: KeyPath, value: Any) -> None:
        """Set or remove a key. A section that this empties goes too, unless it has a name."""
        set_value(self.keys, path, value)
        parent = path[:-1]
        is_entry = len(parent) == 2 and parent[0] in ENTRY_NOUNS
        if parent and not is_entry and get_value(self.keys, parent) == {}:
            self._set_value(parent, None)

    def _remove_unused_keys(self, path: KeyPath, texts: Mapping[str, str]) -> None:
        """After a change of a scale's kind or of the service, remove what was for the old one."""
        fields = [f for f in build_form(self.keys).iter_fields() if f.path[:-1] == path]
        kept = {f.path[-1] for f in fields if f.topic not in _RANGE_TOPICS or f.key in texts}
        for key in get_table(self.keys, path).keys() - kept:
            self._set_value((*path, key), None)

    def _rename_entries(self, section: str, texts: Mapping[str, str]) -> list[KeyMessage]:
        table = get_table(self.keys, (section,))
        new_names = {name: texts.get(f"{section}.{name}", name).strip() for name in table}
        counts = Counter(new_names.values())
        new_names = {old: new for old, new in new_names.items() if old != new}
        errors = [
            KeyMessage(
                f"{section}.{old}", f'The name "{new}" is in use.' if new else "Give it a name."
            )
            for old, new in new_names.items()
            if not new or counts[new] > 1
        ]
        if not errors:
            document.rename_keys(table, new_names)
            self._update_references(section, new_names)
            self._old_keys |= {f"{section}.{n}": f"{section}.{o}" for o, n in new_names.items()}
        return errors

    def _update_references(self, section: str, new_names: Mapping[str, str | None]) -> None:
        """Rename or, for None, remove the mentions of the entries of `section`."""
        paths: list[KeyPath] = [("exclusions", "replies")] if section == "questions" else []
        for category in get_table(self.keys, ("categories",)) if section == "features" else ():
            paths.append(("categories", category, "controls"))
            path: KeyPath = ("categories", category, "features")
            names = list(map(str, _wrap_list(get_value(self.keys, path))))
            if new_names.keys() & names:
                set_value(self.keys, path, [new for n in names if (new := new_names.get(n, n))])
        for path in paths:
            for name in get_table(self.keys, path).keys() & new_names.keys():
                if new_names[name] is None:
                    self._set_value((*path, name), None)
            renamed = {old: new for old, new in new_names.items() if new}
            document.rename_keys(get_table(self.keys, path), renamed)


def _wrap_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
