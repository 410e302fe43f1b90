"""What a format declares about one tool's files."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np

from normstudy.analysis.readers.options import ROW, ReadOptions
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.column_names import match_name
from normstudy.analysis.readers.table.grid import Grid
from normstudy.analysis.readers.table.rows import SkipRule
from normstudy.analysis.readers.table.texts import join_texts
from normstudy.io.delimited import normalize_column_name

# The sources of one role's value: columns, or ROW, FILE, SHEET or COLUMN.
type Parts = tuple[Column | str, ...]
type Roles = dict[str, Parts]
type Candidates = dict[str, list[Parts]]

_GRID_HEADING = re.compile(r"(.+?)\s+\[(.+)\]", re.DOTALL)


class StatusRule(NamedTuple):
    """Skips the rows for which the tool wrote `values` in `column`. Both are normalized regexes."""

    column: str
    values: str
    reason: str


def _split_grid_heading(column: Column) -> tuple[str, str]:
    """Return the question and the item of a heading such as "Size [ant]", or empty strings."""
    match = _GRID_HEADING.fullmatch(column.label or column.name)
    return (match[1], match[2]) if match else ("", "")


@dataclass(frozen=True, eq=False, kw_only=True)
class Format:
    """One tool's conventions. The defaults are those of a plain table.

    Attributes
    ----------
    name
        Completes "Read as".
    signature, is_match
        Patterns that each match a column of this format, and any further test of a grid.
    row_kind
        What one row holds, if the tool determines that.
    prepare
        Removes the tool's extra header rows, and unpacks cells or columns that hold several trials.
    metadata
        A regex for the whole names of the tool's own columns, ignoring case.
    answer_prefix
        The lower-case start of the name of every column of answers.
    status_rules, find_skipped_rows
        The rows that the tool marks as not being data. --keep on a rule's column disables it.
    role_columns, find_roles
        The tool's columns for some roles. The other roles go by conventional column names.
    reply_columns
        Patterns for the columns of a question's name and of its reply, where a row has one reply.
    default_rater
        The rater if no column names one.
    has_markup
        Whether items are recorded as HTML.
    derived_roles, derive_columns
        The roles that have no column until the function adds one, and that function.
    split_heading
        Returns a column's question and item.
    missing_codes
        The tool's codes for no answer.
    get_group
        Returns a name that the files of one data set share.
    """

    name: str
    signature: tuple[str, ...] = ()
    is_match: Callable[[Grid, ReadOptions], bool] = lambda *_: True
    row_kind: Literal["Responses", "Trials", "Answers", "Rows"] = "Rows"
    prepare: Callable[[Grid, ReadOptions], Grid] = lambda grid, _: grid
    metadata: str = "(?!)"
    answer_prefix: str = ""
    status_rules: tuple[StatusRule, ...] = ()
    find_skipped_rows: Callable[[Grid, ReadOptions], Iterable[SkipRule]] = lambda *_: ()
    role_columns: Mapping[str, str] = field(default_factory=dict)
    find_roles: Callable[[Grid, ReadOptions], Candidates] = lambda *_: {}
    reply_columns: tuple[str, str] = ("(?!)", "(?!)")
    default_rater: str | None = None
    has_markup: bool = False
    derived_roles: tuple[str, ...] = ()
    derive_columns: Callable[[Grid, Roles, ReadOptions], tuple[Grid, Roles]] | None = None
    split_heading: Callable[[Column], tuple[str, str]] = _split_grid_heading
    missing_codes: tuple[str, ...] = ()
    get_group: Callable[[Grid], str] | None = None

    @cached_property
    def is_metadata(self) -> Callable[[str], object]:
        """Tests whether a name is that of one of the tool's own columns."""
        return re.compile(self.metadata, re.IGNORECASE | re.DOTALL).fullmatch

    def list_defaults(self, grid: Grid, options: ReadOptions) -> Candidates:
        """Return the candidates of `role_columns` and `find_roles`."""
        roles = {role: find_parts(grid, pattern) for role, pattern in self.role_columns.items()}
        if self.row_kind == "Responses":  # the row is the rater if ids were masked or removed
            ids = grid.find_columns(self.role_columns.get("rater", "(?!)"))
            has_ids = ids and len(ids[0].values) > grid.row_count / 2
            roles["rater"] = [(ids[0] if has_ids else ROW,)]
        return roles | self.find_roles(grid, options)

    def move_replies(self, grid: Grid, names: Iterable[str]) -> Grid:
        """Move the replies to each question in `names` to a column of that name."""
        for name in names:
            questions, replies = map(grid.find_columns, self.reply_columns)
            is_named = partial(match_name, re.escape(normalize_column_name(name)))
            mask = np.any([column.match(is_named) for column in questions], axis=0)
            if replies and mask.any():
                old = grid.find(name)
                cells = join_texts([column.cells for column in replies]).astype(object)
                new = Column.from_cells(cells.where(mask, old.cells if old else ""), name)
                cleared = {c: c.clear(mask) for c in (*questions, *replies)}
                columns = [new if c is old else cleared.get(c, c) for c in grid.columns]
                grid = grid.set_columns(columns if old else [*columns, new])
        return grid

    def iter_skip_rules(self, grid: Grid, options: ReadOptions) -> Iterator[SkipRule]:
        """Yield the masks of `status_rules` and `find_skipped_rows`."""
        for pattern, values, reason in self.status_rules:
            columns = grid.find_columns(pattern)
            if options.has_filter(*(column.name for column in columns), option="keep"):
                continue
            for column in columns:
                # A column that is empty throughout was blanked, as for anonymity.
                if column.values and (mask := column.match(partial(match_name, values))).any():
                    log_override(column.name, reason, options)
                    yield SkipRule(reason, mask)
        yield from self.find_skipped_rows(grid, options)


def log_override(column: str, reason: str, options: ReadOptions) -> None:
    """Note the option that reads the rows which a status `column` skips."""
    options.import_log.add_note(f"To read the rows skipped {reason}, add --keep '{column}=*'.")


def find_parts(grid: Grid, pattern: str) -> list[Parts]:
    """Return a candidate for each non-empty column whose normalized name matches `pattern`."""
    return [(column,) for column in grid.find_columns(pattern) if column.values]


def select_columns(parts: Iterable[Column | str]) -> list[Column]:
    """Return those of `parts` that are columns."""
    return [part for part in parts if isinstance(part, Column)]


def take_rows(grid: Grid, roles: Roles, rows: np.ndarray) -> tuple[Grid, Roles]:
    """Restrict `grid` and the columns of `roles` to `rows`, a mask or indices."""
    taken = grid.take(rows)
    columns = dict(zip(grid.columns, taken.columns, strict=True))

    def take_part(part: Column | str) -> Column | str:
        return (columns.get(part) or part.take(rows)) if isinstance(part, Column) else part

    return taken, {role: tuple(map(take_part, parts)) for role, parts in roles.items()}


def get_first_value(grid: Grid, pattern: str) -> str:
    """Return the first value in the columns whose normalized names match `pattern`, if any."""
    return next((text for column in grid.find_columns(pattern) for text in column.values), "")


def strip_date(grid: Grid) -> str:
    """Return the file's stem without date and numbers, which a survey's versions share."""
    undated = re.sub(r"_\w+[ +]\d+,[ +]\d{4}_[\d.]+$", "", grid.origin.stem)
    return re.sub(r"[\W_]*\d+", "", undated)
