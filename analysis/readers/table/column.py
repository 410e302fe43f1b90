"""One column of a grid, with the facts about its name and values that decide its role."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import BoolArray, FloatArray
from normstudy.analysis.readers.table import column_names, numbers, texts
from normstudy.io.delimited import normalize_column_name

_SAMPLE_VALUES = 300


class Summary(NamedTuple):
    """Whether at least half of a column's answers are numbers, and the range of the numbers."""

    is_numeric: bool
    low: float = math.nan
    median: float = math.nan
    high: float = math.nan


@dataclass(frozen=True, eq=False)
class Column:
    """The cleaned text cells `raw_texts[raw_codes]`. Each fact is computed on first use."""

    raw_codes: np.ndarray
    raw_texts: np.ndarray  # may have duplicates, and the texts of other columns
    name: str = ""
    label: str = ""  # the question's wording, if the file has it
    index: int = -1  # in its grid; -1 for a derived column

    @classmethod
    def from_cells(cls, cells: pd.Series | Iterable[str], name: str = "", label: str = "") -> Self:
        """Return a derived column that has `cells`."""
        series = cells if isinstance(cells, pd.Series) else pd.Series(list(cells), dtype=object)
        codes, values = texts.split_codes(series)
        return cls(codes, np.array(values, dtype=object), name, label)

    def take(self, rows: np.ndarray | slice) -> Self:
        """Return the column restricted to `rows`, a mask or indices."""
        return replace(self, raw_codes=self.raw_codes[rows])

    def map(self, function: Callable[[str], str]) -> Self:
        """Return the column with `function` applied to each cell."""
        mapped = np.array([*map(function, self.distinct)], dtype=object)
        return replace(self, raw_codes=self.codes, raw_texts=mapped)

    def clear(self, rows: BoolArray) -> Self:
        """Return the column with empty cells in the mask `rows`."""
        raw_texts = np.array([*self.distinct, ""], dtype=object)
        return replace(self, raw_codes=np.where(rows, -1, self.codes), raw_texts=raw_texts)

    def match(self, predicate: Callable[[str], object]) -> BoolArray:
        """Return the mask of the cells that satisfy `predicate`."""
        return np.array([bool(predicate(text)) for text in self.distinct], bool).take(self.codes)

    def __getitem__(self, row: int) -> str:
        return str(self.raw_texts[self.raw_codes[row]])

    @cached_property
    def key(self) -> str:
        """The normalized name, which the patterns in `column_names` match."""
        return normalize_column_name(self.name)

    @cached_property
    def is_metadata(self) -> bool:
        """Whether the name is typical of metadata, such as "age" or "rt"."""
        return bool(column_names.METADATA.fullmatch(self.key))

    @property
    def codes(self) -> np.ndarray:
        """Each cell's index into `distinct`."""
        return self._encoded[0]

    @cached_property
    def distinct(self) -> list[str]:
        """The distinct texts, in order of appearance."""
        return self._encoded[1].tolist()

    @cached_property
    def values(self) -> list[str]:
        """The distinct texts that are not empty."""
        return self.distinct if all(self.distinct) else list(filter(None, self.distinct))

    @cached_property
    def answers(self) -> list[str]:
        """The distinct texts that do not mark a missing value."""
        return [text for text in self.distinct if not numbers.is_missing(text)]

    @cached_property
    def counts(self) -> list[int]:
        """The number of cells that have each of `distinct`."""
        return list(np.bincount(self.codes).tolist())

    @cached_property
    def cells(self) -> pd.Series:
        """The cells as a categorical, for the functions of `texts`."""
        return texts.build_texts(*self._encoded)

    @cached_property
    def numbers(self) -> FloatArray:
        """The cells parsed without validation, with NaN for each one that is not a number."""
        return np.array([*map(numbers.parse_answer, self.distinct)], float).take(self.codes)

    @property
    def is_numeric(self) -> bool:
        return self.summary.is_numeric

    @cached_property
    def summary(self) -> Summary:
        """A summary of a sample of the distinct texts."""
        parsed, answer_count, date_count, corrupted_count = [], 0, 0, 0
        for text, count in zip(self.distinct[:_SAMPLE_VALUES], self.counts, strict=False):
            if not math.isnan(value := numbers.parse_answer(text)):
                parsed.append((value, count))
            elif not numbers.is_missing(text):
                answer_count += count
                date_count += count * bool(numbers.SHORT_DATE.fullmatch(text))
                corrupted_count += count * bool(numbers.describe_corruption(text))
        # A numeric column that a spreadsheet corrupted must still count as numeric.
        if not parsed:
            return Summary(0 < answer_count <= 2 * date_count)
        values, counts = zip(*sorted(parsed), strict=True)
        totals = list(accumulate(counts))
        is_numeric = answer_count - corrupted_count <= (totals[-1] + answer_count) / 2
        return Summary(
            is_numeric, values[0], values[bisect_left(totals, totals[-1] / 2)], values[-1]
        )

    @cached_property
    def _encoded(self) -> tuple[np.ndarray, np.ndarray | pd.Index]:
        raw = np.ascontiguousarray(self.raw_codes)
        is_unique = (raw[1:] > raw[:-1]).all()  # as row names are; this spares hashing them
        codes, used = (np.arange(len(raw)), raw) if is_unique else pd.factorize(raw)
        codes, distinct = texts.merge_duplicates(codes, self.raw_texts[used])
        return codes.astype(np.min_scalar_type(-len(distinct) - 1)), distinct


def parse_table(columns: Iterable[Column]) -> pd.DataFrame:
    """Return the `numbers` of `columns`, labelled from 0."""
    return pd.DataFrame(dict(enumerate(column.numbers for column in columns)))
