"""Best-worst trials: a row has the best item, the worst, and numbered columns of options."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.readers.formats import base
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.analysis.readers.options import ROW, ReadOptions
from normstudy.analysis.readers.table import numbers, rows
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.column_names import BEST, OPTION, ROLE_NAMES, WORST
from normstudy.analysis.readers.table.grid import Grid
from normstudy.errors import NormstudyError, format_list
from normstudy.names import normalize_name
from normstudy.study.responses.best_worst import score_choice

_PATTERNS = {"best": BEST, "worst": WORST, "options": OPTION}
_LABEL_PATTERNS = ("worst(text|label)", "best(text|label)")  # the low end first


class _Trial(NamedTuple):
    """The items that were shown, and the two choices, which are empty if missing."""

    items: list[str]
    best: str
    worst: str

    def compute_scores(self) -> dict[str, int]:
        """An item that is listed twice counts once. One that is best and worst scores 0."""
        items = list(dict.fromkeys(self.items))
        scores = score_choice(
            len(items), worst=items.index(self.worst), best=items.index(self.best)
        )
        return dict(zip(items, scores, strict=True))


def number_tuples(ratings: pd.DataFrame, import_log: ImportLog) -> pd.DataFrame:
    """Replace the keys in `tuple` with numbers, and skip the trials that have lost an item.

    Parameters
    ----------
    ratings
        The answers of all files, after any filter on their items.
    import_log
        Receives the count of the skipped trials.
    """
    if "tuple_size" not in ratings:
        return ratings
    rater_keys = [ratings[name] for name in (*PAIR_COLUMNS, "rater")]
    trials = ratings.groupby([*rater_keys, ratings["tuple"]], sort=False)
    sizes = Column.from_cells(ratings["tuple_size"]).numbers
    is_partial = trials["rating"].transform("count") < sizes
    import_log.add_count(
        "Trials skipped, since one of their items was skipped",
        trials.ngroup()[is_partial].nunique(),
        methods_label="trials that had a skipped item",
    )
    tuples = trials.ngroup().groupby(rater_keys).rank("dense").where(~np.isnan(sizes))
    return ratings.assign(tuple=tuples)[~is_partial]


def _is_table(grid: Grid, options: ReadOptions) -> bool:
    if options.rating_columns or options.columns.keys() & {"item", "rating", "mean"}:
        return False
    return all(role in options.columns or grid.find_columns(_PATTERNS[role]) for role in _PATTERNS)


def _get_experiment_name(grid: Grid) -> str:
    """Return the file's stem: without the id and any numbers, if the file has only one rater."""
    ids = grid.find_columns(ROLE_NAMES["rater"]) or grid.find_columns("id")
    raters = ids[0].values if ids else []
    if len(raters) != 1:
        return grid.origin.stem
    stem = re.sub(rf"(?<![^\W_]){re.escape(raters[0])}(?![^\W_])", "", grid.origin.stem)
    return "_".join(re.findall(r"[^\W\d_]+", stem))


def _find_roles(grid: Grid, _: ReadOptions) -> base.Candidates:
    return {
        "best": [(column,) for column in grid.find_columns(BEST)],
        "worst": [(column,) for column in grid.find_columns(WORST)],
        "options": [tuple(grid.find_columns(OPTION))],
    }


def _expand_trials(grid: Grid, roles: base.Roles, options: ReadOptions) -> tuple[Grid, base.Roles]:
    """Make one row for each item of each trial, rated 1 (best), -1 (worst) or 0."""
    for role in _PATTERNS.keys() - roles.keys():
        raise NormstudyError(
            f"{grid.origin} has best-worst trials, but an option gives their column for {role} "
            f"another role. Remove that option, or add --columns {role}=NAME."
        )
    trials = _read_trials(grid, roles, options)
    is_incomplete = np.array([not all(trial) for trial in trials], bool)
    rule = rows.SkipRule("as lacking a choice", is_incomplete, "lacking a choice")
    grid, roles = base.take_rows(
        grid, roles, rows.apply_rules([rule], len(trials), options, "Trials")
    )
    trials = list(filter(all, trials))
    _validate_trials(grid, trials, options.import_log)
    if roles["rater"] == (ROW,) and "rater" not in options.columns:
        options.import_log.add_note(
            "No column names the raters, so each trial counts as a rater of its own: reliability "
            "compares halves of the trials, and careless raters cannot be found. If a column does, "
            "add --columns rater=NAME. If each file is one rater, add --columns rater=@file."
        )
    scores = [trial.compute_scores() for trial in trials]
    trial_values = {
        # The key tells the trials of a rater's files apart, but not those of two copies of a file.
        "tuple": [json.dumps([index, *sorted(each)]) for index, each in enumerate(scores)],
        "tuple_size": [str(len(each)) for each in scores],
        **({} if "labels" in roles else _read_labels(grid)),
    }
    indices = np.repeat(np.arange(len(scores)), list(map(len, scores)))
    derived = {role: Column.from_cells(each).take(indices) for role, each in trial_values.items()}
    derived["item"] = Column.from_cells(item for each in scores for item in each)
    derived["rating"] = Column.from_cells(str(score) for each in scores for score in each.values())
    grid, roles = base.take_rows(grid, roles, indices)
    return grid, roles | {role: (column,) for role, column in derived.items()}


def _read_trials(grid: Grid, roles: base.Roles, options: ReadOptions) -> list[_Trial]:
    """The options may be all items, or only those not chosen."""
    codes = set(map(numbers.normalize_code, (*options.missing, *options.unknown)))
    choices = [
        ["" if codes and numbers.normalize_code(text) in codes else text for text in texts]
        for texts in _iter_rows([roles["best"][0], roles["worst"][0]])
    ]
    offered = [list(filter(None, row)) for row in _iter_rows(roles["options"])]
    trials = [
        _Trial(items, *(_match_option(text, items) for text in texts))
        for items, texts in zip(offered, choices, strict=True)
    ]
    is_listed = [text in trial.items for trial in trials for text in trial[1:] if text]
    if 2 * sum(is_listed) > len(is_listed):
        return trials
    # Few distinct choices among many items are positions, which would pass for unlisted items.
    distinct_choices = {text for texts in choices for text in texts if text}
    item_count = len({item for items in offered for item in items})
    if 0 < len(distinct_choices) <= len(roles["options"]) < min(item_count, len(trials)):
        raise NormstudyError(
            f"{grid.origin}: the best and worst columns should name items, got only "
            f"{format_list(sorted(distinct_choices))}. Replace each position with its item."
        )
    pairs = zip(offered, choices, strict=True)
    return [_Trial([*dict.fromkeys(texts), *items], *texts) for items, texts in pairs]


def _iter_rows(parts: Iterable[Column | str]) -> Iterator[tuple[str, ...]]:
    return zip(*(column.cells.tolist() for column in base.select_columns(parts)), strict=True)


def _match_option(text: str, items: list[str]) -> str:
    """Return the option that `text` names, in any letter case. "NA" may be one, or no choice."""
    if text in items:
        return text
    matches = [item for item in items if normalize_name(item) == normalize_name(text)]
    if len(matches) == 1:
        return matches[0]
    return "" if numbers.is_missing(text) else text


def _validate_trials(grid: Grid, trials: list[_Trial], import_log: ImportLog) -> None:
    for row, trial in enumerate(trials):
        for choice in (text for text in trial[1:] if text not in trial.items):
            raise grid.build_error(
                row,
                f'the choice "{choice}" is not among the options, {format_list(trial.items)}. '
                "Correct it or, if it marks a missing answer, name it in --missing.",
            )
    import_log.add_count(
        "Trials that list an item more than once, which counts as shown once",
        sum(len(set(trial.items)) < len(trial.items) for trial in trials),
    )
    import_log.add_count(
        "Trials with one item as both best and worst, which scores 0",
        sum(trial.best == trial.worst for trial in trials),
    )


def _read_labels(grid: Grid) -> dict[str, list[str]]:
    """Return the two ends as the `labels` role, which finds raters who had them swapped."""
    ends = [column for pattern in _LABEL_PATTERNS for column in grid.find_columns(pattern)[:1]]
    if len(ends) < len(_LABEL_PATTERNS):
        return {}
    return {"labels": [json.dumps(texts) if all(texts) else "" for texts in _iter_rows(ends)]}


FORMAT = base.Format(
    name="best-worst trials",
    is_match=_is_table,
    row_kind="Trials",
    find_roles=_find_roles,
    default_rater=ROW,
    derived_roles=("item", "rating"),
    derive_columns=_expand_trials,
    get_group=_get_experiment_name,
)
