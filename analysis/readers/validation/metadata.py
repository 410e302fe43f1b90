"""Find the columns of a wide table whose name, position or values put their role in doubt."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import BoolArray
from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.table import column_names
from normstudy.analysis.readers.table.column import Column, parse_table
from normstudy.analysis.readers.table.column_names import (
    ABOUT_RATER,
    DEMOGRAPHIC,
    GROUPING,
    SUMMARY,
)
from normstudy.analysis.readers.validation.scale import MAX_LIKERT_POINT, is_far_outside
from normstudy.names import normalize_name

_BOUNDARY = re.compile(f"age|alter|{DEMOGRAPHIC.pattern}")  # of the block of items
_MIN_RATER_AGE = 16
_MIN_ALIKE_COLUMNS = 3
_MIN_SPARSE_ROWS = 10
_SUMMARY_STATISTICS = ("mean", "median", "sum", "std", "sem", "min", "max", "count")


def find_outliers(columns: list[Column], reference: Iterable[Column]) -> list[Column]:
    """Return those of `columns` whose median is far outside most `reference`, and is no code."""
    summaries = np.array([column.summary[1:] for column in reference]).reshape(-1, 3)
    if not len(summaries := summaries[~np.isnan(summaries[:, 0])]):
        return []
    low = np.quantile(summaries[:, 0], 0.25, method="higher")
    high = np.quantile(summaries[:, 2], 0.75, method="lower")
    medians = np.array([column.summary.median for column in columns])
    is_code = ((medians < 0) & (medians % 1 == 0)) | np.isin(medians, (98, 99, 999, 9999))
    # Such as years of education beside 1 to 9, which are near that range but on no Likert scale.
    is_above_likert = (medians > MAX_LIKERT_POINT) & (high <= MAX_LIKERT_POINT)
    is_outlier = (is_far_outside(medians, low, high) | is_above_likert) & ~is_code
    return list(compress(columns, is_outlier))


def find_unlike_columns(layout: Layout, columns: list[Column]) -> dict[Column, bool]:
    """Find the first and last of `columns` that may describe the rater, though like ratings.

    Such a column has a heading about the rater, or lacks a trait that all inner columns share.

    Returns
    -------
    dict
        For each such column, whether the evidence is strong enough to suggest skipping it.
    """
    questions, items = zip(*map(layout.format.split_heading, columns), strict=True)
    headings = [q or c.label or c.name for q, c in zip(questions, columns, strict=True)]
    words, item_counts = [heading.split() for heading in headings], Counter(filter(None, items))
    known = layout.options.known_items
    is_known = [normalize_name(heading) in known for heading in headings] if known else [False]
    is_item = np.array([item_counts[item] > 1 for item in items]) | is_known
    has_template = _match_template(words)
    is_about_rater = np.array(list(map(_is_about_rater, headings))) & ~has_template
    is_word = [len(each) < 4 and "?" not in "".join(each) for each in words]
    is_matrix_row = np.array(list(map(bool, questions)))
    is_strong = _find_deviants(is_word, has_template.tolist()) & ~is_matrix_row
    is_about_rater &= is_about_rater.mean() <= 1 / 3
    # A bare word such as "income" can well be an item.
    is_strong |= is_about_rater & [bool(c.label) or not c.name.isalpha() for c in columns]
    boundaries = [column.index for column in layout.free if _BOUNDARY.fullmatch(column.key)]
    is_weak = _find_deviants(
        [heading.islower() for heading in headings],
        [1 + bisect_left(boundaries, column.index) for column in columns],
        list(map(_is_sparse, columns)),  # in a design with lists, everyone has only metadata
        list(map(_has_whole_numbers, columns)),  # unlike a mean or a score
        is_item.tolist(),
    )
    # A variable's name, such as english_level, stands out among words at any position.
    is_identifier = np.array(["_" in heading for heading in headings])
    is_inner = is_about_rater & is_identifier & (is_identifier.mean() <= 1 / 3)
    is_outer = _select_ends((is_strong | is_weak | is_about_rater) & ~is_item)
    is_unlike, is_strong = is_outer | (is_inner & ~is_item), is_strong & is_outer
    return dict(
        compress(zip(columns, is_strong.tolist(), strict=True), is_unlike & ~is_unlike.all())
    )


def find_doubtful_metadata(layout: Layout, columns: list[Column]) -> list[Column]:
    """Return metadata that resembles the ratings: "time" may be an item, and "Max" a rater."""
    options, names = layout.options, [column.name for column in columns]
    similar = [c for c in layout.free if c.is_metadata and c.name.isalpha() and c.is_numeric]
    similar = [c for c in similar if c not in columns and not options.has_filter(c.name)]
    if not similar or layout.format.get_group:
        return []
    if not options.known_items.isdisjoint(map(normalize_name, names)):
        return []
    has_words = sum(map(column_names.is_rater_id, names)) < len(names) / 2
    ratings = parse_table(columns)
    low, high = ratings.min().min(), ratings.max().max()
    is_numbered = all(re.search(r"\d", name) for name in names)
    similar = [c for c in similar if column_names.is_rater_id(c.name) != has_words]
    similar = [c for c in similar if not is_far_outside(c.numbers, low, high).any()]
    is_doubtful = any(
        columns[0].index < column.index < columns[-1].index
        or (not is_numbered and _can_be_ratings(column, ratings))
        for column in similar
    )
    return similar if is_doubtful else []


def _find_deviants(*traits: Sequence[Hashable]) -> BoolArray:
    """Return the mask of the outer columns that lack the true value which all inner ones have."""
    is_deviant = np.zeros(len(traits[0]), bool)
    for values in traits:
        usual, count = Counter(values).most_common(1)[0]
        if usual and count >= max(_MIN_ALIKE_COLUMNS, 2 / 3 * len(values)):
            differs = np.array([value != usual for value in values])
            is_deviant |= differs & (_select_ends(differs) == differs).all()
    return is_deviant


def _match_template(words: list[list[str]]) -> BoolArray:
    """Return the mask of the headings that start or end as most do: "How large is a dog?"."""
    is_match = np.zeros(len(words), bool)
    for part in (slice(2), slice(-2, None)):
        phrases = [tuple(each[part]) if len(each) > 2 else () for each in words]
        usual, count = Counter(phrases).most_common(1)[0]
        if usual and count > len(words) / 2:
            is_match |= [phrase == usual for phrase in phrases]
    return is_match


def _is_about_rater(heading: str) -> bool:
    """A long heading can be an item that mentions such a word, unless it addresses the rater."""
    is_direct = len(heading.split()) <= 6 or re.search(r"\byour?\b.*\?", heading, re.IGNORECASE)
    return bool(is_direct and ABOUT_RATER.search(heading))


def _has_whole_numbers(column: Column) -> bool:
    return "".join(column.distinct).isdecimal() or not (column.numbers % 1 > 0).any()


def _is_sparse(column: Column) -> bool:
    missing = (column.counts[column.distinct.index(t)] for t in ("", "NA") if t in column.distinct)
    return len(column.codes) >= _MIN_SPARSE_ROWS and sum(missing) > len(column.codes) / 5


def _select_ends(mask: BoolArray) -> BoolArray:
    """Return `mask` with only its leading and trailing runs."""
    return np.asarray(np.minimum.accumulate(mask) | np.minimum.accumulate(mask[::-1])[::-1])


def _can_be_ratings(column: Column, ratings: pd.DataFrame) -> bool:
    """Return whether a column with a metadata name has values that do not fit that name."""
    key, values = column.key, pd.Series(column.numbers)
    levels = np.unique(values.dropna())
    if not (column_names.METADATA_WORD.fullmatch(key) or SUMMARY.fullmatch(key)) or len(levels) < 2:
        return False
    if (levels % 1).any() and not (ratings % 1 > 0).any(axis=None):
        return False
    if SUMMARY.fullmatch(key):
        rows = ratings[values.notna() & (ratings.count(axis=1) > 1)]
        summaries = [rows.std(axis=1, ddof=0), *(rows.agg(n, axis=1) for n in _SUMMARY_STATISTICS)]
        tolerance = 0.051 if (levels % 1).any() else 0.5
        return not any(((s - values[rows.index]).abs() <= tolerance).all() for s in summaries)
    if key in ("age", "alter"):
        return bool(levels[0] < _MIN_RATER_AGE)
    is_consecutive = levels[0] in (0, 1) and (np.diff(levels) == 1).all()
    is_index = is_consecutive and (levels[-1] < ratings.max().max() or len(levels) == len(values))
    is_code = is_index or (DEMOGRAPHIC.fullmatch(key) and levels[-1] <= 3)
    return not (is_code and (GROUPING.fullmatch(key) or DEMOGRAPHIC.fullmatch(key)))
