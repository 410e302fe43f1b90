"""Reversibly escape text that a spreadsheet would evaluate as a formula."""

import csv
import io
import re
from collections.abc import Iterable
from typing import IO

# Text that already starts with an apostrophe gets another, so that unescaping is unambiguous.
_NEEDS_GUARD = re.compile(r"(?![+-]\d+(\.\d+)?\Z)'*[=+\-@\t\r]")
_CORRUPTED_NAME = re.compile(r"\d([.,]\d+)?E\+\d\d|#(NAME|NOM|NOME|NAAM|¿NOMBRE)\?")


def escape_formula(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet would evaluate it."""
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def unescape_formula(text: str) -> str:
    """Invert `escape_formula`."""
    return text[1:] if text.startswith("'") and _NEEDS_GUARD.match(text[1:]) else text


def escape_cell(value: object) -> object:
    """Apply `escape_formula` to `value` if it is a string."""
    return escape_formula(value) if isinstance(value, str) else value


def is_corrupted_name(text: str) -> bool:
    """Return whether `text` is a long id that a spreadsheet rounded, or a #NAME? error."""
    return bool(_CORRUPTED_NAME.fullmatch(text))


def write_rows(file: IO[bytes], rows: Iterable[Iterable[object]]) -> None:
    """Write `rows` as escaped UTF-8 CSV with a byte-order mark, leaving `file` open."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    csv.writer(text).writerows(map(escape_cell, row) for row in rows)
    text.detach()
