"""jsPsych data: one row per trial, of which only some are ratings."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from normstudy.analysis.readers.formats import base
from normstudy.analysis.readers.options import FILE, ReadOptions
from normstudy.analysis.readers.questions import QuestionError, build_choice
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.column_names import ROLE_NAMES
from normstudy.analysis.readers.table.grid import Grid
from normstudy.analysis.readers.table.numbers import is_missing
from normstudy.analysis.readers.table.rows import SkipRule
from normstudy.analysis.readers.table.text_files import format_json_cell, parse_json_cell
from normstudy.analysis.readers.table.texts import combine_codes, count_values

_RESPONSE_COLUMNS = ("response", "responses", "button_pressed")  # the last two before version 7


def _get_experiment_name(grid: Grid) -> str:
    """Return the file's stem if it has several raters, and otherwise its directory's name."""
    has_several_raters = any(len(c.values) > 1 for c in grid.find_columns(ROLE_NAMES["rater"]))
    return grid.origin.stem if has_several_raters else grid.origin.path.resolve().parent.name


def _unpack_responses(grid: Grid, _: ReadOptions) -> Grid:
    """Make one row per question. A survey page's response maps question names to answers."""
    texts = [""] * grid.row_count
    for column in filter(None, map(grid.find, _RESPONSE_COLUMNS)):
        pairs = zip(texts, column.cells.tolist(), strict=True)
        texts = [new if is_missing(old) else old for old, new in pairs]
    responses = list(map(parse_json_cell, texts))
    pages = [response if isinstance(response, dict) else {"": response} for response in responses]
    grid = grid.take(np.repeat(np.arange(len(pages)), list(map(len, pages))))
    derived = {
        "response": [answer for page in pages for answer in page.values()],
        "question_name": [name for page in pages for name in page],
    }
    columns = list(grid.columns)
    for name, values in derived.items():
        column = Column.from_cells(map(format_json_cell, values), name)
        if not (old := grid.find(name)):
            columns.append(column)
        elif column.values:
            columns[old.index] = replace(column, name=old.name)
    return grid.set_columns(columns)


def _find_other_trials(grid: Grid, options: ReadOptions) -> Iterator[SkipRule]:
    """Select sliders, or else Likert pages. Buttons are ambiguous, as one may be "Continue"."""
    if options.has_filter("trial_type", option="keep"):
        return
    types, responses = grid.get_column("trial_type"), grid.get_column("response")
    counts = count_values(types.cells[responses.match(re.compile(r"\d").search)])
    sliders = [name for name in counts if "slider" in name.lower()]
    selected = sliders or [name for name in counts if "likert" in name.lower()]
    if not selected:  # the answers may be labels
        counts = count_values(types.cells[~responses.match(is_missing)])
    limit = max(sum(counts[name] for name in selected), 3)
    if any(counts[name] > limit for name in counts if name not in selected):
        choices = (
            build_choice(
                f"The {counts[name]:,} with answers such as "
                + ", ".join(t[:20] for t in responses.take(types.match(name.__eq__)).values[:5]),
                keep=f"trial_type={name}",
            )
            for name in sorted(counts, key=lambda name: -counts[name])
        )
        raise QuestionError(f"Which trials of {grid.origin.name} are the ratings?", *choices)
    yield SkipRule("as not ratings", ~types.match(selected.__contains__))


def _find_roles(grid: Grid, _: ReadOptions) -> base.Candidates:
    """The stimulus is usually an HTML page, so it is the item only if no other column is."""
    stimuli, questions = (
        list[base.Parts]((column,) for column in grid.find_columns(name) if len(column.values) > 1)
        for name in ("stimulus", "questionname")
    )
    roles = {"rating": base.find_parts(grid, "rating") or base.find_parts(grid, "response")}
    if questions and not base.find_parts(grid, ROLE_NAMES["feature"]):
        roles["feature"] = questions
    if not grid.find("item"):
        named = grid.find_columns(f"(?!stimulus$)({ROLE_NAMES['item']})")
        # A button's stimulus may be an instruction page, so the user must confirm it.
        has_buttons = any("button" in name for name in grid.get_column("trial_type").values)
        roles["item"] = [(column,) for column in named if column.values and not column.is_numeric]
        roles["item"] = roles["item"] or ([] if has_buttons else [*stimuli, *questions][:1])
    if not base.find_parts(grid, "questionname") and not grid.find_columns("milliseconds|rtms"):
        roles["milliseconds"] = base.find_parts(grid, "rt")
    return roles


def _add_positions(grid: Grid, roles: base.Roles, _: ReadOptions) -> tuple[Grid, base.Roles]:
    rows = grid.repeat_text("")
    raters = combine_codes([rows, *(c.cells for c in base.select_columns(roles["rater"]))])
    positions = (rows.groupby(raters).cumcount() + 1).astype(str)
    return grid, roles | {"position": (Column.from_cells(positions),)}


FORMAT = base.Format(
    name="jsPsych data",
    signature=("trialtype", "trialindex|timeelapsed|internalnodeid"),
    row_kind="Trials",
    prepare=_unpack_responses,
    metadata=(
        "trial_index|time_elapsed|internal_node_id|plugin_version|rt|success|timeout|failed_.*"
        "|view_history|question_order|slider_start|responses|button_pressed|key_press"
    ),
    find_skipped_rows=_find_other_trials,
    find_roles=_find_roles,
    reply_columns=("questionname", "response"),
    default_rater=FILE,
    has_markup=True,
    derive_columns=_add_positions,
    get_group=_get_experiment_name,
)
