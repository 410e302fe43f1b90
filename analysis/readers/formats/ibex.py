"""Ibex and PCIbex results: lines of values, whose columns are named in comments above them."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from normstudy.analysis.readers.formats import base
from normstudy.analysis.readers.options import ReadOptions
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.column_names import ROLE_NAMES
from normstudy.analysis.readers.table.grid import Grid
from normstudy.analysis.readers.table.rows import SkipRule
from normstudy.analysis.readers.table.text_files import build_record_grid
from normstudy.analysis.readers.table.texts import combine_codes, count_combinations
from normstudy.io.numbers import parse_number

# Every line starts with these columns, whose names differ between versions.
_COMMON_COLUMNS = ("Reception time", "MD5 hash", "Controller", "Item number", "Element number")
_EVENT = (*_COMMON_COLUMNS, "PennElementName", "Parameter")
_PROVISIONAL_EVENTS = ("Default", "First", "Type")  # a scale's starting value, and keystrokes
_ANSWER_TIME = "Time taken to answer"
# The other columns by controller and cell count, for a file whose comments were removed.
_QUESTION_COLUMNS = ("Type", "Group", "Question", "Answer", "Whether or not correct", _ANSWER_TIME)
_PENN_COLUMNS = ("Label", "Group", "PennElementType", "PennElementName", "Parameter", "Value")
_DEFAULT_COLUMNS = {8: ("Type", "Group", "Sentence"), 11: _QUESTION_COLUMNS}
_DATA_LINE = re.compile(r'^"?\d{9,10}"?([,;\t|]) ?"?[0-9a-f]{32}"?\1', re.I | re.M)
_MIN_CELLS = 8
_COLUMN_COMMENT = re.compile(r"#\s*(?:Col\. )?(\d{1,4})[.:] (.*?)(?: \(.*\))?\.?", re.IGNORECASE)
_LINE_COMMENT = re.compile(r"#\s*Line (\d{1,4}):", re.IGNORECASE)
_SAMPLE_CHARACTERS = 20_000
_ID_COLUMN = f"id|{ROLE_NAMES['rater']}"

type _Record = dict[str, str]


def find_separator(path: Path, encoding: str) -> str | None:
    """Return the separator of the file at `path`, if it has Ibex results and no header row."""
    with path.open(encoding=encoding) as file:
        sample = file.read(_SAMPLE_CHARACTERS).removeprefix("\ufeff")
    if not (match := _DATA_LINE.search(sample)):
        return None
    above = sample[: match.start()]
    return match[1] if "#" in above or above.count(match[1]) < _MIN_CELLS - 1 else None


def read_grid(path: Path, encoding: str, separator: str) -> Grid:
    """Read results, with one row for each trial of Ibex and for each final event of PCIbex."""
    records: list[_Record] = [{}]
    onsets: dict[tuple[str, ...], float] = {}
    for record in _parse_records(path.read_text(encoding).removeprefix("\ufeff"), separator):
        last, trial = records[-1], _get_values(record, _COMMON_COLUMNS)
        time = parse_number(record.get("EventTime", ""))
        if _get_values(record, ("Parameter", "Value")) == ("_Trial_", "Start"):
            onsets[trial] = time
        elapsed = time - onsets.get(trial, math.nan)
        milliseconds = f"{elapsed:.0f}" if elapsed >= 0 else record.get(_ANSWER_TIME, "")
        record.setdefault("milliseconds", milliseconds)
        is_same_trial = trial[1:] == _get_values(last, _COMMON_COLUMNS[1:])
        if is_same_trial and "Answer" in record and "Answer" not in last:  # a trial's second line
            records[-1] = last | record | {_COMMON_COLUMNS[0]: last[_COMMON_COLUMNS[0]]}
        elif "Parameter" in record and _get_values(record, _EVENT) == _get_values(last, _EVENT):
            records[-1] = record  # the participant changed the answer
        elif record.get("Parameter") not in _PROVISIONAL_EVENTS:
            records.append(record)
    return build_record_grid(path, records[1:])


def _get_values(record: _Record, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(record.get(name, "") for name in names)


def _parse_records(text: str, separator: str) -> Iterator[_Record]:
    headers: list[list[str]] = [[]]  # of each line in a group
    line_index, first = 0, len(_COMMON_COLUMNS)
    for line in text.split("\n"):
        line = line.strip().rstrip(separator)
        # Ibex escapes separators and writes no quotes, but a spreadsheet may have added them.
        cells = (
            next(csv.reader([line], delimiter=separator))
            if line[:1] == '"'
            else line.split(separator)
        )
        comment = separator.join(cells).rstrip(separator)
        if match := _LINE_COMMENT.fullmatch(comment):
            headers[int(match[1]) - 1 :], line_index = [[]], 0
        elif "columns below this comment" in comment.lower():
            headers, line_index = [[]], 0
        elif match := _COLUMN_COMMENT.fullmatch(comment):  # PCIbex repeats only changed columns
            headers[-1][int(match[1]) - 1 :], line_index = [match[2]], 0
        elif len(cells) >= _MIN_CELLS and not comment.startswith("#"):
            values = [
                "" if v in ("NULL", "undefined") else unquote(v) for v in map(str.strip, cells)
            ]
            names = [*_COMMON_COLUMNS, *(headers[line_index][first:] or _get_default_names(values))]
            record: _Record = {}
            for name, value in zip(names, values, strict=False):
                record[f"{name} 2" if name in record else name] = value
            line_index = (line_index + 1) % len(headers)
            yield record


def _get_default_names(values: list[str]) -> list[str]:
    is_penn = values[2] == "PennController"
    names = (*_PENN_COLUMNS, "EventTime") if is_penn else _DEFAULT_COLUMNS.get(len(values), ())
    start = len(_COMMON_COLUMNS) + len(names)
    return [*names, *(f"Column {index + 1}" for index in range(start, len(values)))]


def _fill_ids(grid: Grid, _: ReadOptions) -> Grid:
    """Copy a logged participant id to the rows of its submission from before it was typed."""
    submissions, columns = combine_codes(c.cells for c in grid.columns[:2]), list(grid.columns)
    for column in grid.find_columns(_ID_COLUMN):
        ids = column.cells.astype(object).where(column.match(bool)).groupby(submissions)
        if ids.nunique().max() == 1:
            columns[column.index] = Column.from_cells(ids.transform("first"), column.name)
    return grid.set_columns(columns)


def _find_raters(grid: Grid, options: ReadOptions) -> base.Candidates:
    """A rater is a submission: one address can send several, but not in the same second."""
    submission = grid.columns[:2]
    count = count_combinations(column.cells for column in submission)
    ids = [
        column
        for column in grid.find_columns(_ID_COLUMN)
        if count_combinations(each.cells for each in (*submission, column)) == count
    ]
    if not ids or "rater" in options.columns:
        return {"rater": [submission]}
    column = max(ids, key=lambda column: len(column.values))
    if len(column.values) == count:
        return {"rater": [(column,)]}
    return {"rater": [submission], "participant": [(column,)]}


def _find_other_events(grid: Grid, options: ReadOptions) -> Iterator[SkipRule]:
    """PCIbex logs every element. If there are scales, the others are not ratings."""
    is_selected = options.has_filter(
        "PennElementType", "PennElementName", "Parameter", option="keep"
    )
    if not is_selected and (types := grid.find("PennElementType")):
        is_scale = types.match(lambda text: text.lower() == "scale")
        is_skipped = ~is_scale if is_scale.any() else types.match("PennController".__eq__)
        yield SkipRule("as not ratings", is_skipped)


FORMAT = base.Format(
    name="Ibex results",
    is_match=lambda grid, _: grid.header[: len(_COMMON_COLUMNS)] == _COMMON_COLUMNS,
    row_kind="Trials",
    prepare=_fill_ids,
    metadata=(
        "Reception time|MD5 hash|Element number|EventTime|milliseconds|Comments|Time taken.*"
        "|Whether or.*"
    ),
    find_skipped_rows=_find_other_events,
    role_columns={
        "rating": "value|answer",
        "item": ROLE_NAMES["item"],
        "milliseconds": "milliseconds",
    },
    find_roles=_find_raters,
    reply_columns=("pennelementname|parameter|fieldname", "(field)?value"),
    has_markup=True,
    get_group=base.strip_date,
)
