"""Qualtrics exports: one row per response, under one, two or three header rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from normstudy.analysis.readers.formats import base
from normstudy.analysis.readers.options import ReadOptions
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.column_names import is_true
from normstudy.analysis.readers.table.grid import Grid
from normstudy.analysis.readers.table.rows import SkipRule

_DIGIT_COLUMN = "startdate|enddate|recordeddate|progress|durationinseconds"  # always has digits
_OWN_COLUMN = "responseid|responseset|externaldatareference"  # the id may have been deleted
_INVALID_STATUS = ".*(preview|spam|test|vorschau).*|1|2|8|9|12|17"  # as text or as a code
_METADATA = (
    "Status|Response ?(Type|Set|Id)|Recipient.*|External ?(Data ?)?Reference|Distribution ?Channel"
    r"|User ?Language|Name|EmailAddress|Q_[a-z].*|.*_DO(_.*)?|DO-.*|.*_TEXT|SC\d+(_\d)?"
    "|.*_(Browser|Version|Operating ?System|Resolution)"
)
_LABEL_ROW_CELL = "response id"
_IMPORT_ID = re.compile(r"\{\W*ImportId", re.IGNORECASE)
_DASH = re.compile(" [-\u2013\u2014] ")
_LEGACY_COLUMN = re.compile(r"[Vv]\d+")
_LOOP_COLUMN = re.compile(r"\d+_.+")


def _is_export(grid: Grid, _: ReadOptions) -> bool:
    renamed, rows = _rename_legacy_columns(grid), map(grid.get_row, (0, 1))
    has_metadata = renamed.find_columns(_OWN_COLUMN) and renamed.find_columns(_DIGIT_COLUMN)
    return bool(has_metadata) or any(_is_import_row(row) or _is_label_row(row) for row in rows)


def _rename_legacy_columns(grid: Grid) -> Grid:
    """The legacy format names its metadata columns V1 to V10, and labels them in the second row."""
    if not _LEGACY_COLUMN.fullmatch(grid.columns[0].name):
        return grid
    return grid.set_columns(
        replace(column, name=column[0]) if _LEGACY_COLUMN.fullmatch(column.name) else column
        for column in grid.columns
    )


def _is_import_row(row: Sequence[str]) -> bool:
    return any(map(_IMPORT_ID.match, row))


def _is_label_row(row: Sequence[str]) -> bool:
    return _LABEL_ROW_CELL in map(str.lower, row)


def _split_header_rows(grid: Grid, _: ReadOptions) -> Grid:
    grid = _rename_legacy_columns(grid)
    row, has_labels = grid.get_row(0), any(column.label for column in grid.columns)
    has_import_row = _is_import_row(row) or _is_import_row(grid.get_row(1))
    if not (has_labels or _is_import_row(row)):
        has_text = any(re.fullmatch(r"\D+", each[0]) for each in grid.find_columns(_DIGIT_COLUMN))
        if has_import_row or has_text or _is_label_row(row):
            grid = grid.split_label_row()
    return grid.take(slice(1, None)) if has_import_row else grid


def _find_unfinished(grid: Grid, options: ReadOptions) -> Iterator[SkipRule]:
    finished, progress = grid.find("Finished"), grid.find("Progress")
    if not finished or options.has_filter("Finished", "Progress", option="keep"):
        return
    is_finished = finished.match(is_true) | (finished.numbers == 1)
    if progress:  # unlike Finished, it is not localized
        is_finished |= progress.numbers == 100
    if not is_finished.all():
        base.log_override("Finished", "as unfinished", options)
        yield SkipRule("as unfinished", ~is_finished)


def _split_heading(column: Column) -> tuple[str, str]:
    """A matrix row is labelled "Size - ant", and a question in loop and merge "ant - Size"."""
    parts = _DASH.split(column.label)
    if _LOOP_COLUMN.fullmatch(column.name):
        return " - ".join(parts[1:]), parts[0]
    return " - ".join(parts[:-1]), parts[-1]


FORMAT = base.Format(
    name="a Qualtrics export",
    is_match=_is_export,
    row_kind="Responses",
    prepare=_split_header_rows,
    metadata=_METADATA,
    status_rules=(
        base.StatusRule(
            "status|responsetype|distributionchannel", _INVALID_STATUS, "as previews, tests or spam"
        ),
    ),
    find_skipped_rows=_find_unfinished,
    role_columns={"rater": "responseid"},
    split_heading=_split_heading,
    get_group=base.strip_date,
)
