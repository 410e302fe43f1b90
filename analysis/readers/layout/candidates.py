"""Rank the columns that could have each role, and describe them for a question."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from normstudy.analysis.readers.formats.base import Parts
from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.options import COLUMN, FILE, ROW, format_values, match_wildcard
from normstudy.analysis.readers.questions import shorten
from normstudy.analysis.readers.table import numbers
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.column_names import ROLE_NAMES, match_name
from normstudy.analysis.readers.table.grid import Grid
from normstudy.analysis.readers.table.texts import count_combinations
from normstudy.analysis.readers.validation.scale import find_codes
from normstudy.errors import format_list

MAX_SCALE_POINTS = 15

_TEXT_ROLES = ("item", "category", "feature", "labels")
# Each splits a name into the fixed start and end of its family, from the most specific.
_FAMILY_RULES = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"()\d+(_.+)",  # Qualtrics's loop and merge
        r"(.+\()\d+\)()",  # the same in its legacy format
        r"(.+\[).+\]()",
        r"(\w+-)\w+ .+()",  # the labels of a matrix in that format
        r"(.+[_.])[^_.\s]+()",
        r"().+([_.][^_.\s]+)",
        r"(.*\d)[a-zA-Z]()",
        r"(.*?)\d+(\D*)",
    )
]
_MAX_PATTERNS = 8
_MAX_PATTERN_LENGTH = 40
_MAX_LIST_LENGTH = 70  # of names, above which a selection gives ranges of column numbers


def find_named_columns(role: str, columns: Iterable[Column]) -> list[Parts]:
    """Return those of `columns` that have a conventional name for `role`."""
    is_named = re.compile(ROLE_NAMES[role]).fullmatch
    matches = [column for column in columns if is_named(column.key) and column.values]
    exact = [column for column in matches if column.key == role]
    # Lists often reuse item numbers for different words, so a word column takes precedence.
    if exact and not (role == "item" and exact[0].is_numeric):
        matches = exact
    elif role in _TEXT_ROLES:
        matches = [c for c in matches if not c.is_numeric and (c.key == "word" or not exact)]
    return [(column,) for column in matches or exact]


def rank_candidates(layout: Layout, role: str) -> list[Parts]:
    """Return the possible sources of `role`, the most plausible first."""
    rated = {column: column for column in layout.free}  # restricted to the rows with a rating
    if role != "rating" and (ratings := layout.find_column("rating")):
        is_rated = ~ratings.match(numbers.is_missing)
        rated = rated if is_rated.all() else {column: column.take(is_rated) for column in rated}
    columns = [column for column in rated if rated[column].values]
    if role != "rating":
        columns = [column for column in columns if len(rated[column].values) > 1] or columns

    def get_rank(column: Column) -> tuple[float | np.bool, ...]:
        count, is_numeric = len(column.values), column.is_numeric
        words = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", column.name)
        is_named = any(match_name(ROLE_NAMES[role], word) for word in words)
        is_plausible = count > 1 and not column.is_metadata
        if role == "rating":
            is_scale = count <= MAX_SCALE_POINTS or column.summary.high <= 100
            is_plausible &= not _has_item_ids(layout, column)
            return is_plausible, is_numeric, is_named, is_scale, count > 2
        if role == "rater":  # a rater's rows are usually adjacent
            is_grouped = np.count_nonzero(np.diff(column.codes)) < 2 * count
            is_id = is_named or "id" in map(str.lower, words)
            return 1 < count < len(column.codes), is_id, is_plausible, is_grouped, count
        if role == "item":
            is_filled = column.match(bool).mean() > 0.5
            return count > 1, is_filled, not is_numeric, is_named, is_plausible, count
        return 1 < count <= MAX_SCALE_POINTS, is_named, not is_numeric

    columns.sort(key=lambda column: get_rank(rated[column]), reverse=True)
    return [(part,) for part in (*columns, *((FILE, ROW) if role == "rater" else ()))]


def _has_item_ids(layout: Layout, column: Column) -> bool:
    """Return whether `column` has many values, which raters share but never repeat."""
    if "item" in layout.roles or not (raters := layout.find_column("rater")):
        return False
    row_count = layout.grid.row_count
    is_shared = MAX_SCALE_POINTS < len(column.values) <= row_count / 2
    return is_shared and count_combinations([raters.cells, column.cells]) == row_count


def list_candidates(layout: Layout) -> dict[str, list[str]]:
    """Return the ranked values of --columns for each role, and of --rating-columns."""
    defaults, result = layout.format.list_defaults(layout.grid, layout.options), {}
    for role in ("rater", "item", "rating", "category", "feature"):
        ranked = [*defaults.get(role, ()), *find_named_columns(role, layout.free)]
        ranked += [*rank_candidates(layout, role), *[(COLUMN,)] * (role != "rating")]
        if role == "item" and layout.format.row_kind == "Responses":
            ranked.insert(0, (COLUMN,))
        result[role] = list(map(layout.format_parts, dict.fromkeys(ranked)))
    answers = [*(c for c in layout.free if c.is_numeric), *find_label_columns(layout.free)]
    families = group_families([column for column in answers if not column.is_metadata]).values()
    selections = [format_selection(layout.grid, f) for f in sorted(families, key=len, reverse=True)]
    return result | {"rating_columns": selections}


def find_label_columns(columns: Sequence[Column]) -> list[Column]:
    """Return those of `columns` that have few distinct texts, mostly shared with another."""
    columns = [c for c in columns if not c.is_numeric and len(c.values) <= MAX_SCALE_POINTS]
    counts = Counter(text for column in columns for text in column.answers)
    return [c for c in columns if sum(counts[text] > 1 for text in c.answers) > len(c.answers) / 2]


def sort_columns(columns: Iterable[Column]) -> list[Column]:
    """Return `columns` in the order of their grid."""
    return sorted(columns, key=lambda column: column.index)


def group_families(columns: Sequence[Column]) -> dict[str, list[Column]]:
    """Group columns by a pattern for their names, such as Q1_*. A lone column's is its name."""
    patterns, remaining = {}, list(columns)
    for rule in _FAMILY_RULES:
        matches = {c: f"{m[1]}*{m[2]}" for c in remaining if (m := rule.fullmatch(c.name))}
        counts = Counter(matches.values())
        patterns.update({column: each for column, each in matches.items() if counts[each] > 1})
        remaining = [column for column in remaining if column not in patterns]
    families = defaultdict(list)
    for column in sort_columns(columns):
        families[patterns.get(column, column.name)].append(column)
    return families


def format_selection(grid: Grid, columns: Sequence[Column]) -> str:
    """Return a short value of --rating-columns that selects exactly `columns`."""
    names, patterns, unmatched = {column.name for column in columns}, [], list[Column]()
    for pattern, members in group_families(columns).items():
        is_exact = "*" in pattern and names.issuperset(match_wildcard(pattern, grid.header))
        is_short = len(pattern) <= _MAX_PATTERN_LENGTH
        if is_exact and is_short and not any(column.is_metadata for column in members):
            patterns.append(pattern)
        else:
            unmatched += members
    if len(patterns) > _MAX_PATTERNS:
        patterns, unmatched = [], list(columns)
    references = list(map(grid.get_reference, unmatched := sort_columns(unmatched)))
    if len(",".join(references)) > _MAX_LIST_LENGTH:
        groups = groupby(enumerate(unmatched), lambda entry: entry[1].index - entry[0])
        runs = ([column.index + 1 for _, column in run] for _, run in groups)
        references = [f"{run[0]}:{run[-1]}" for run in runs]
    return format_values([*patterns, *references])


def describe_columns(columns: Sequence[Column]) -> str:
    """Describe the values of columns, with any missing-value codes, and the first one's label."""
    texts, first = dict.fromkeys(text for column in columns for text in column.values), columns[0]
    by_value = {numbers.parse_answer(t): t for t in texts if numbers.extract_numeral(t)}
    if by_value and all(column.is_numeric for column in columns):
        values = np.array(sorted(by_value))
        is_code = find_codes(values, len(first.codes) * len(columns)) & (len(columns) > 1)
        description = f"{values[~is_code][0]:g} to {values[~is_code][-1]:g}"
        if codes := values[is_code].tolist():
            option = f"--missing={','.join(f'{code:g}' for code in codes)}"
            description += f", and {format_list(by_value[code] for code in codes)} ({option}?)"
    else:
        limit = MAX_SCALE_POINTS if len(texts) <= MAX_SCALE_POINTS else 3
        description = format_list(map(shorten, texts), limit=limit) or "empty"
    has_label = first.label not in ("", first.name)
    return f'{description}; "{shorten(first.label, 70)}"' if has_label else description
