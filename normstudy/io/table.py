"""The table reader: rows and headers of delimited text and workbooks. It does not import pandas."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count, islice, takewhile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from normstudy.io.delimited import SAMPLE_ROWS, RowPredicate, clean_cells, read_rows
from normstudy.io.numbers import MISSING_VALUES, is_number
from normstudy.io.workbooks import SUFFIXES, is_workbook, open_workbook

TABLE_SUFFIXES = (".csv", ".tsv", *SUFFIXES)
WORD_COLUMNS = ("word", "spelling", "item", "phrase", "token", "term", "text", "lemma", "words")
# Excel's Data > From Text adds a row of these when it does not recognise the header.
PLACEHOLDER_COLUMN = re.compile(r"(Column|Spalte|Colonne|Columna|Colonna|Kolom) ?\d+")
_CODE_FENCE = re.compile(r"```\w*")  # around a table that was copied from Markdown
_FOOTNOTE = re.compile(r"(notes?|source|anmerkung(en)?|quelle)[.:] |[*#] ", re.IGNORECASE)


class Row(NamedTuple):
    """A non-empty row: its location for messages, and its cells without trailing empty ones."""

    location: str
    cells: list[str]


class Table(NamedTuple):
    """A sheet split at its header. Without a header, `titles` and `header` are empty."""

    titles: list[Row]
    header: list[str]
    rows: Iterator[Row]


def read_sheets(path: Path, is_header: RowPredicate | None = None) -> Iterator[Iterator[Row]]:
    """Read the non-empty rows of each visible sheet, with their cells cleaned.

    Parameters
    ----------
    path
        A workbook, or delimited text, which counts as one sheet and is read lazily.
    is_header
        Recognises the header, which then determines the separator of delimited text.

    Raises
    ------
    NormstudyError
        If the file cannot be decoded or parsed.
    """
    sheets = open_workbook(path).sheets if is_workbook(path) else {"": read_rows(path, is_header)}
    for name, rows in sheets.items():
        yield _clean_rows(f'{path}, sheet "{name}"' if len(sheets) > 1 else str(path), rows)


def split_header(
    rows: Iterator[Row], is_header: RowPredicate, is_data: RowPredicate = any
) -> Table:
    """Split `rows` at the header that `find_header` locates, and skip its later repetitions."""
    sample = list(islice(rows, SAMPLE_ROWS))
    index = find_header([row.cells for row in sample], is_header, is_data)
    if index is None:
        return Table([], [], chain(sample, rows))
    header, body = sample[index].cells, chain(sample[index + 1 :], rows)
    # In a single column, a repetition of "word" is data.
    data_rows = (row for row in body if row.cells != header or len(header) == 1)
    return Table(sample[:index], header, data_rows)


def find_header(
    rows: Iterable[Sequence[str]], is_header: RowPredicate, is_data: RowPredicate = any
) -> int | None:
    """Locate the header by its column names.

    Parameters
    ----------
    rows
        The first non-empty rows of a sheet.
    is_header
        Whether a row has the expected column names.
    is_data
        Whether a row ends the search once there is a match. Until then a later match replaces an
        earlier one, which was a title. By default the first match is final.

    Returns
    -------
    int or None
        The index of the header, or None if no row matches.
    """
    header_index = None
    for index, cells in enumerate(rows):
        if header_index is not None and is_data(cells):
            break
        if is_header(cells):
            header_index = index
    return header_index


def infer_header(rows: Sequence[Sequence[str]], is_header: RowPredicate) -> int:
    """Locate the header of a table whose column names may be unknown.

    Parameters
    ----------
    rows
        The first non-empty rows of a sheet, padded to equal length.
    is_header
        Whether a row has a known column name.

    Returns
    -------
    int
        The index of the first full-width row, or of a header between that row and the numbers.
    """
    has_placeholders = all(map(PLACEHOLDER_COLUMN.fullmatch, filter(None, rows[0])))
    if len(rows) > 2 and has_placeholders and not any(map(is_number, rows[1])):
        return 1 + infer_header(rows[1:], is_header)
    first = _find_first_wide_row(rows)
    if is_header(rows[first]):
        return first
    # A title that contains the separator can be as wide as the table.
    below = rows[first + 1 :]
    is_numeric = [any(map(is_number, column)) for column in zip(*below, strict=True)]

    def is_named_header(cells: Sequence[str]) -> bool:
        names = {cell.lower() for cell in compress(cells, is_numeric)}
        return is_header(cells) and not names <= MISSING_VALUES

    text_rows = takewhile(lambda cells: not any(map(is_number, cells)), below[:-1])
    offset = find_header(text_rows, is_named_header)
    return first if offset is None else first + 1 + offset


def is_footnote(cells: Sequence[str]) -> bool:
    """Return whether a non-empty last row is a note, such as "Note: 1 = small, 7 = large"."""
    return bool(_FOOTNOTE.match(next(filter(None, cells)))) and not any(map(is_number, cells))


def _find_first_wide_row(rows: Sequence[Sequence[str]]) -> int:
    used_columns = list(map(any, zip(*rows, strict=True)))
    widths = [max(compress(count(1), compress(cells, used_columns))) for cells in rows]
    median_width = median(widths)
    first = next((i for i, width in enumerate(widths) if width > max(1, median_width / 2)), 0)
    full = next(i for i, width in enumerate(widths) if width >= median_width)
    # A narrow row may be a header with unnamed columns; the first full row is then data.
    is_data = any(cell.lstrip("-")[:1].isdigit() for cell in rows[full])
    return first if is_data else max(first, full)


def _clean_rows(origin: str, rows: Iterator[list[str]]) -> Iterator[Row]:
    for number, raw_cells in enumerate(rows, 1):
        cells = clean_cells(raw_cells)
        while cells and not cells[-1]:
            cells.pop()
        if cells and not (len(cells) == 1 and _CODE_FENCE.fullmatch(cells[0])):
            yield Row(f"{origin}, row {number:,}", cells)
