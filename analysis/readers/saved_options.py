"""The file in which a run saves its import options, for a later run to read."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from normstudy.analysis.data.provenance import Provenance
from normstudy.analysis.readers import options
from normstudy.analysis.readers.options import OptionTexts
from normstudy.errors import NormstudyError
from normstudy.io.text_file import read_text
from normstudy.io.writer import write_file
from normstudy.names import normalize_name

FILE_NAME = "import_options.toml"

_WITHHELD_KEY = "withheld"
_COMMENT = (
    "# The options with which normstudy read the ratings. Reuse them with --import-options.\n"
)


def load_options(path: Path, overrides: OptionTexts) -> OptionTexts:
    """Read the options that are saved at `path`, followed by `overrides`.

    Raises
    ------
    NormstudyError
        If the file is invalid, or `overrides` lacks an option that was withheld from it.
    """
    try:
        values = tomlkit.parse(read_text(path)).unwrap()
        withheld = options.parse_values(values.pop(_WITHHELD_KEY, None))
        texts = dict(options.convert_options(values))
    except (OSError, TOMLKitError, NormstudyError) as error:
        raise NormstudyError(f"--import-options {path} cannot be used: {error}") from None
    for name in set(withheld) - overrides.keys():
        raise NormstudyError(
            f"{path} is from an export, which omits --{name.replace('_', '-')} since it can name "
            "participants. Add that option, or use the file that was saved beside the export."
        )
    if "names" in texts:
        texts["names"] = (os.path.normpath(path.parent / texts["names"][0]),)
    return options.merge_options(texts, overrides)


def save_options(provenance: Provenance, path: Path, withheld: Iterable[str] = ()) -> None:
    """Write the options of `provenance` to `path`, except `withheld`, if it is of an import."""
    if provenance.import_options is None:
        return
    values = options.to_keywords(dict(provenance.import_options))
    if "names" in values:
        names_path = Path(values["names"])
        with suppress(ValueError):  # it is on another Windows drive
            names_path = names_path.relative_to(path.parent.resolve(), walk_up=True)
        values["names"] = names_path.as_posix()
    if names := sorted(withheld):
        values = {name: values[name] for name in values if name not in names}
        values[_WITHHELD_KEY] = names
    write_file(path, (_COMMENT + tomlkit.dumps(values)).encode())


def find_private_options(provenance: Provenance, raters: Iterable[str]) -> set[str]:
    """Return the names of the options that select rows by value, or mention one of `raters`."""
    ids, private = set(map(normalize_name, raters)), set()
    for name, texts in provenance.import_options or ():
        words = {normalize_name(word) for text in texts for word in re.split('[,:=+"]', text)}
        has_values = name in options.FILTER_OPTIONS and not all(t.endswith("=*") for t in texts)
        can_name_columns = name in ("rating_columns", "recode", "columns")
        if has_values or name == "sheet" or (can_name_columns and words & ids):
            private.add(name)
    return private
