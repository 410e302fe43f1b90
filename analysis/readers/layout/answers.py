"""Reshape a grid to one row per answer, once the roles of its columns are known."""

from collections import Counter

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import IndexArray
from normstudy.analysis.data.schema import ITEM_MEANS, NAME_COLUMNS
from normstudy.analysis.readers.layout import candidates, selection, values
from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.options import COLUMN, FILE, MEASURE_ROLES, ROW
from normstudy.analysis.readers.questions import QuestionError, build_choice
from normstudy.analysis.readers.table import numbers, texts
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.grid import Grid
from normstudy.io.formula_guard import is_corrupted_name
from normstudy.names import normalize_name

_UNNAMED_ROLES = ("rating", "mean", "best", "worst", "options", "participant_columns")


def extract_answers(layout: Layout) -> pd.DataFrame:
    """Reshape a layout's grid to one row per answer.

    Returns
    -------
    DataFrame
        A column for each role, which is categorical if it is text; `reverse_coded`; the indices
        `row` into the grid and `column` into `layout.rating_columns`; and `rating`, which may be
        `values.UNKNOWN` or `values.UNREADABLE`.

    Raises
    ------
    NormstudyError
        If a rating or a measure is invalid.
    """
    origin, import_log = layout.grid.origin, layout.options.import_log
    matrix = values.read_values(layout)
    is_answer = ~np.isnan(matrix)
    counts = is_answer.sum(axis=1)
    row = np.repeat(np.arange(len(matrix), dtype=np.int32), counts)
    column = np.tile(np.arange(matrix.shape[1], dtype=np.int32), len(matrix))
    ratings, index = matrix.ravel(), pd.RangeIndex(len(row))
    if len(row) < matrix.size:
        ratings, column = ratings[is_answer.ravel()], column[is_answer.ravel()]
    answers: dict[str, object] = {"rating": ratings, "row": row, "column": column}
    answers["reverse_coded"] = np.zeros(len(row), bool)
    if "mean" in layout.roles:
        answers["rater"] = texts.repeat_text(ITEM_MEANS, index)
    headings = _read_headings(layout)
    for name in headings.keys() & {"question", "block"}:
        answers[name] = texts.build_texts(column, headings[name])

    def read_part(role: str, part: Column | str) -> pd.Series:
        if isinstance(part, Column):
            return texts.build_texts(np.repeat(part.codes, counts), part.cells.cat.categories)
        if part == COLUMN:
            return texts.build_texts(column, headings.get(role, headings["name"]))
        if part == ROW:
            return texts.build_texts(
                row, [f"{origin.stem} row {n}" for n in layout.grid.row_numbers]
            )
        return texts.repeat_text(origin.path.stem if part == FILE else origin.stem, index)

    for role, parts in layout.roles.items():
        if role in MEASURE_ROLES:
            name = "milliseconds" if role == "seconds" else role
            answers[name] = values.read_measure(layout, role, is_answer)
        elif role not in _UNNAMED_ROLES:
            answers[role] = texts.join_texts([read_part(role, part) for part in parts])
    label = "rows with no rating"
    import_log.add_count(label.capitalize(), int((counts == 0).sum()), methods_label=label)
    import_log.add_names("Columns not read as ratings", (c.name for c in layout.unused if c.name))
    return pd.DataFrame(answers, copy=False)


def validate_names(answers: pd.DataFrame, layout: Layout) -> None:
    """Raise NormstudyError if a name of one of `answers` is missing or corrupted."""
    row = answers["row"].to_numpy()
    for role in answers.columns.intersection(NAME_COLUMNS):
        if "" in answers[role].cat.categories and (is_missing := answers[role] == "").any():
            raise _build_missing_name_error(layout, role, row[is_missing])
    for role in ("rater", "item"):
        if not texts.contains_any(answers[role], "+", "#"):
            continue
        if (is_corrupted := texts.match_texts(answers[role], is_corrupted_name)).any():
            name = answers[role][is_corrupted].iloc[0]
            problem = f'a spreadsheet replaced the {role}\'s name with "{name}".'
            raise layout.grid.build_error(
                row[is_corrupted][0], f"{problem} {numbers.RECOVERY_HINT}"
            )


def read_participant_column(layout: Layout, unfiltered: Grid, name: str) -> pd.Series:
    """Return the text of column `name` for each row of `layout`, empty where it is missing.

    Experiment tools write a reply on one row only, which is usually not a rating. So an empty
    cell takes the value of the rater's other rows in `unfiltered`, if those agree.
    """
    if not unfiltered.find(name):
        return layout.grid.repeat_text("")
    codes, parts = values.list_codes(layout), layout.roles.get("rater", (COLUMN,))

    def clear_missing(text: str) -> str:
        is_marker = numbers.is_missing(text) and text.lower() != "none"  # "None" can be a reply
        return "" if is_marker or numbers.normalize_code(text) in codes else text

    def get_raters(grid: Grid) -> np.ndarray:
        ids = [grid.columns[column.index].cells for column in layout.get_columns("rater")]
        return texts.join_texts(ids or [grid.repeat_text("")]).to_numpy()

    own, replies = (grid.get_column(name).map(clear_missing) for grid in (layout.grid, unfiltered))
    if all(own.distinct) or {ROW, COLUMN} & set(parts):
        return own.cells
    groups = replies.cells.astype(object).where(replies.match(bool)).groupby(get_raters(unfiltered))
    agreed = groups.first()[groups.nunique() == 1].reindex(get_raters(layout.grid), fill_value="")
    return own.cells.astype(object).where(own.match(bool), agreed.to_numpy())


def _build_missing_name_error(layout: Layout, role: str, rows: IndexArray) -> QuestionError:
    text = (
        f"{layout.grid.origin}, row {layout.grid.row_numbers[rows[0]]}: there is a rating but no "
        f"{role} ({len(rows):,} in all). Name every row and column."
    )
    if role == "rater" and COLUMN in layout.roles["item"]:
        return QuestionError(text, build_choice("Each row is a rater", columns=f"rater={ROW}"))
    if role == "rater" and layout.format.default_rater:
        return QuestionError(text, build_choice("Each file is a rater", columns=f"rater={FILE}"))
    if column := layout.find_column(role):
        text += f" If those are not ratings, add --drop '{layout.grid.get_reference(column)}='."
    return QuestionError(text)


def _read_headings(layout: Layout) -> dict[str, list[str]]:
    """Return each rating column's name and, if its heading has them, block, item and question."""
    columns, options = layout.rating_columns, layout.options
    headings = {"name": [column.name for column in columns]}
    families = candidates.group_families(columns if COLUMN in layout.roles["item"] else [])
    blocks = {c: pattern for pattern in families if "*" in pattern for c in families[pattern]}
    if len(set(blocks.values())) > 1:
        headings["block"] = [blocks.get(column, "") for column in columns]
    if layout.roles["item"] != (COLUMN,) or options.names:
        return headings
    if layout.is_plain and (options.extract or "feature" in layout.roles):
        return headings
    if parts := selection.split_headings(layout, columns):
        questions, items = map(list, zip(*parts, strict=True))
        return headings | {"item": items} | ({"question": questions} if all(questions) else {})
    counts, runs = Counter[str](), []
    for name in map(normalize_name, headings["name"]):
        counts[name] += 1
        runs.append(f"block {counts[name]}")
    if len(counts) > 1 and min(counts.values()) > 1:
        options.import_log.add_note("The headings repeat, so each run of them is a feature.")
        headings["question"] = runs
    return headings
