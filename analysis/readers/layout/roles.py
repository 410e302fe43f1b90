"""Assign roles to a grid's columns: from the options, then the format, then conventional names."""

import re
from dataclasses import replace

import numpy as np

from normstudy.analysis.data.schema import NAME_COLUMNS, PAIR_COLUMNS, REQUIRED_COLUMNS
from normstudy.analysis.readers.formats.base import Parts, select_columns, take_rows
from normstudy.analysis.readers.layout import candidates, orientation, selection, stimuli
from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.options import COLUMN, FILE, ROW, SHEET, format_values
from normstudy.analysis.readers.questions import (
    ImportChoice,
    QuestionError,
    build_choice,
    format_recoding,
)
from normstudy.analysis.readers.table import numbers, texts
from normstudy.analysis.readers.table.column import Column, parse_table
from normstudy.analysis.readers.table.column_names import ROLE_NAMES, SUMMARY
from normstudy.analysis.readers.table.grid import MissingColumnError
from normstudy.errors import NormstudyError

_MAX_CHOICES = 8
_PROMPT_COLUMNS = ("prompt", "question", "pennelementname")
_SUMMARY_NAMES = {
    spelling + suffix
    for name in (*SUMMARY.pattern.split("|"), "StDev")
    for spelling in (name, name.title(), name.upper())
    for suffix in ("", ":")
}
_DESCRIPTIONS: dict[Column | str, str] = {
    FILE: "Each file is one",
    ROW: "Each row is one",
    COLUMN: "Each column is one",
}


def complete_layout(layout: Layout, table_count: int) -> Layout:
    """Find the roles and rating columns of a prepared and filtered grid, one of `table_count`.

    Raises
    ------
    QuestionError
        If they are ambiguous.
    NormstudyError
        If --columns or --rating-columns does not fit the grid.
    """
    format, options = layout.format, layout.options
    layout = _assign_named_roles(_assign_given_roles(layout))
    if means := _find_means(layout):
        layout = replace(layout, roles={r: p for r, p in layout.roles.items() if r != "rater"})
        layout = layout.assign(mean=tuple(means))
        layout = layout.assign(feature=(COLUMN,)) if len(means) > 1 else layout
        if "item" not in layout.roles and (names := orientation.find_row_names(layout)):
            layout = layout.assign(item=(names,))
    elif format.row_kind == "Responses" and layout.roles.keys().isdisjoint(["rating", "item"]):
        layout = layout.assign(item=(COLUMN,))
    elif layout.is_plain and "rating" not in layout.roles and not layout.uses_headings:
        layout = orientation.orient_table(layout, table_count)
    has_several = options.rating_columns or layout.uses_headings or format.row_kind == "Responses"
    needs = {"rating": not (has_several or means), "rater": not means, "item": True}
    for role in filter(needs.get, needs):
        if role not in layout.roles and role not in format.derived_roles:
            layout = layout.assign(**{role: _infer_role(layout, role, table_count)})
    _validate_width(layout)
    layout = stimuli.extract_items(layout)
    if format.derive_columns:
        grid, roles = format.derive_columns(layout.grid, layout.roles, options)
        layout = replace(layout, grid=grid, roles=roles)
    if len(columns := layout.get_columns("rating")) > 1:  # each trial has its rating in one of them
        columns = [Column.from_cells(texts.join_texts([column.cells for column in columns]))]
    columns = means or columns or selection.select_rating_columns(layout)
    if len(columns) > 1 and not layout.uses_headings:
        layout = layout.assign(feature=(*layout.roles.get("feature", ()), COLUMN))
    layout = replace(layout, rating_columns=columns)
    if layout.roles["item"] == (COLUMN,) and layout.is_plain:
        orientation.validate_uncrossed_names(layout)
    if not format.derived_roles:
        _validate_no_summary_rows(layout)
    return _assign_implied_roles(_skip_rows_without_item(layout))


def _assign_given_roles(layout: Layout) -> Layout:
    options = layout.options
    names = {role: text for role, text in options.columns.items() if role != "mean"}
    roles = {role: layout.resolve_parts(text) for role, text in names.items()}
    sources = [parts for parts in roles.values() if isinstance(parts[0], Column)]
    if len(set(sources)) < len(sources):
        raise NormstudyError(f"--columns gives one column two roles in {names}. Give one.")
    for role in roles.keys() - {*NAME_COLUMNS, "labels"}:
        if not all(isinstance(part, Column) for part in roles[role]):
            raise NormstudyError(f"--columns must give a column for {role}, got {names[role]}.")
    if options.rating_columns:
        roles.pop("rating", None)
    # A column that identifies the rater keeps that role.
    named = filter(None, map(layout.grid.find, options.participant_columns))
    facts = (column for column in named if not re.fullmatch(ROLE_NAMES["rater"], column.key))
    return layout.assign(**roles, participant_columns=tuple(facts))


def _assign_named_roles(layout: Layout) -> Layout:
    format, options = layout.format, layout.options
    defaults, skipped = format.list_defaults(layout.grid, options), {*format.derived_roles}
    if options.rating_columns or layout.uses_headings or "mean" in options.columns:
        skipped.add("rating")
    if "seconds" in layout.roles:
        skipped.add("milliseconds")
    for role in dict.fromkeys([*(() if format.row_kind == "Responses" else ROLE_NAMES), *defaults]):
        if role in layout.roles or role in skipped:
            continue
        if role in defaults:
            used = set(layout.get_columns(*layout.roles))
            matches = [parts for parts in defaults[role] if used.isdisjoint(parts)]
        else:
            matches = candidates.find_named_columns(role, layout.free)
        if matches and role != "rater" and layout.is_plain and orientation.has_item_columns(layout):
            others = (c for c in layout.free if role in PAIR_COLUMNS and not c.is_numeric)
            matches = candidates.find_named_columns(role, others)
        if len(matches) > 1 and not (role == "rater" and _are_equivalent(matches)):
            raise _build_question(layout, role, matches)
        layout = layout.assign(**{role: matches[0]}) if matches else layout
    return layout


def _are_equivalent(matches: list[Parts]) -> bool:
    """Return whether the columns partition the rows identically."""
    first, *others = select_columns(parts[0] for parts in matches)
    return all(np.array_equal(first.codes, column.codes) for column in others)


def _find_means(layout: Layout) -> list[Column]:
    if text := layout.options.columns.get("mean"):
        columns = select_columns(layout.resolve_parts(text))
        return [column for column in columns if "*" not in text or column.is_numeric]
    has_answers = layout.options.rating_columns or layout.roles.keys() & {"rater", "rating"}
    if has_answers or not layout.is_plain:
        return []
    if len(means := orientation.find_mean_columns(layout)) > 1:
        raise _build_question(layout, "mean", [tuple(means), *((column,) for column in means)])
    return means


def _infer_role(layout: Layout, role: str, table_count: int) -> Parts:
    """Return the source of a required role that no name gives, if only one is possible."""
    format, options = layout.format, layout.options
    if role == "rater":
        ids = [column for column in layout.free if column.key == "id"]
        if ids and len(ids[0].values) < layout.grid.row_count:
            return (ids[0],)
        if options.pool and "rating" in {*layout.roles, *format.derived_roles}:
            return (SHEET,)
        if format.default_rater:
            return (format.default_rater,)
    has_row_names = role != "rating" and layout.uses_headings and "feature" not in options.columns
    if has_row_names and (names := orientation.find_row_names(layout)):
        return (names,)
    others = [column for column in layout.free if column.name and not column.is_metadata]
    if role == "item" and layout.is_plain and len(others) == 1 and not others[0].is_numeric:
        return (others[0],)
    ranked = candidates.rank_candidates(layout, role)
    if role == "rater" and table_count > 1:
        ranked.sort(key=lambda parts: parts != (FILE,))
    elif role == "rater":
        ranked[_MAX_CHOICES - 2 : -2] = []
    if not ranked:
        raise MissingColumnError(f"{layout.grid.origin} has no column that could hold the {role}.")
    raise _build_question(layout, role, ranked)


def _build_question(layout: Layout, role: str, matches: list[Parts]) -> QuestionError:
    grid, choices = layout.grid, list[ImportChoice]()
    if role in REQUIRED_COLUMNS and (FILE,) not in matches:
        matches = sorted(matches, key=[*candidates.rank_candidates(layout, role), *matches].index)
    if role == "item" and len(matches) > 1:  # such as word1 and word2
        pair = candidates.sort_columns(select_columns((*matches[0], *matches[1])))
        if len({re.sub(r"\d", "0", grid.get_reference(column)) for column in pair}) == 1:
            matches = [tuple(pair), *matches]
    for parts in matches[:_MAX_CHOICES]:
        columns, sources, keywords = select_columns(parts), {role: parts}, {}
        description = _DESCRIPTIONS.get(parts[0]) or candidates.describe_columns(columns)
        # Later questions follow only the first choice, so the others carry what they would ask.
        if role == "rating" and choices and (labels := _list_labels(columns[0])):
            keywords["recode"] = format_recoding(labels)
            items = candidates.rank_candidates(layout.assign(**sources), "item")
            sources |= {"item": items[0]} if items and "item" not in layout.roles else {}
        text = format_values(f"{r}={layout.format_parts(p)}" for r, p in sources.items())
        choices.append(build_choice(description, columns=text, **keywords))
    if role == "rating":
        defaults = layout.format.list_defaults(grid, layout.options).get(role, ())
        own = select_columns(part for parts in defaults for part in parts)
        if len(columns := own or selection.find_answer_columns(layout)) > 1:
            text = candidates.format_selection(grid, columns)
            choice = build_choice("Several, each of which is a feature", rating_columns=text)
            is_one_scale = np.ptp([column.summary.high for column in columns]) <= 1
            choices.insert(0 if own or is_one_scale else len(choices), choice)
    return QuestionError(f"Which column of {grid.origin.name} holds the {role}?", *choices)


def _list_labels(column: Column) -> list[str]:
    """Return the texts without a number in `column`, if it has as few values as a scale."""
    answers = column.answers if len(column.values) <= candidates.MAX_SCALE_POINTS else []
    return [text for text in answers if not numbers.extract_numeral(text, is_rating=True)]


def _skip_rows_without_item(layout: Layout) -> Layout:
    """An experiment's other screens, such as a questionnaire, have no item."""
    columns = layout.get_columns("item")
    has_trials = layout.format.row_kind in ("Trials", "Answers")
    if not has_trials or tuple(columns) != layout.roles["item"]:
        return layout
    if (has_item := np.any([column.match(bool) for column in columns], axis=0)).all():
        return layout
    count = sum((~c.match(numbers.is_missing) & ~has_item).sum() for c in layout.rating_columns)
    label = "answers on screens without an item"
    layout.options.import_log.add_count(f"Skipped {label}", int(count), methods_label=label)
    grid, roles = take_rows(layout.grid, layout.roles, has_item)
    columns = [column.take(has_item) for column in layout.rating_columns]
    return replace(layout, grid=grid, roles=roles, rating_columns=columns)


def _assign_implied_roles(layout: Layout) -> Layout:
    """Find a participant id beside the tool's own, and a prompt that distinguishes features."""
    grid, roles, items = layout.grid, layout.roles, layout.find_column("item")
    if layout.format.get_group and "rater" not in layout.options.columns:
        ids = [c for c in grid.find_columns(ROLE_NAMES["rater"]) if len(c.values) > 1]
        if ids := [column for column in ids if column in layout.free]:
            layout = layout.assign(participant=(max(ids, key=lambda c: len(c.values)),))
    if not (items and "rating" in roles and roles.keys().isdisjoint(["feature", "question"])):
        return layout
    for column in (each for each in layout.free if each.key in _PROMPT_COLUMNS):
        # A prompt that many items share is a feature. One that names its item is not.
        keys = [each.cells for each in (*layout.get_columns("rater"), column)]
        is_repeated = len(keys) > 1 and texts.count_combinations(keys) <= grid.row_count / 2
        if all(column.distinct) and (is_repeated or len(column.values) <= len(items.values) / 2):
            return layout.assign(question=(column,))
    return layout


def _validate_width(layout: Layout) -> None:
    """A cell beyond the header may mean that a separator inside a value has shifted its row."""
    grid, last = layout.grid, layout.grid.columns[-1]
    if last.name or not layout.is_plain:
        return
    is_filled = last.match(bool)
    if is_filled.mean() > 0.9 and last in layout.unused:
        grid.validate_width()
    if "rating" in layout.roles and "rating" not in layout.options.columns and is_filled.any():
        columns = f"rating={layout.format_parts(layout.roles['rating'])}"
        raise QuestionError(
            f"Row {grid.row_numbers[is_filled][0]} of {grid.origin.name} has more cells than the "
            "header has names. If a value contains the separator, put quotes around it.",
            build_choice("The extra cells are not part of the table", columns=columns),
        )


def _validate_no_summary_rows(layout: Layout) -> None:
    """The words "total" and "mean" can also be items, so the row's values must match as well."""
    grid, columns = layout.grid, layout.rating_columns
    # A single rating often equals the mean of the others by chance.
    statistics = ["sum"] if "rating" in layout.roles else ["sum", "mean", "median", "std", "count"]
    # A last row with several fractions matches by chance too rarely to need a usual name.
    last_values = {numbers.parse_answer(column[-1]) for column in columns}
    has_fractions = sum(value % 1 > 0 for value in last_values) > 2
    for names in dict.fromkeys([*layout.get_columns("item", "rater"), grid.columns[0]]):
        named = {name for name in _SUMMARY_NAMES if name in names.cells.cat.categories}
        if not (named := named or ({names[-1]} if has_fractions else set())):
            continue
        reference, is_named = grid.get_reference(names), names.match(named.__contains__)
        if layout.options.has_filter(reference, option="keep"):
            return
        if (~is_named).sum() < 2:
            continue
        table = parse_table(columns)
        has_name = named <= _SUMMARY_NAMES
        summaries = table[~is_named].agg([*statistics] if has_name else ["mean"])
        tolerance = 0.05 if has_name and len(columns) > 2 else 0.005  # others can match by chance
        for row in np.flatnonzero(is_named).tolist():
            is_close = np.isclose(summaries, table.iloc[row], atol=tolerance, equal_nan=True)
            if is_close.all(axis=1).any():
                raise QuestionError(
                    f'Row {grid.row_numbers[row]} of {grid.origin.name}, "{names[row]}", seems to '
                    "summarize the other rows.",
                    build_choice("It does", drop=f"{reference}={names[row]}"),
                    build_choice("It is an ordinary row", keep=f"{reference}=*"),
                )
