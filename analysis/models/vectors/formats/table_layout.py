"""Detect the word column and the dimension columns of a vector table."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from statistics import mode
from typing import NamedTuple

from normstudy.analysis.models.vectors.values import is_number
from normstudy.io.delimited import clean_cell, normalize_column_name
from normstudy.io.numbers import to_float_literal
from normstudy.io.table import WORD_COLUMNS, find_header

_MIN_SEQUENCE_LENGTH = 5  # no real vector is 1, 2, 3, ... with this many dimensions


class VectorLayout(NamedTuple):
    """The location of the words and vectors in a sheet."""

    first_row_index: int
    header: list[str]
    column_count: int
    word_index: int
    value_indices: list[int]


def is_numbered_header(cells: Sequence[str]) -> bool:
    """Return whether `cells` are column names such as "word, 0, 1, 2" rather than a vector."""
    numbers = [clean_cell(cell) for cell in cells if is_number(cell)]
    labels = {normalize_column_name(cell) for cell in cells if not is_number(cell)}
    is_sequence = any(numbers == [str(n + start) for n in range(len(numbers))] for start in (0, 1))
    is_unambiguous = labels <= {"", *WORD_COLUMNS} or len(numbers) >= _MIN_SEQUENCE_LENGTH
    return bool(numbers) and is_sequence and is_unambiguous


def detect_layout(sample: list[list[str]]) -> VectorLayout | None:
    """Detect the layout from a sheet's first rows. Return None if they contain no vectors."""
    if not (rows := list(filter(_has_vector, sample))):
        return None
    start, width = sample.index(rows[0]), mode(map(len, rows))
    # A narrower row is a title, except that R omits the name of its first column.
    index = find_header(sample[:start], lambda cells: len(cells) >= max(2, width - 1), _has_vector)
    header = [] if index is None else sample[index]
    keys = [""] * (width - len(header)) + list(map(normalize_column_name, header))
    columns = [list(filter(None, cells)) for cells in zip_longest(*rows, [""] * len(keys))]
    text_indices = [i for i in range(width) if not all(map(_is_numeric, columns[i]))]
    named_indices = [keys.index(name) for name in WORD_COLUMNS if name in keys]
    # A column named "item" may hold row numbers, with the words in another column.
    candidates = [i for i in named_indices if i in text_indices] or text_indices or named_indices
    if not candidates:
        return None
    word_index = candidates[0]
    value_indices = _find_numbered_columns(header, len(keys) - len(header), word_index) or [
        i for i in range(word_index + 1, len(keys)) if keys[i] or columns[i]
    ]
    layout = VectorLayout(start, header, len(keys), word_index, value_indices)
    return layout if len(value_indices) > 1 else None


def _is_numeric(cell: str) -> bool:
    """Unlike in other tables, "nan" and "inf" count, so that their rows are reported."""
    return is_number(to_float_literal(cell))


def _has_vector(cells: Sequence[str]) -> bool:
    return sum(map(_is_numeric, cells)) >= max(2, len(cells) / 2) and not is_numbered_header(cells)


def _find_numbered_columns(header: list[str], offset: int, word_index: int) -> list[int]:
    """Return the indices of a series such as V1, V2, V3, which excludes a frequency column."""
    stems = {index: re.sub(r"\d+", "#", name.lower()) for index, name in enumerate(header, offset)}
    stems.pop(word_index, None)
    for stem, count in Counter(stems.values()).most_common(1):
        if "#" in stem and count > 1 and count >= len(stems) / 2:
            return [index for index in stems if stems[index] == stem]
    return []
