"""Read vectors from a CSV, TSV or workbook that has one word or phrase in each row."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, chain, islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.vectors.formats.table_layout import VectorLayout, detect_layout
from normstudy.analysis.models.vectors.interface import Block
from normstudy.analysis.models.vectors.values import BLOCK_ROWS, build_block, parse_vector
from normstudy.errors import NormstudyError
from normstudy.io.delimited import SAMPLE_ROWS
from normstudy.io.numbers import MISSING_VALUES, to_float_literal
from normstudy.io.table import Row, read_sheets


class _Entry(NamedTuple):
    location: str
    word: str
    cells: list[str]

    def parse(self) -> FloatArray:
        return parse_vector(list(map(to_float_literal, self.cells)), self.location)


@dataclass(frozen=True)
class TableVectors:
    """The `WordVectors` implementation for tables."""

    path: Path

    @classmethod
    def from_path(cls, path: Path) -> Self:
        """Open `path`. Raise NormstudyError if it is not a vector table."""
        table = cls(path)
        next(table._iter_entries())
        return table

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def files(self) -> Sequence[Path]:
        return [self.path]

    def read(self, tokens: Iterable[str]) -> dict[str, FloatArray]:
        """Return the non-zero vectors of those `tokens` that the table contains."""
        requested = set(tokens)
        vectors: dict[str, FloatArray] = {}
        for entry in self._iter_entries():
            if entry.word not in requested or not (vector := entry.parse()).any():
                continue
            if not np.allclose(vectors.setdefault(entry.word, vector), vector, atol=1e-5):
                message = f'gives "{entry.word}" a second vector. Keep one row for it.'
                raise NormstudyError(f"{entry.location}, {message}")
        return vectors

    def iter_blocks(self) -> Iterator[Block]:
        """Yield all words and their vectors, in blocks of up to `BLOCK_ROWS` rows."""
        vectors = ((entry.word, entry.parse()) for entry in self._iter_entries())
        for batch in batched(vectors, BLOCK_ROWS, strict=False):
            yield build_block([word for word, _ in batch], [row for _, row in batch], self.path)

    def _iter_entries(self) -> Iterator[_Entry]:
        dimension = 0
        for rows in read_sheets(self.path):
            sample = list(islice(rows, SAMPLE_ROWS))
            if layout := detect_layout([row.cells for row in sample]):
                for entry in _parse_entries(chain(sample[layout.first_row_index :], rows), layout):
                    if len(entry.cells) != (dimension := dimension or len(entry.cells)):
                        raise _build_length_error(entry.location, len(entry.cells), dimension)
                    yield entry
        if not dimension:
            raise NormstudyError(
                f"{self.path} is not a word-vector file. Each line or row should have a word, and "
                "then its numbers, separated by spaces or each in a cell of its own."
            )


def _parse_entries(rows: Iterable[Row], layout: VectorLayout) -> Iterator[_Entry]:
    for location, cells in rows:
        padded = cells + [""] * (layout.column_count - len(cells))
        values = [padded[index] for index in layout.value_indices]
        # A row of missing values is a word outside the model's vocabulary.
        if cells == layout.header or all(value.lower() in MISSING_VALUES for value in values):
            continue
        if len(cells) > layout.column_count or "" in values:
            value_count = len(padded) - layout.column_count + len(values) - values.count("")
            raise _build_length_error(location, value_count, len(values))
        if not (word := " ".join(padded[layout.word_index].split())):
            raise NormstudyError(f"{location}, has numbers but no word. Add it, or remove the row.")
        yield _Entry(location, unicodedata.normalize("NFC", word), values)


def _build_length_error(location: str, value_count: int, dimension: int) -> NormstudyError:
    return NormstudyError(
        f"{location}, has {value_count} values where {dimension} are expected. The table may be "
        "truncated, or a phrase that contains the separator may lack quotes. Save it again."
    )
