"""Read word pairs with human similarity ratings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.probes.inputs.items import Items, load_grids, normalize_text
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.grid import Grid, Origin, build_grid
from normstudy.errors import NormstudyError, format_list
from normstudy.io.delimited import clean_cell, read_rows
from normstudy.io.numbers import MISSING_VALUES, is_number
from normstudy.io.table import find_header
from normstudy.io.text_file import read_text
from normstudy.io.workbooks import is_workbook

_WORD_COLUMN = re.compile("(word|w|term|concept|item)[12ab]")
_RATING_COLUMN = re.compile("(human|mean)?(similarity|sim|relatedness|rating|score|mean)|simlex999")


@dataclass(frozen=True, eq=False)
class WordPairs:
    """One similarity data set."""

    name: str
    pairs: list[tuple[str, str]]
    ratings: FloatArray


def read_pairs(source: Items, columns: Sequence[str], import_log: ImportLog) -> list[WordPairs]:
    """Read one data set from each sheet.

    Parameters
    ----------
    source
        A workbook, a DataFrame, or text whose columns may also be separated by spaces.
    columns
        The names or numbers of the two word columns and the rating column, or empty to infer them.
    import_log
        Receives the columns that were used, and the count of unrated rows.

    Raises
    ------
    NormstudyError
        If the columns are missing or ambiguous, or a row is invalid.
    """
    rows: list[list[str]] = []
    if isinstance(source, pd.DataFrame) or is_workbook(path := Path(source)) or not path.is_file():
        grids = load_grids(source, import_log)
    else:
        rows = _read_text_rows(path)
        grids = [build_grid(Origin(path), rows)]
        grids[0].validate_width()
    if not grids:
        raise NormstudyError(f"{source} is empty. Give it a row for each word pair.")
    return [_extract_pairs(_restore_first_row(grid, rows), columns, import_log) for grid in grids]


def _read_text_rows(path: Path) -> list[list[str]]:
    """Comment and title rows are emptied, not removed, to preserve row numbers."""
    rows = list(read_rows(path))
    if _get_median_width(rows) >= 3:
        return [[] if "".join(row).startswith("#") else row for row in rows]
    rows = [[] if line.startswith("#") else line.split() for line in read_text(path).split("\n")]
    width = _get_median_width(rows)
    start = find_header(rows, lambda row: len(row) == width or any(map(is_number, row[-1:]))) or 0
    return [row if index >= start else [] for index, row in enumerate(rows)]


def _get_median_width(rows: list[list[str]]) -> int:
    return median_low([len(row) for row in rows if any(row)] or [0])


def _restore_first_row(grid: Grid, rows: list[list[str]]) -> Grid:
    """Move the header into the body if it is data, as in most published data sets."""
    is_numeric = [column.is_numeric for column in grid.columns]
    header_values = Column.from_cells(grid.header).numbers
    if not any(is_numeric) or list(~np.isnan(header_values)) != is_numeric:
        return grid
    # `build_grid` also dropped the duplicates of that row, as repeated headers.
    header = grid.header
    numbers = [
        n for n, row in enumerate(rows, 1) if (*filter(None, map(clean_cell, row)),) == header
    ]
    return grid.demote_header([""] * len(header), numbers)


def _extract_pairs(grid: Grid, columns: Sequence[str], import_log: ImportLog) -> WordPairs:
    first, second, texts = selected = list(map(grid.get_column, columns)) or _infer_columns(grid)
    if any(grid.header):
        names = format_list(f'"{column.name}"' for column in selected)
        import_log.add_note(f"{grid.origin.name}: the words and ratings are those under {names}.")
    is_rated = texts.match(lambda text: text.lower() not in MISSING_VALUES)
    for row in np.flatnonzero(is_rated & ~np.isfinite(texts.numbers)).tolist():
        message = f'the rating "{texts[row]}" is not a number. Correct it, or remove it.'
        raise grid.build_error(row, message)
    for row in np.flatnonzero(is_rated & ~(first.match(bool) & second.match(bool))).tolist():
        raise grid.build_error(row, "a word is missing. Add it or remove the row.")
    import_log.add_count(
        f"{grid.origin.name}: rows skipped for lacking a rating", int(sum(~is_rated))
    )
    words = (map(normalize_text, column.cells[is_rated]) for column in (first, second))
    return WordPairs(grid.origin.stem, list(zip(*words, strict=True)), texts.numbers[is_rated])


def _infer_columns(grid: Grid) -> list[Column]:
    ratings = [column for column in grid.columns if column.is_numeric]
    words = [column for column in grid.columns if not column.is_numeric]
    if len(words) < 2 or not ratings:
        raise NormstudyError(f"{grid.origin} needs two words and a rating in each row: cup,mug,8.5")
    if len(words) > 2:
        words = [column for column in words if _WORD_COLUMN.fullmatch(column.key)]
    if len(ratings) > 1:
        ratings = [column for column in ratings if _RATING_COLUMN.fullmatch(column.key)]
    if (len(words), len(ratings)) != (2, 1):
        raise NormstudyError(
            f"{grid.origin} has {len(grid.columns)} columns, and it is ambiguous which hold the "
            "two words and the rating. Name or number them, as in --columns 1,2,4."
        )
    return words + ratings
