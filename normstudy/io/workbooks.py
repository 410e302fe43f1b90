"""Read a workbook's sheets as rows of text. It does not import pandas."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import python_calamine as calamine

from normstudy.errors import NormstudyError, suggest_choice
from normstudy.io import limits
from normstudy.io.delimited import is_unsplit, split_first_column
from normstudy.names import normalize_name

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


class Workbook(NamedTuple):
    """The rows of each non-empty sheet by name, and the names of the skipped hidden sheets."""

    sheets: dict[str, Iterator[list[str]]]
    hidden_names: list[str]


def is_workbook(path: Path) -> bool:
    """Return whether `path` has a workbook suffix."""
    return path.suffix.lower() in SUFFIXES


def open_workbook(path: Path, sheet_names: Sequence[str] = ()) -> Workbook:
    """Load the sheets in `sheet_names`, or by default all visible sheets.

    Raises
    ------
    NormstudyError
        If the file is too large or unreadable, or lacks a named sheet.
    """
    limits.validate_file_size(path, limits.MAX_WORKBOOK_MEGABYTES)
    try:
        with calamine.CalamineWorkbook.from_path(path) as book:
            names, hidden_names = _select_sheets(book, path, sheet_names)
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except calamine.CalamineError as error:
        is_oversized = "Cell limit" in str(error)
        hint = "Delete any cells far from the table" if is_oversized else "Save it with no password"
        raise NormstudyError(f"{path} cannot be read as a workbook ({error}). {hint}.") from None
    rows = {name: _read_sheet(sheet, path) for name, sheet in sheets.items() if sheet.end}
    return Workbook(rows, hidden_names)


def _select_sheets(
    book: calamine.CalamineWorkbook, path: Path, sheet_names: Sequence[str]
) -> tuple[list[str], list[str]]:
    sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    names = {normalize_name(sheet.name): sheet.name for sheet in sheets}
    for name in sheet_names:
        if normalize_name(name) not in names:
            hint = suggest_choice(name, names.values())
            raise NormstudyError(f'{path} has no sheet "{name}". {hint}')
    if sheet_names:
        return [names[normalize_name(name)] for name in sheet_names], []
    hidden_names = [s.name for s in sheets if s.visible != calamine.SheetVisibleEnum.Visible]
    return [name for name in names.values() if name not in hidden_names], hidden_names


def _read_sheet(sheet: calamine.CalamineSheet, path: Path) -> Iterator[list[str]]:
    """Leading empty rows are kept to preserve row numbers; leading empty columns are not."""
    limits.validate_cell_count(path, (sheet.total_height + 1) * (sheet.total_width + 1))
    cells, (row_offset, _) = sheet.to_python(), sheet.start or (0, 0)

    def iter_rows() -> Iterator[list[str]]:
        yield from ([] for _ in range(row_offset))
        yield from (list(map(_format_cell, row)) for row in cells)

    yield from split_first_column(iter_rows(), path) if is_unsplit(iter_rows()) else iter_rows()


def _format_cell(cell: object) -> str:
    """A workbook stores 7 as 7.0, which would not match an id or a code."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
