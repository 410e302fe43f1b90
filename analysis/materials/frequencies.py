"""Read a table of word frequencies, such as SUBTLEX."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from normstudy.errors import NormstudyError
from normstudy.io import numbers
from normstudy.io.delimited import SAMPLE_ROWS, normalize_column_name
from normstudy.io.table import WORD_COLUMNS, Row, Table, read_sheets, split_header
from normstudy.names import normalize_name

# In order of preference. Counts come first, because rounding ties rare words in the others.
_MEASURES = ("freqcount$|^w?count$", "^freq(uency)?$", "^subtl(ex)?wf$", "zipf", "freq", "^lg10wf$")


class Frequencies(NamedTuple):
    """Word frequencies, keyed by normalized word. A duplicated word has its highest value."""

    column_name: str  # empty if the table has no header
    values: dict[str, float]
    duplicates: set[str]


class _Entry(NamedTuple):
    location: str
    word: str
    numeral: str


def read_frequencies(path: Path) -> Frequencies:
    """Read the first sheet of `path` that has word frequencies.

    Raises
    ------
    NormstudyError
        If there is no such sheet, or a frequency is invalid or ambiguous.
    """
    for rows in read_sheets(path):
        table = split_header(map(_split_at_space, rows), lambda r: any(_find_columns(r)), _is_data)
        columns = _find_columns(table.header)
        column_name = table.header[columns[0][1]] if columns else ""
        if not (entries := list(_iter_entries(table, columns, column_name))):
            continue
        frequencies = _parse_frequencies(entries, is_count="count" in column_name.lower())
        if frequencies == list(range(1, len(entries) + 1)) and not column_name:
            raise NormstudyError(f"{path} has ranks (1, 2, 3). Give a table of frequencies.")
        values, duplicates = dict[str, float](), set()
        for entry, frequency in zip(entries, frequencies, strict=True):
            if (key := normalize_name(entry.word)) in values:
                duplicates.add(key)
            values[key] = max(frequency, values.get(key, frequency))
        return Frequencies(column_name, values, duplicates)
    raise NormstudyError(f'{path} is not a frequency table with "word" and "frequency" columns.')


def _split_at_space(row: Row) -> Row:
    """Some lists separate a word from its count with a space."""
    return Row(row.location, row.cells[0].rsplit(None, 1)) if len(row.cells) == 1 else row


def _find_columns(header: Sequence[str]) -> list[tuple[int, int]]:
    """Return the (word, frequency) column indices. SUBTLEX-ESP has three tables side by side."""
    keys = ["" if "rank" in name.lower() else normalize_column_name(name) for name in header]
    word_key = next((name for name in WORD_COLUMNS if name in keys), None)
    measure_key = next((key for regex in _MEASURES for key in keys if re.search(regex, key)), None)
    word_indices = [index for index, key in enumerate(keys) if key == word_key]
    measure_indices = [index for index, key in enumerate(keys) if key == measure_key]
    return list(zip(word_indices, measure_indices, strict=False))


def _is_data(cells: Sequence[str]) -> bool:
    return any(numbers.is_number(re.sub(r"[.,'\s]", "", cell)) for cell in cells)


def _iter_entries(table: Table, columns: list[tuple[int, int]], name: str) -> Iterator[_Entry]:
    rows = list(table.rows)
    # Without a header, only a plain list of words and numbers is unambiguous.
    if not columns and all(len(r.cells) == 2 and _is_data(r.cells[1:]) for r in rows[:SAMPLE_ROWS]):
        columns = [(0, 1)]
    for location, cells in rows:
        for indices in columns:
            word, numeral = (cells[index] if index < len(cells) else "" for index in indices)
            if word and numeral.lower() not in numbers.MISSING_VALUES and numeral != name:
                yield _Entry(location, word, numeral)


def _parse_frequencies(entries: list[_Entry], *, is_count: bool) -> list[float]:
    """Parse a column that may have thousands separators or decimal commas."""
    group_separators = r"[\s']"
    punctuated = [entry for entry in entries if "," in entry.numeral or "." in entry.numeral]
    inconsistent = numbers.find_inconsistent_comma([entry.numeral for entry in punctuated])
    if punctuated and all(numbers.GROUPED_NUMBER.fullmatch(e.numeral) for e in punctuated):
        if is_count or any(len(entry.numeral) > len("999,999") for entry in punctuated):
            group_separators, inconsistent = r"[\s'.,]", None
        elif len(punctuated) < len(entries):  # otherwise both readings give the same ranking
            raise NormstudyError(
                f'{punctuated[0].location}: "{punctuated[0].numeral}" could be a decimal or '
                'thousands. Remove thousands separators, or name a column of counts "count".'
            )
    values = [numbers.parse_number(re.sub(group_separators, "", e.numeral)) for e in entries]
    for (location, _, numeral), value in zip(entries, values, strict=True):
        if numeral == inconsistent or not math.isfinite(value):
            raise NormstudyError(f'{location}: "{numeral}" is not a plain number. Correct it.')
    return values
