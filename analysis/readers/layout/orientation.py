"""Decide what the rows and columns are, in a plain table that has no column of ratings."""

import math
import re

import numpy as np

from normstudy.analysis.readers.layout import candidates, selection
from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.options import COLUMN, ROW, format_values
from normstudy.analysis.readers.questions import QuestionError, build_choice, shorten
from normstudy.analysis.readers.table.column import Column, parse_table
from normstudy.analysis.readers.table.column_names import MEAN, is_rater_id, split_crossed_names
from normstudy.errors import format_list
from normstudy.names import normalize_name

_ROW_NAMES = ("id", "index", "x", "unnamed0", "")
_MAX_LONG_NUMERIC_COLUMNS = 12


def has_item_columns(layout: Layout) -> bool:
    """Return whether rows are raters, so that columns such as "word" and "value" may be items."""
    if "item" in layout.roles or "rating" in layout.roles:
        return layout.roles.get("item") == (COLUMN,)
    raters = layout.find_column("rater")
    if not (raters and 1 < layout.grid.row_count == len(raters.values)):
        return False
    numeric = [column for column in layout.free if column.is_numeric]
    has_texts = len(numeric) < len(layout.free)
    return len(numeric) > _MAX_LONG_NUMERIC_COLUMNS or (
        sum(not (has_texts and column.is_metadata) for column in numeric) > 2
        and not candidates.find_named_columns("item", layout.free)
    )


def find_mean_columns(layout: Layout) -> list[Column]:
    """Return the columns named as item means, unless they only summarize columns of raters."""
    if not (means := [c for c in layout.free if MEAN.fullmatch(c.name) and c.is_numeric]):
        return []
    others = [column for column in selection.find_answer_columns(layout) if column not in means]
    if len(others) < 2:
        return means
    is_summary = np.allclose(parse_table(others).mean(axis=1), means[0].numbers, atol=0.05)
    has_raters = sum(is_rater_id(column.name) for column in others) > max(1, len(others) * 0.7)
    return [] if is_summary or has_raters else means


def find_row_names(layout: Layout) -> Column | None:
    """Return the first free column of mostly distinct texts, or else of an id.

    Text takes precedence so that the row numbers that R and pandas write are ignored.
    """
    labelled = candidates.find_label_columns(layout.free)
    texts = [
        column
        for column in layout.free
        if (column.key in _ROW_NAMES or not column.is_metadata)
        and not (column.is_numeric or column in labelled)
    ]
    ids = [c for c in layout.free if c.key in _ROW_NAMES and (c.name or c.index == 0)]
    limit = layout.grid.row_count / 2 / max(_count_combinations(layout, "feature"), 1)
    return next((column for column in (*texts, *ids) if len(column.values) > limit), None)


def orient_table(layout: Layout, table_count: int) -> Layout:
    """Return `layout` with a rater and an item, or unchanged if it has one row per answer.

    Raises
    ------
    QuestionError
        If the orientation is ambiguous.
    """
    roles, options, half = layout.roles, layout.options, layout.grid.row_count / 2
    if "rater" in roles:
        is_long = "item" in roles or (
            (raters := layout.find_column("rater"))
            and len(raters.values) <= half
            and roles.keys().isdisjoint(["feature", "category"])
            and len(selection.find_answer_columns(layout)) < 3
        )
        return layout if is_long else layout.assign(item=(COLUMN,))
    has_repeats = _count_combinations(layout, "item", "category", "feature") <= half
    if "item" in roles and (
        options.rating_columns or ("item" in options.columns and not has_repeats)
    ):
        return layout.assign(rater=(COLUMN,))
    names = layout.find_column("item") if "item" in roles else find_row_names(layout)
    columns = selection.select_rating_columns(layout) if names and options.rating_columns else []
    if not names or names in columns:
        return _orient_unnamed_rows(layout)
    columns = columns or selection.find_answer_columns(layout.assign(item=(names,)))
    header, row_names, items = [c.name for c in columns], names.values, options.known_items
    known_row_count = sum(normalize_name(name) in items for name in row_names) if items else 0
    has_known_columns = not items.isdisjoint(map(normalize_name, header))
    has_word_rows = "item" in roles or known_row_count or _is_word_list(row_names)
    has_features = any(map(options.is_feature, header))
    # Without an item column, a single row that is named like an item may be a rater: Robin.
    has_known_rows = known_row_count > (0 if "item" in roles else len(row_names) / 2)
    has_numbered_columns = sum(map(is_rater_id, header)) > len(header) / 2
    if (has_word_rows and has_numbered_columns) or (
        has_known_rows and len(header) > 1 and not (has_features or has_known_columns)
    ):
        return layout.assign(item=(names,), rater=(COLUMN,))
    if "item" in roles and has_repeats:
        return layout
    is_whole = not any((column.numbers % 1 > 0).any() for column in columns)
    # Numeric row names may also be item ids, beside the items' means.
    has_ids = all(map(is_rater_id, row_names)) and (
        not names.is_numeric or (is_whole and len(header) > 1)
    )
    if "item" not in roles and (has_known_columns or (has_ids and _is_word_list(header))):
        return layout.assign(rater=(names,), item=(COLUMN,))
    name = layout.grid.get_reference(names)
    by_file = f"item={name},rater=@file,feature=@column"
    means = format_values([f"item={name}", f"mean={layout.format_parts(columns)}"])
    has_item_rows = has_word_rows and name.lower() != "name"
    choices = [
        (table_count > 1, "Each file is a rater, and each column a feature", by_file),
        (not is_whole or has_features, "The columns are item means", means),
        (has_item_rows, "Rows are items, and columns are raters", f"item={name},rater=@column"),
        (True, "Rows are raters, and columns are items", f"rater={name},item=@column"),
        (True, "Each row is a rater without a name", "rater=@row,item=@column"),
    ]
    raise QuestionError(
        f"What are the rows and columns of {layout.grid.origin.name}? It has rows such as "
        f"{format_list(map(shorten, row_names[:3]))} and columns such as "
        f"{format_list(map(shorten, header[:3]))}.",
        *(build_choice(text, columns=c) for _, text, c in sorted(choices, key=lambda c: not c[0])),
    )


def validate_uncrossed_names(layout: Layout) -> None:
    """Raise QuestionError for items such as ant_size, ant_danger, dog_size and dog_danger."""
    options, names = layout.options, [column.name for column in layout.rating_columns]
    is_split = options.extract or options.names or options.rating_columns or options.pool
    if is_split or "feature" in layout.roles or not (crossing := split_crossed_names(names)):
        return
    separator, prefixes, suffixes = crossing
    is_numbered = any(part.isdecimal() for part in (*prefixes, *suffixes))
    if is_numbered or not options.known_items.isdisjoint(map(normalize_name, names)):
        return
    choices = [
        build_choice(
            f"The {first} comes first",
            extract=f"(?P<{first}>.+){re.escape(separator)}(?P<{second}>.+)",
        )
        for first, second in [("item", "feature"), ("feature", "item")]
    ]
    raise QuestionError(
        f"Do columns such as {format_list(names[:3])} name both an item and a feature?",
        *(choices[::-1] if len(prefixes) < len(suffixes) else choices),
        build_choice("Each column is one item", pool=True),
    )


def _orient_unnamed_rows(layout: Layout) -> Layout:
    grid = layout.grid
    if layout.options.rating_columns:
        return layout.assign(rater=(ROW,), item=(COLUMN,))
    if len(selection.find_answer_columns(layout)) < min(4, len(grid.columns) - 1):
        return layout
    first = grid.get_reference(grid.columns[0])
    raise QuestionError(
        f"No column of {grid.origin.name} names its rows. What are they?",
        build_choice("Each row is a rater", columns="rater=@row,item=@column"),
        build_choice("Each row is an item", columns="item=@row,rater=@column"),
        build_choice("The first column has item ids", columns=f"item={first},rater=@column"),
    )


def _count_combinations(layout: Layout, *roles: str) -> int:
    """Return the number of rows that every combination of the values of `roles` would need."""
    return math.prod(len(column.values) for column in layout.get_columns(*roles))


def _is_word_list(names: list[str]) -> bool:
    sample = names[:1000]
    return sum(map(is_rater_id, sample)) < len(sample) / 2
