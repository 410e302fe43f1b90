"""Read a probe's items from a CSV, TSV or workbook file, or from a DataFrame."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from normstudy.analysis.probes.backends.loader import NameOrPath
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.analysis.readers.sources import read_grids
from normstudy.analysis.readers.table.grid import Grid, Origin, build_grid
from normstudy.errors import NormstudyError, format_list
from normstudy.io.delimited import RowPredicate, normalize_column_name
from normstudy.names import normalize_name

Items = NameOrPath | pd.DataFrame


@dataclass(frozen=True)
class Columns:
    """The column names that a probe expects."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    lists: Sequence[str] = ()  # may also be spread over columns, as "answer 1", "answer 2"
    paths: Sequence[str] = ()  # exempt from text normalization

    def resolve_name(self, cell: str) -> str:
        """Return the expected name that a header cell denotes, singular or plural, or ""."""
        key = normalize_column_name(cell).rstrip("0123456789").removesuffix("s")
        return next((n for n in (*self.required, *self.optional) if n.removesuffix("s") == key), "")

    def is_header(self, cells: Sequence[str]) -> bool:
        """Return whether `cells` name all the required columns."""
        return set(self.required) <= set(map(self.resolve_name, cells))


@dataclass(frozen=True)
class ItemRow:
    """One row of an items table: its non-empty cells by column name."""

    origin: Origin
    number: object
    cells: dict[str, list[str]]

    def __getitem__(self, column: str) -> str:
        return "".join(self.cells.get(column, []))

    def get_entries(self, column: str) -> list[str]:
        """Return the list in `column`. Raise NormstudyError if it has a duplicate."""
        entries = [entry for cell in self.cells.get(column, []) for entry in split_list(cell)]
        keys = list(map(normalize_name, entries))
        if duplicates := [entry for entry in entries if keys.count(normalize_name(entry)) > 1]:
            raise self.build_error(f'"{duplicates[0]}" is listed twice under {column}. Remove one.')
        return entries

    def build_error(self, message: str) -> NormstudyError:
        """Return an error that prefixes `message` with this row's location."""
        return NormstudyError(f"{self.origin}, row {self.number}: {message}")


def split_list(cell: str) -> list[str]:
    """Split `cell` at bars, or else semicolons, or else commas, and drop empty entries."""
    separator = next((character for character in "|;" if character in cell), ",")
    return [entry for part in cell.split(separator) if (entry := part.strip())]


def normalize_text(text: str) -> str:
    """Collapse whitespace and convert to NFC, the form of models' training text."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def read_items(source: Items, columns: Columns, import_log: ImportLog) -> list[ItemRow]:
    """Read the rows of every sheet of `source` that has the required `columns`.

    Raises
    ------
    NormstudyError
        If no sheet has those columns, there are no rows, or a required cell is empty.
    """
    grids = load_grids(source, import_log, columns.is_header)
    name = grids[0].origin if isinstance(source, pd.DataFrame) else source
    if not (matching := [grid for grid in grids if columns.is_header(grid.header)]):
        column_names = format_list(cell for grid in grids for cell in grid.header)
        raise NormstudyError(
            f"{name} needs the column names {format_list(columns.required)} above the items. "
            + (f"It has: {column_names}." if column_names else "It is empty.")
        )
    skipped = [grid.origin.stem for grid in grids if grid not in matching]
    import_log.add_names("Sheets skipped for lacking the required columns", skipped)
    if not (rows := [row for grid in matching for row in _iter_rows(grid, columns, import_log)]):
        raise NormstudyError(f"{name} has no items. Add a row for each, below the header.")
    return rows


def load_grids(
    source: Items, import_log: ImportLog, is_header: RowPredicate | None = None
) -> list[Grid]:
    """Read a file as `read_grids` does, or convert a DataFrame to one grid."""
    if not isinstance(source, pd.DataFrame):
        if not Path(source).is_file():
            raise NormstudyError(f"There is no file at {source}. Check its name and directory.")
        grids = read_grids(Path(source), (), import_log, is_header)
        for grid in grids:
            grid.validate_width()
        return grids
    rows = source.astype(object).where(source.notna(), "").to_numpy().tolist()
    texts = [list(map(_format_cell, row)) for row in [source.columns, *rows]]
    return [build_grid(Origin(Path("table")), texts, is_header)]


def _format_cell(value: object) -> str:
    return "|".join(map(str, value)) + "|" if isinstance(value, list | tuple) else str(value)


def _iter_rows(grid: Grid, columns: Columns, import_log: ImportLog) -> Iterator[ItemRow]:
    names = list(map(columns.resolve_name, grid.header))
    unused = [cell or "(unnamed)" for cell in grid.header if not columns.resolve_name(cell)]
    import_log.add_names("Columns not used", unused)
    for name in filter(None, names):
        if names.count(name) > 1 and name not in columns.lists:
            raise NormstudyError(f'{grid.origin} has more than one "{name}" column. Keep one.')
    for index, number in enumerate(grid.row_numbers.tolist()):
        row = ItemRow(grid.origin, number, {})
        for name, text in zip(names, grid.get_row(index), strict=True):
            if name and text:
                value = text if name in columns.paths else normalize_text(text)
                row.cells.setdefault(name, []).append(value)
        if empty := [name for name in columns.required if not row[name].strip(" ,;|")]:
            raise row.build_error(f'the "{empty[0]}" cell is empty. Fill it in, or remove the row.')
        yield row
