"""Read the table that a category's `items_file` names."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import compress, islice, zip_longest
from operator import not_
from pathlib import Path
from typing import Any

from normstudy.errors import NormstudyError, format_list
from normstudy.io.delimited import normalize_column_name
from normstudy.io.formula_guard import is_corrupted_name
from normstudy.io.limits import validate_file_size
from normstudy.io.numbers import MISSING_VALUES, is_number, parse_number
from normstudy.io.table import Table, is_footnote, read_sheets, split_header
from normstudy.io.text_file import warn_uncertain_encoding
from normstudy.io.workbooks import is_workbook
from normstudy.study.items.item import PART_KEYS, derive_item_id

MAX_MEGABYTES = 100
MAX_ROWS = 250_000  # slightly above the maximum item count of a category

_TOTAL = re.compile("(grand )?total:?|sum:?|summe|gesamt", re.IGNORECASE)
_SHOWN_KEYS = [key for keys in PART_KEYS for key in keys]
# The field of `Item` for each normalized column name.
_COLUMN_FIELDS = {
    **dict.fromkeys(("item", "id", "word", "wort"), "id"),
    **{key: key for key in (*_SHOWN_KEYS, "list")},
    **{f"{key}1": key for key in PART_KEYS[0]},
    **dict.fromkeys(("word1", "sentence1"), "text"),
    **dict.fromkeys(("word2", "sentence2"), "text2"),
}


def read_item_file(path: Path) -> list[dict[str, Any]]:
    """Read a table with the column `item`, or with the two texts of each item.

    Returns
    -------
    list of dict
        The non-empty `Item` fields of each item. Unknown columns are under `columns`.

    Raises
    ------
    ValueError
        If the file is unreadable or invalid, so that pydantic reports it under its key.
    """
    try:
        _, header, body = _read_item_table(path)
        rows = [row.cells for row in islice(body, MAX_ROWS)]
    except NormstudyError as error:
        raise ValueError(str(error)) from None
    if len(rows) >= MAX_ROWS:
        raise ValueError(f"{path} has over {MAX_ROWS:,} rows. Split it into several studies.")
    fields = _get_fields(header)
    for field in filter(None, fields):
        if len(names := [n for n, f in zip(header, fields, strict=True) if f == field]) > 1:
            expected = "item" if field == "id" else field
            raise ValueError(
                f'{path} has the columns {format_list(names)}. Keep one, named "{expected}".'
            )
    if wide_row := next((row for row in rows if len(row) > len(header)), None):
        raise ValueError(f"{path} has more cells than column names in: {format_list(wide_row)}.")
    items = [{f: cell for f, cell in zip(fields, row, strict=False) if f and cell} for row in rows]
    for text in filter(is_corrupted_name, (cell for item in items for cell in item.values())):
        raise ValueError(f'{path} has "{text}", where a spreadsheet replaced an item. Retype it.')
    _validate_outer_rows(rows, fields, path)
    own_columns = {index: name for index, name in enumerate(header) if name and not fields[index]}
    for item, row in zip(items, rows, strict=True):
        _add_columns(item, ((name, row[i]) for i, name in own_columns.items() if i < len(row)))
    return _merge_lists(items, path) if "list" in fields else items


def _validate_outer_rows(rows: Sequence[Sequence[str]], fields: list[str], path: Path) -> None:
    """Reject a first row of units, and a last row that is a note or has the columns' sums."""
    if len(rows) < 3:
        return
    columns = list(zip_longest(*rows, fillvalue=""))
    own_columns = compress(columns, map(not_, fields))
    above_numbers = [first for first, *cells in own_columns if all(map(is_number, cells))]
    if above_numbers and all(map(_is_label, above_numbers)):
        raise ValueError(
            f"{path} has text above numbers in its first row, {format_list(rows[0])}. If that is "
            "a second header row, remove it. If it is an item, clear those cells."
        )
    if is_footnote(rows[-1]) and sum(map(is_footnote, rows)) == 1:
        raise ValueError(
            f'{path} ends in "{" ".join(rows[-1])}". If that is a note, remove it. If it is an '
            "item, move it up."
        )
    # The word "total" can also be an item, so the row must have a column's sum as well.
    if any(map(_TOTAL.fullmatch, rows[-1])) and any(
        math.isclose(sum(value for value in values if not math.isnan(value)), last, rel_tol=1e-3)
        for *values, last in (list(map(parse_number, cells)) for cells in columns)
        if last
    ):
        raise ValueError(
            f'{path} ends in the row "{rows[-1][0]}", which sums the others. Remove it.'
        )


def _is_label(cell: str) -> bool:
    return cell.lower() not in MISSING_VALUES and not is_number(cell)


def _add_columns(item: dict[str, Any], cells: Iterable[tuple[str, str]]) -> None:
    """Add the non-empty `cells` to the item's columns. Differing values of one name are joined."""
    for name, cell in cells:
        if cell and (columns := item.setdefault("columns", {})).setdefault(name, cell) != cell:
            columns[name] += f"; {cell}"


def _merge_lists(rows: list[dict[str, Any]], path: Path) -> list[dict[str, Any]]:
    """Combine the rows that put one item in several lists."""
    items: list[dict[str, Any]] = []
    listed_items: dict[str, dict[str, Any]] = {}
    for row in rows:
        item_id = row.get("id") or derive_item_id(row)
        if "list" not in row:
            items.append(row)
        elif (item := listed_items.setdefault(item_id, row)) is row:
            row["list"] = [row["list"]]
            items.append(row)
        elif any(item.get(key) != row.get(key) for key in _SHOWN_KEYS):
            raise ValueError(
                f'{path} has different versions of item "{item_id}" in lists {item["list"][0]} and '
                f"{row['list']}. Give each version its own id, and keep this one in another column."
            )
        elif row["list"] in item["list"]:
            raise ValueError(f'{path} has item "{item_id}" more than once in list {row["list"]}.')
        else:
            item["list"].append(row["list"])
            _add_columns(item, row.get("columns", {}).items())
    return items


def _read_item_table(path: Path) -> Table:
    validate_file_size(path, MAX_MEGABYTES)
    if not is_workbook(path):
        warn_uncertain_encoding(path)
    sheets = (split_header(rows, is_item_header) for rows in read_sheets(path, is_item_header))
    tables = [table for table in sheets if table.header and not _is_word_list(table)]
    if not tables:
        raise ValueError(f'{path} needs the column name "item" above the items.')
    if len(tables) > 1:
        raise ValueError(f"{path} has items on several sheets. Give each category its own file.")
    return tables[0]


def _get_fields(header: Sequence[str]) -> list[str]:
    return [_COLUMN_FIELDS.get(normalize_column_name(name), "") for name in header]


def is_item_header(cells: Sequence[str]) -> bool:
    """Check whether `cells` has the column names that an items file needs."""
    fields = _get_fields(cells)
    return "id" in fields or "text2" in fields


def _is_word_list(table: Table) -> bool:
    """Below other single words, "word" may be an item in a list that has no header."""
    is_ambiguous = len(table.header) == 1 and normalize_column_name(table.header[0]) != "item"
    return is_ambiguous and any(" " not in " ".join(row.cells) for row in table.titles)
