"""The table of text cells that every input format is first read into."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.column_names import FEATURE, ROLE_NAMES
from normstudy.analysis.readers.table.texts import repeat_text
from normstudy.errors import NormstudyError, suggest_choice
from normstudy.io.delimited import SAMPLE_ROWS, RowPredicate, clean_cells, normalize_column_name
from normstudy.io.limits import validate_cell_count
from normstudy.io.table import PLACEHOLDER_COLUMN, find_header, infer_header, is_footnote
from normstudy.names import normalize_name

_BATCH_ROWS = 500  # larger batches trigger garbage collection, and are slower
_MAX_TITLE_CELLS = 3  # for a title that fills every column
_ID_COLUMN = re.compile(f"{ROLE_NAMES['rater']}|{ROLE_NAMES['item']}")
_SURVEY_FIRST_COLUMN = re.compile(r"startdate|v\d+|case")  # the second row is like a header too
_OPTION_SYNTAX = re.compile(r'[,="\n]|^@')


class MissingColumnError(NormstudyError):
    """An option names a column that a file does not have."""


class EncodedCells(NamedTuple):
    """A matrix of indices into cleaned `texts`. An empty cell has the index 0."""

    codes: np.ndarray
    texts: np.ndarray


@dataclass(frozen=True)
class Origin:
    """The file, and in a workbook with several sheets the sheet, that a grid was read from."""

    path: Path
    sheet: str = ""

    @property
    def stem(self) -> str:
        return self.sheet or self.path.stem

    @property
    def name(self) -> str:
        return f"{self.path.name} ({self.sheet})" if self.sheet else self.path.name

    def __str__(self) -> str:
        return f'{self.path}, sheet "{self.sheet}"' if self.sheet else str(self.path)


@dataclass(frozen=True, eq=False)
class Grid:
    """The columns of a table, and the number that each of its rows has in the file."""

    origin: Origin
    columns: tuple[Column, ...]
    row_numbers: np.ndarray
    separator: str = ""  # set only for delimited text

    @property
    def row_count(self) -> int:
        return len(self.row_numbers)

    @property
    def header(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def build_error(self, row: int | np.integer, message: str) -> NormstudyError:
        """Return an error that prefixes `message` with the location of the row at index `row`."""
        return NormstudyError(f"{self.origin}, row {self.row_numbers[row]}: {message}")

    def find(self, name: str) -> Column | None:
        """Return the column `name`, ignoring case and then also punctuation, or None."""
        by_name, by_key = self._columns_by_name
        return by_name.get(normalize_name(name)) or by_key.get(normalize_column_name(name))

    def find_columns(self, pattern: str) -> list[Column]:
        """Return the columns whose normalized names match the regex `pattern`."""
        is_match = re.compile(pattern).fullmatch
        return [column for column in self.columns if is_match(column.key)]

    def get_column(self, name: str) -> Column:
        """Resolve a column name or 1-based number. Raise MissingColumnError if none matches."""
        if column := self.find(name):
            return column
        if name.isdecimal() and 0 < int(name) <= len(self.columns):
            return self.columns[int(name) - 1]
        hint = suggest_choice(name, self.header)
        raise MissingColumnError(f'{self.origin} has no column "{name}". {hint}')

    def get_reference(self, column: Column) -> str:
        """Return the text by which an option refers to `column`: its name or its number."""
        first = self.find(column.name)
        is_usable = first and first.index == column.index and not _OPTION_SYNTAX.search(column.name)
        return column.name if is_usable else str(column.index + 1)

    def get_row(self, row: int) -> list[str]:
        """Return the cells of the row at index `row`, or none if there is no such row."""
        return [column[row] for column in self.columns] if row < self.row_count else []

    def repeat_text(self, text: str) -> pd.Series:
        """Return cells that have `text` in every row."""
        return repeat_text(text, pd.RangeIndex(self.row_count))

    def take(self, rows: np.ndarray | slice) -> Self:
        """Return the grid restricted to `rows`, a mask or indices."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.all():
            return self
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])

    def set_columns(self, columns: Iterable[Column]) -> Self:
        """Return a copy that has `columns` instead."""
        return replace(self, columns=tuple(replace(c, index=i) for i, c in enumerate(columns)))

    def split_label_row(self) -> Self:
        """Return the grid with its first row as the labels."""
        labelled = (replace(each, label=" ".join(each[0].split())) for each in self.columns)
        return self.set_columns(labelled).take(slice(1, None))

    def demote_header(self, names: Iterable[str], row_numbers: Sequence[int] = ()) -> Self:
        """Return the grid under `names`, with its header as the rows at `row_numbers`.

        By default that is the one row above the others.
        """
        row_numbers = row_numbers or [self.row_numbers[0] - 1]
        columns = (
            Column.from_cells([*[column.name] * len(row_numbers), *column.cells], name)
            for column, name in zip(self.columns, names, strict=True)
        )
        return replace(self.set_columns(columns), row_numbers=np.r_[row_numbers, self.row_numbers])

    def validate_width(self) -> None:
        """Raise NormstudyError if a row has a cell beyond the last named column."""
        if self.columns and not self.columns[-1].name:
            raise self.build_error(
                self.columns[-1].match(bool).argmax(),
                "there are more cells than the header has names. Name every column in one header "
                "row, and put quotes around any value that contains the separator. From R, use "
                "write.csv.",
            )

    @cached_property
    def _columns_by_name(self) -> tuple[dict[str, Column], dict[str, Column]]:
        named = [column for column in self.columns[::-1] if column.name]  # the first one wins
        return {normalize_name(c.name): c for c in named}, {c.key: c for c in named if c.key}


def build_grid(
    origin: Origin,
    rows: Iterable[Sequence[str]] | EncodedCells,
    is_header: RowPredicate | None = None,
) -> Grid:
    """Build a grid without empty rows and columns, titles, footnotes and repeated headers.

    Parameters
    ----------
    origin
        The source of `rows`.
    rows
        Raw cells, including empty rows, which count towards row numbers.
    is_header
        Recognises the header. If it is None or matches no row, the header is inferred.

    Raises
    ------
    NormstudyError
        If the header spans several rows, or there are too many cells.
    """
    codes, texts = rows if isinstance(rows, EncodedCells) else encode_rows(origin, rows)
    nonempty = np.flatnonzero(codes.any(axis=1))
    if not len(nonempty):
        return Grid(origin, (), nonempty)
    sample = texts[codes[nonempty[:SAMPLE_ROWS]]].tolist()
    named_index = find_header(sample, is_header) if is_header else None
    start = infer_header(sample, _is_ratings_header) if named_index is None else named_index
    header, body = sample[start], nonempty[start + 1 :]
    while len(body) and is_footnote(texts[codes[body[-1]]].tolist()):
        body = body[:-1]
    repeats = body
    for index in range(len(header))[::-1]:
        if len(repeats):
            repeats = repeats[texts[codes[repeats, index]] == header[index]]
    body = np.delete(body, np.searchsorted(body, repeats))
    is_contiguous = len(body) and body[-1] - body[0] == len(body) - 1
    by_column = (codes[body[0] : body[-1] + 1] if is_contiguous else codes[body]).T
    indices = [index for index, name in enumerate(header) if name or by_column[index].any()]
    if start and named_index is None and _is_group_header([sample[start - 1][i] for i in indices]):
        raise NormstudyError(
            f"{origin}, row {nonempty[start - 1] + 1}: the header spans several rows. Name each "
            "column in one header row."
        )
    columns = (Column(by_column[i], texts, header[i], index=n) for n, i in enumerate(indices))
    return Grid(origin, tuple(columns), body + 1)


def encode_rows(origin: object, rows: Iterable[Sequence[str]]) -> EncodedCells:
    """Clean the cells of `rows`, and pad them to equal length."""
    raw_codes: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    cells, lengths, width, rows = [np.empty(0, np.int32)], list[int](), 0, iter(rows)
    while batch := list(islice(rows, _BATCH_ROWS)):
        lengths.extend(map(len, batch))
        width = max(width, *lengths[-len(batch) :])
        validate_cell_count(origin, len(lengths) * width)
        cells.append(np.fromiter(map(raw_codes.__getitem__, chain.from_iterable(batch)), np.int32))
    codes = np.zeros((len(lengths), width), np.int32)
    codes[np.arange(width) < np.c_[lengths]] = np.concatenate(cells)
    return clean_encoded_cells(codes, list(raw_codes))


def clean_encoded_cells(codes: np.ndarray, raw_texts: list[str]) -> EncodedCells:
    """Clean the cells `raw_texts[codes]`. The first of `raw_texts` must be empty."""
    texts = np.array(clean_cells(raw_texts), dtype=object)
    is_filled = texts.astype(bool)
    return EncodedCells(codes if is_filled[1:].all() else codes * is_filled[codes], texts)


def _is_ratings_header(cells: Sequence[str]) -> bool:
    keys = list(map(normalize_column_name, cells))
    return bool(_SURVEY_FIRST_COLUMN.fullmatch(keys[0])) or any(map(_ID_COLUMN.fullmatch, keys))


def _is_group_header(cells: list[str]) -> bool:
    """Whether the row above the header labels groups of columns, rather than being a title."""
    filled = list(filter(None, cells))
    if len(filled) < 2 or all(map(PLACEHOLDER_COLUMN.fullmatch, filled)):
        return False
    is_sparse = not all(cells[: len(filled)])
    features = set(filter(FEATURE.fullmatch, map(normalize_column_name, cells)))
    return is_sparse or len(features) > 1 or (all(cells) and len(cells) > _MAX_TITLE_CELLS)
