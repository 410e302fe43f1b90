"""Filter rows by --keep and --drop, and by the skip rules of each format."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import BoolArray
from normstudy.analysis.data.schema import NAME_COLUMNS
from normstudy.analysis.readers.options import ReadOptions, RowFilter, match_wildcard
from normstudy.analysis.readers.table.grid import Grid
from normstudy.analysis.readers.table.numbers import normalize_code
from normstudy.analysis.readers.table.texts import count_values, match_texts
from normstudy.errors import NormstudyError
from normstudy.io.numbers import is_number

EVENTS = "Events"  # a unit of rows that are not data, which a methods section does not count
_IMPLICIT_COLUMNS = (*NAME_COLUMNS, "file")  # a filter can name these although no column does


class SkipRule(NamedTuple):
    """The mask of the rows to skip, and the reason that the import log gives."""

    reason: str
    mask: BoolArray
    methods_reason: str = ""  # for a methods section, if `reason` quotes an option or a column


def filter_rows(grid: Grid, options: ReadOptions, unit: str) -> Grid:
    """Apply the filters that name a column of `grid` or "file". `unit` is the rows' plural noun."""
    by_file = [each for each in options.filters if each.column.lower() == "file"]
    # A skipped file need not have the other filters' columns.
    for filters in (by_file, [each for each in options.filters if each not in by_file]):
        rules = _convert_filters(_get_filtered_columns(grid, filters if grid.row_count else []))
        grid = grid.take(apply_rules(rules, grid.row_count, options, unit))
    return grid


def filter_answers(answers: pd.DataFrame, grid: Grid, options: ReadOptions) -> pd.DataFrame:
    """Apply --reverse, and the filters that name a role which is not a column of `grid`."""
    by_row, by_answer = _get_filtered_columns(grid, options.filters), {}
    for row_filter in options.filters:
        if row_filter not in by_row and (role := row_filter.column.lower()) in NAME_COLUMNS:
            name = "question" if role == "feature" and role not in answers else role
            if name not in answers:
                grid.get_column(role)  # raises an error that lists the file's columns
            by_answer[row_filter] = answers[name]
    for row_filter, values in (by_row | by_answer).items():
        if row_filter.option == "reverse":
            mask = _match_filter(row_filter, values)
            mask = mask[answers["row"].to_numpy()] if row_filter in by_row else mask
            answers = answers.assign(reverse_coded=mask | answers["reverse_coded"])
    is_kept = apply_rules(_convert_filters(by_answer), len(answers), options, "Ratings")
    return answers if is_kept.all() else answers[is_kept]


def apply_rules(rules: Iterable[SkipRule], size: int, options: ReadOptions, unit: str) -> BoolArray:
    """Return the mask of the rows to keep. A row is logged under the first rule that skips it."""
    is_kept = np.ones(size, dtype=bool)
    for reason, mask, methods_reason in rules:
        count, label = int((is_kept & mask).sum()), f"{unit} skipped {reason}"
        description = f"{unit.lower()} {methods_reason or f'marked {reason}'}"
        options.import_log.add_count(label, count, methods_label=description * (unit != EVENTS))
        is_kept &= ~mask
    return is_kept


def validate_filters_matched(filters: Iterable[RowFilter], grid: Grid) -> None:
    """Raise NormstudyError if a value matched no row, as a mistyped id would keep its rater."""
    for row_filter in filters:
        if not row_filter.matched_values and row_filter.column.lower() not in _IMPLICIT_COLUMNS:
            grid.get_column(row_filter.column)
        for value in row_filter.values:
            if value not in row_filter.matched_values:
                raise NormstudyError(
                    f'{row_filter}: no row has "{value}" as its {row_filter.column}, unless it was '
                    "already skipped. Correct the value, or remove it."
                )


def _get_filtered_columns(grid: Grid, filters: Iterable[RowFilter]) -> dict[RowFilter, pd.Series]:
    """A file may lack the column of a filter that would then skip none of its rows."""
    columns = {}
    for row_filter in filters:
        name = row_filter.column.lower()
        is_optional = row_filter.option == "drop" or "*" in row_filter.values
        if grid.find(name) or name.isdecimal() or not (is_optional or name in _IMPLICIT_COLUMNS):
            columns[row_filter] = grid.get_column(row_filter.column).cells
        elif name == "file":
            columns[row_filter] = grid.repeat_text(grid.origin.name)
    return columns


def _convert_filters(values_by_filter: Mapping[RowFilter, pd.Series]) -> Iterator[SkipRule]:
    for row_filter, values in values_by_filter.items():
        is_match = _match_filter(row_filter, values)
        if row_filter.option != "reverse":
            mask = is_match if row_filter.option == "drop" else ~is_match
            yield SkipRule(f"by {row_filter}", mask, "picked out by our own criteria")


def _match_filter(row_filter: RowFilter, texts: pd.Series) -> BoolArray:
    """Return the mask of the matching `texts`, and record which values of the filter matched."""
    distinct, selected = list(count_values(texts)), set[str]()
    for value in row_filter.values:
        matches = match_wildcard(value, distinct)
        if not matches and is_number(value):  # such as 1 for "1 (female)"
            matches = [
                t for t in distinct if "(" in t and normalize_code(t) == normalize_code(value)
            ]
        if matches:
            row_filter.matched_values.add(value)
        selected.update(matches)
    return match_texts(texts, selected.__contains__)
