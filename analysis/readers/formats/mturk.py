"""Mechanical Turk batch files: one row per assignment, with numbered inputs and answers."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from normstudy.analysis.readers.formats import base
from normstudy.analysis.readers.options import COLUMN, ReadOptions
from normstudy.analysis.readers.questions import shorten
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.column_names import METADATA, is_true, match_name
from normstudy.analysis.readers.table.grid import Grid
from normstudy.analysis.readers.table.text_files import format_json_cell, parse_json_cell
from normstudy.analysis.readers.table.texts import build_texts, concat_texts, join_texts
from normstudy.io.delimited import clean_cell

_NUMBERED_FIELD = re.compile(r"((?:input|answer)\..*?)[_.\- ]*(\d+)(\D*)", re.IGNORECASE)
_TRIAL_LABEL = "numbered for each trial"


def _find_fields(grid: Grid, prefix: str) -> list[Column]:
    return [column for column in grid.columns if column.name.lower().startswith(f"{prefix}.")]


def _has_item_fields(grid: Grid, options: ReadOptions) -> bool:
    """Return whether the answers are named by item, as in Answer.ant."""
    if "item" in options.columns:
        return COLUMN in options.columns["item"]
    has_items = any(
        column.label or _NUMBERED_FIELD.fullmatch(column.name) or not column.is_numeric
        for column in _find_fields(grid, "input")
    )
    return bool(options.rating_columns) or (not has_items and len(_find_fields(grid, "answer")) > 2)


def _unpack_task_answers(grid: Grid) -> Grid:
    """Crowd HTML Elements can write a form as JSON in one column. Make a column for each field."""
    if not (packed := grid.find("Answer.taskAnswers")):
        return grid
    forms = []
    for row, text in enumerate(packed.cells):
        match parse_json_cell(text or "{}"):
            case [dict() as form] | (dict() as form):
                forms.append(form)
            case _:
                message = f'{packed.name} must be one JSON form, got "{shorten(text)}".'
                raise grid.build_error(row, message)
    fields = pd.json_normalize(forms).astype(object)
    columns = (
        Column.from_cells(
            map(clean_cell, map(format_json_cell, cells.where(cells.notna(), None))),
            f"Answer.{name}",
        )
        for name, cells in fields.items()
    )
    return grid.set_columns([*(each for each in grid.columns if each is not packed), *columns])


def _merge_radio_buttons(grid: Grid) -> Grid:
    """Crowd HTML Elements write true or false in Answer.NAME.OPTION. Make that Answer.NAME."""
    groups, columns = defaultdict(list), list(grid.columns)
    for column in _find_fields(grid, "answer"):
        name, _, option = column.name.rpartition(".")
        if "." in name and {*map(str.lower, column.values)} <= {"true", "false"}:
            groups[name].append((column, option))
    for name, buttons in groups.items():
        chosen = [build_texts(c.match(is_true).astype(int), ["", option]) for c, option in buttons]
        columns[buttons[0][0].index] = Column.from_cells(join_texts(chosen), name)
    merged = {column for buttons in groups.values() for column, _ in buttons}
    return grid.set_columns(column for column in columns if column not in merged)


def _split_trials(grid: Grid, options: ReadOptions) -> Grid:
    """Make one row per number: Input.word_3 and Answer.rating_3 become Input.word and so on."""
    grid = _merge_radio_buttons(_unpack_task_answers(grid))
    fields: dict[str, dict[int, Column]] = defaultdict(dict)  # by stem and number
    for column in grid.columns:
        if match := _NUMBERED_FIELD.fullmatch(column.name):
            fields[match[1] + match[3]][int(match[2])] = column
    fields = {stem: columns for stem, columns in fields.items() if len(columns) > 1}
    if not fields or _has_item_fields(grid, options):
        return grid
    numbers = sorted(set().union(*fields.values()))
    numbered = {column.index for columns in fields.values() for column in columns.values()}
    rows, trials = np.divmod(np.arange(grid.row_count * len(numbers)), len(numbers))
    stacks, empty = [], grid.repeat_text("")
    for stem, columns in fields.items():
        cells = concat_texts(columns[n].cells if n in columns else empty for n in numbers)
        stacks.append(Column.from_cells(cells, stem, _TRIAL_LABEL).take(trials * len(empty) + rows))
    shared = grid.set_columns(c for c in grid.columns if c.index not in numbered).take(rows)
    return shared.set_columns([*stacks, *shared.columns])


def _find_roles(grid: Grid, options: ReadOptions) -> base.Candidates:
    if _has_item_fields(grid, options):
        return {"item": [(COLUMN,)]}
    roles: base.Candidates = {}
    for role, prefix in {"item": "input", "rating": "answer"}.items():
        # If some fields are numbered, the others describe the whole assignment.
        fields = _find_fields(grid, prefix)
        fields = [each for each in [c for c in fields if c.label] or fields if each.values]
        if role == "rating":
            fields = [c for c in fields if not match_name(METADATA, c.name.partition(".")[2])]
        preferred = [column for column in fields if column.is_numeric == (role == "rating")]
        roles[role] = [(column,) for column in preferred or (fields if role == "rating" else [])]
    return roles


FORMAT = base.Format(
    name="an MTurk batch file",
    signature=("workerid",),
    is_match=lambda grid, _: bool(_find_fields(grid, "answer")),
    row_kind="Answers",
    prepare=_split_trials,
    metadata=r"(?!(input|answer)\.).*",
    answer_prefix="answer.",
    status_rules=(base.StatusRule("assignmentstatus", "rejected", "as rejected"),),
    role_columns={"rater": "workerid"},
    find_roles=_find_roles,
    split_heading=lambda column: ("", column.name.partition(".")[2]),
    get_group=lambda grid: base.get_first_value(grid, "title"),
)
