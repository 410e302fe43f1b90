"""Ask about the columns that have no role, where they contradict the reading."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy.special import fdtrc

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.layout.candidates import MAX_SCALE_POINTS
from normstudy.analysis.readers.layout.values import UNREADABLE
from normstudy.analysis.readers.options import COLUMN, ReadOptions, format_values
from normstudy.analysis.readers.questions import (
    ImportChoice,
    QuestionError,
    build_choice,
    format_recoding,
    shorten,
)
from normstudy.analysis.readers.table import column_names, numbers, texts
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.column_names import (
    CHECK_WORDING,
    CHECK_WORDS,
    PRACTICE,
    PRACTICE_OR_CHECK,
    match_name,
)
from normstudy.errors import format_list

_CHECK_WORD = re.compile("|".join(CHECK_WORDS))  # much faster than CHECK_WORDING
_WORD = re.compile(r"[^\W\d]{2}")
_MAX_LEVELS = 12
_MAX_TEXT_SCREENS = 30
_MAX_NUMERIC_LEVELS = 4  # more suggest a second response, such as a confidence rating
_MIN_EXPLAINED = 0.25  # the proportion of the variance within items, adjusted for chance
_MAX_P = 1e-4


@dataclass(frozen=True)
class UnreadColumns:
    """The layouts from which a table of answers was read, in the order of its column `source`."""

    layouts: Sequence[Layout]

    @property
    def has_rater_rows(self) -> bool:
        return COLUMN in self.layouts[0].roles["item"]

    def get_source(self, role: str) -> str:
        """Return the value for `role` in --columns that gives the current reading."""
        layout = next((each for each in self.layouts if role in each.roles), None)
        return layout.format_parts(layout.roles[role]) if layout else ""

    def iter_columns(self, ratings: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
        """Yield the reference to each unread column, and its value for each of `ratings`."""
        unread = list(map(_find_unread_columns, self.layouts))
        for name in dict.fromkeys(name for columns in unread for name in columns):
            cells = (
                columns[name].cells if name in columns else layout.grid.repeat_text("")
                for layout, columns in zip(self.layouts, unread, strict=True)
            )
            yield name, self.select_rows(cells, ratings)

    def select_rows(self, columns: Iterable[pd.Series], ratings: pd.DataFrame) -> pd.Series:
        """Return the value for each of `ratings`, from `columns`, one for each layout's grid."""
        offsets = np.cumsum([0, *(layout.grid.row_count for layout in self.layouts)])
        rows = offsets[ratings["source"].to_numpy()] + ratings["row"].to_numpy()
        return pd.Series(texts.concat_texts(columns).array.take(rows), ratings.index, copy=False)

    def build_split_choices(self, name: str, levels: list[str]) -> list[ImportChoice]:
        """Return the choices that make column `name` part of the feature, and of the item."""
        examples = format_list(map(shorten, levels), limit=4)
        return [
            build_choice(
                f'"{name}" ({examples}) distinguishes {role}s',
                columns=f"{role}={'+'.join(filter(None, [self.get_source(role), name]))}",
            )
            for role in ("feature", "item")
        ]


def validate_marked_rows(
    ratings: pd.DataFrame, unread: UnreadColumns, options: ReadOptions
) -> None:
    """Raise QuestionError if a column or a wording seems to mark practice trials or checks."""
    labels = {c.name: c.label for layout in unread.layouts for c in layout.rating_columns}
    for name, column in (("item", ratings["item"]), *unread.iter_columns(ratings)):
        if options.has_filter(name, option="keep") or (name != "item" and options.has_filter(name)):
            continue
        if name == "item" and not (
            any(labels.values()) or texts.contains_any(column, *CHECK_WORDS)
        ):
            continue
        counts = texts.count_values(column)
        has_kinds = len(counts) <= _MAX_LEVELS or match_name(column_names.TRIAL_KIND, name)
        marked = [
            text
            for text in counts
            if name != "item" and has_kinds and match_name(PRACTICE_OR_CHECK, text)
        ]
        if is_flag := match_name(PRACTICE_OR_CHECK, name):
            marked += filter(column_names.is_true, counts)
        if not (marked or options.has_filter("item", option="keep")):
            marked = [text for text in counts if _is_worded_as_check(labels.get(text) or text)]
            # Wording that most items have is the task's instruction.
            marked = marked if 2 * len(marked) <= len(counts) else []
        if not 0 < (count := sum(counts[text] for text in marked)) < len(ratings):
            continue
        choices = [
            build_choice("Read them all", keep=f"{name}=*"),
            build_choice(f"Skip those {count:,}", drop=f"{name}={format_values(marked)}"),
        ]
        if is_flag and not match_name(PRACTICE, name):  # it may mean that the check was passed
            others = f"Skip the other {len(ratings) - count:,}"
            choices.append(build_choice(others, keep=f"{name}={format_values(marked)}"))
        # Only practice is suggested for skipping, and only if it is a small part of each task.
        is_practice = all(match_name(PRACTICE, text) for text in ([name] if is_flag else marked))
        is_marked = pd.Series(texts.match_texts(column, marked.__contains__), ratings.index)
        if is_practice and is_marked.groupby(ratings["rater"]).mean().quantile(0.75) < 0.5:
            choices.insert(0, choices.pop(1))
        listed = format_list(shorten(text, 70) for text in marked)
        raise QuestionError(
            f"{count:,} of {len(ratings):,} ratings have the value {listed} in "
            f'"{name}". Are they practice trials or attention checks?',
            *choices,
        )


def validate_numeric_answers(ratings: pd.DataFrame, unread: UnreadColumns) -> None:
    """Raise QuestionError if an answer has no number, offering any column that sets those apart."""
    is_text = (ratings["rating"] == UNREADABLE).to_numpy()
    if not is_text.any():
        return
    positions = ratings.loc[is_text, ["source", "column", "row"]].to_numpy().tolist()
    cells = [
        (layout.grid, layout.rating_columns[number], row)
        for source, number, row in sorted(positions)
        for layout in [unread.layouts[source]]
    ]
    counts, choices = Counter(column[row] for _, column, row in cells), []
    if len(counts) <= 2 * MAX_SCALE_POINTS:
        description = "Give each its number, or else the word missing or unknown"
        choices.append(build_choice(description, recode=format_recoding(counts)))
    # A column may set apart the screens that ask for text, such as a comment.
    for name, column in unread.iter_columns(ratings) if not is_text.all() else ():
        levels = texts.list_values(column[is_text])
        is_separating = texts.match_texts(column, set(levels).__contains__) == is_text
        if len(levels) <= _MAX_TEXT_SCREENS and is_separating.all():
            choice = build_choice("They are not ratings", drop=f"{name}={format_values(levels)}")
            choices.insert(len(choices) if len(counts) <= MAX_SCALE_POINTS else 0, choice)
            break
    listed = format_list((f'"{shorten(text, 60)}" ({n:,})' for text, n in counts.items()), limit=30)
    advice = "" if choices else " Correct them, or select other rows or columns."
    grid, first, row = cells[0]
    raise QuestionError(
        f"{len(cells):,} of {len(ratings):,} answers are not numbers: {listed}. The first is in "
        f'{grid.origin.name}, row {grid.row_numbers[row]}, column "{shorten(first.name)}".{advice}',
        *choices,
    )


def validate_unsplit_items(
    ratings: pd.DataFrame, unread: UnreadColumns, options: ReadOptions
) -> None:
    """Raise QuestionError if an item's ratings differ by an unread column, and note conditions."""
    splits: list[tuple[bool, float, str, list[str]]] = []
    residuals = None
    for name, column in unread.iter_columns(ratings):
        levels = list(texts.count_values(column))
        if _has_item_variants(ratings, column, levels) and not options.has_filter(name):
            problem = f'One item has several values of "{name}", which is not read.'
            if not (options.extract or options.names):  # these define the items explicitly
                raise _build_split_question(problem, name, levels, unread, is_feature=False)
            options.import_log.add_note(problem)
        is_design = _is_design_column(name)
        is_numeric = all(numbers.extract_numeral(level) for level in filter(None, levels))
        max_levels = _MAX_NUMERIC_LEVELS if is_numeric and not is_design else _MAX_LEVELS
        if not 1 < len(levels) <= max_levels:
            continue
        if residuals is None:
            keys = texts.combine_codes(ratings[role] for role in (*PAIR_COLUMNS, "item"))
            items = pd.factorize(keys)[0]
            raters, values = texts.split_codes(ratings["rater"])[0], ratings["rating"].to_numpy()
            residuals = _center_values(_center_values(_center_values(values, items), raters), items)
        cells = pd.factorize(items * len(column.cat.categories) + column.cat.codes.to_numpy())[0]
        if cells.max() == items.max():  # a property of the items
            continue
        if match_name(column_names.CONDITION, name) and not options.pool:
            # The groups of a Latin square are its lists, which share only their fillers.
            if cells.max() - items.max() > items.max() * (len(levels) - 1) / 2:
                _log_pooled_conditions(ratings, name, column, options)
            are_features = all(map(options.is_feature, levels))
            if are_features and not options.has_filter(name, option="keep"):
                problem = f'The values of "{name}", which is not read, are named like features.'
                raise _build_split_question(problem, name, levels, unread, is_feature=True)
        if not _is_function_of(column, values) and (
            explained := _test_split(residuals, items, cells)
        ):
            splits.append((not _is_function_of(column, raters), explained, name, levels))
    if splits and not (options.pool or options.has_filter(*(s[2] for s in splits), option="keep")):
        _, explained, name, levels = max(splits, key=lambda split: (round(split[1], 2), split[0]))
        problem = (
            f'The ratings of one item differ by "{name}", which is not read. It explains '
            f"{explained:.0%} of their variance."
        )
        is_feature = unread.has_rater_rows or all(map(options.is_feature, levels))
        raise _build_split_question(problem, name, levels, unread, is_feature=is_feature)


def _is_worded_as_check(text: str) -> bool:
    return bool(_CHECK_WORD.search(text.lower()) and CHECK_WORDING.search(text))


def _has_item_variants(ratings: pd.DataFrame, column: pd.Series, levels: list[str]) -> bool:
    """Return whether `column` has several texts for an item, as a Latin square's sentences are.

    Each text must belong to one item, and be shown to several raters.
    """
    items, pairs = ratings["item"], [ratings[name] for name in (*PAIR_COLUMNS, "item")]
    if not (2 < len(levels) <= len(ratings) / 2 and all(map(_WORD.search, levels))):
        return False
    if not items.nunique() < len(levels) == texts.count_combinations([items, column]):
        return False
    return texts.count_combinations([*pairs, column]) > texts.count_combinations(pairs)


def _build_split_question(
    text: str, name: str, levels: list[str], unread: UnreadColumns, *, is_feature: bool
) -> QuestionError:
    choices = unread.build_split_choices(name, levels)
    pooling = build_choice("Pool them", keep=f"{name}=*")
    return QuestionError(text, *(choices if is_feature else choices[::-1]), pooling)


def _find_unread_columns(layout: Layout) -> dict[str, Column]:
    """Omit a survey's other questions, which have a wording, unlike the variables of its design."""
    is_survey = layout.format.row_kind == "Responses"
    return {
        layout.grid.get_reference(column): column
        for column in layout.free
        if column.name
        and (not is_survey or column.label in ("", column.name) or _is_design_column(column.name))
    }


def _is_design_column(name: str) -> bool:
    return match_name(column_names.GROUPING, name) or match_name(column_names.CONDITION, name)


def _center_values(values: FloatArray, groups: np.ndarray) -> FloatArray:
    means = np.bincount(groups, values) / np.maximum(np.bincount(groups), 1)
    return np.asarray(values - means[groups])


def _is_function_of(column: pd.Series, keys: np.ndarray) -> bool:
    return bool(column.cat.codes.groupby(keys).nunique().max() == 1)


def _test_split(residuals: FloatArray, items: np.ndarray, cells: np.ndarray) -> float:
    """Return the proportion of variance that `cells` explain within `items`, or 0 if small."""
    between_df, within_df = cells.max() - items.max(), len(cells) - cells.max() - 1
    total, within = np.sum(residuals**2), np.sum(_center_values(residuals, cells) ** 2)
    if within_df < between_df / 2 or total < 1e-9:
        return 0
    explained = 1 - (within / within_df) / (total / (between_df + within_df))
    ratio = max(total - within, 0) / between_df / (max(within, 1e-12) / within_df)
    is_split = explained > _MIN_EXPLAINED and fdtrc(between_df, within_df, ratio) < _MAX_P
    return float(explained) if is_split else 0


def _log_pooled_conditions(
    ratings: pd.DataFrame, name: str, column: pd.Series, options: ReadOptions
) -> None:
    groups = (
        ratings.groupby(column)
        .agg({"rater": "nunique", "rating": "mean"})
        .sort_index(key=lambda i: i.astype(str))
    )
    summaries = (f"{level} (n = {n:,}, mean {mean:.2f})" for level, n, mean in groups.itertuples())
    options.import_log.add_note(
        f'The norms pool raters who differ in "{name}": {format_list(summaries)}. For separate '
        f"norms, add --columns 'feature={name}', or select one with --keep '{name}=VALUE'."
    )
