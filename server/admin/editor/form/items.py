"""Convert between a category's items and the text that a member types or pastes."""

import csv
import io
import re
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from normstudy.errors import NormstudyError
from normstudy.io.formula_guard import escape_formula
from normstudy.study.items.item_file import is_item_header, read_item_file

_PASTED_NAME = "The list"
_MAX_TITLE_LINES = 10
_CODE_FENCE = re.compile(r"^```\w*$", re.MULTILINE)


def parse_items(text: str) -> list[Any]:
    """Read pasted items as an items file is read.

    Parameters
    ----------
    text
        One item on each line, one line of items between commas, or a table with column names.

    Returns
    -------
    list
        The entries of the key `items`.

    Raises
    ------
    NormstudyError
        If the table is invalid.
    """
    text = _CODE_FENCE.sub("", text)
    if not (lines := [line.rstrip() for line in text.splitlines() if line.strip()]):
        return []
    if len(lines) == 1:
        lines = _split_cells(lines[0])
    elif any("\t" in line.strip() for line in lines) or _has_header(lines):
        return _read_table(text.encode())
    has_header = is_item_header(lines[:1])
    return _read_table(_write_rows([["item"], *([line] for line in lines[has_header:])]).encode())


def read_entries(path: Path) -> list[Any]:
    """Read an items file as entries of the key `items`, or raise NormstudyError."""
    try:
        return [row["id"] if row.keys() == {"id"} else row for row in read_item_file(path)]
    except ValueError as error:
        raise NormstudyError(str(error).replace(str(path), path.name)) from None


def format_items(entries: list[Any]) -> str:
    """Return the text that `parse_items` reads as `entries`: lines, or tab-separated columns."""
    if not entries:
        return ""
    # Reading removes the apostrophe that guards a formula, so a real one needs another.
    rows = [[escape_formula(c) if c[:1] == "'" else c for c in row] for row in _build_rows(entries)]
    if rows[0] != ["item"]:
        return _write_rows(rows, "\t")
    needs_header = len(rows) == 2 or is_item_header(_split_cells(rows[1][0]))
    return "\n".join(row[0] for row in rows[0 if needs_header else 1 :])


def build_item_file(entries: list[Any]) -> bytes:
    """Return a CSV file of `entries`, which a spreadsheet opens as text."""
    rows = [list(map(escape_formula, row)) for row in _build_rows(entries)]
    return _write_rows(rows).encode("utf-8-sig")


def _split_cells(line: str) -> list[str]:
    separator = next((each for each in "\t;," if each in line), ",")
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])


def _has_header(lines: list[str]) -> bool:
    """Check for column names, which can follow a title, above a row of the same width."""
    rows = list(map(_split_cells, lines[:_MAX_TITLE_LINES]))
    return any(
        len(cells) > 1 and is_item_header(cells) and (cells is rows[0] or len(below) == len(cells))
        for cells, below in pairwise(rows)
    )


def _read_table(content: bytes) -> list[Any]:
    with TemporaryDirectory() as directory:
        (path := Path(directory, _PASTED_NAME)).write_bytes(content)
        return read_entries(path)


def _build_rows(entries: list[Any]) -> list[list[str]]:
    """Return the header and the rows of a table. An item has one row for each of its lists."""
    records = []
    for entry in entries:
        if isinstance(entry, list):
            entry = dict(zip(("text", "text2"), entry, strict=False))
        fields = dict(entry) if isinstance(entry, dict) else {"id": entry}
        columns, lists = fields.pop("columns", {}), fields.pop("list", None)
        record = {"item": fields.pop("id", "")} | fields
        record |= columns if isinstance(columns, dict) else {}
        for name in lists if isinstance(lists, list) and lists else [lists]:
            records.append(record if name is None else record | {"list": name})
    header = list(dict.fromkeys(name for record in records for name in record))
    if "text2" in header and not any(record["item"] for record in records):
        header.remove("item")
    return [header, *([str(record.get(name, "")) for name in header] for record in records)]


def _write_rows(rows: list[list[str]], separator: str = ",") -> str:
    output = io.StringIO()
    csv.writer(output, delimiter=separator, lineterminator="\n").writerows(rows)
    return output.getvalue()
