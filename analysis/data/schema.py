"""The schema of the ratings table, which every reader returns and every analysis starts from."""

import unicodedata
from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import BoolArray
from normstudy.analysis.data.pair_names import get_default_pair, resolve_pairs
from normstudy.analysis.data.provenance import Provenance
from normstudy.errors import NormstudyError, format_list
from normstudy.study.schema import Pair, Study


class ColumnRole(Enum):
    """Which ratings tables have a column."""

    REQUIRED = "required"  # every validated table
    TRIAL = "trial"  # optional; read from any file that has it
    DESIGN = "design"  # optional; only from normstudy's survey and its exports, apart from `tuple`


class Column(NamedTuple):
    """A column's role, and its description in the codebook of an export."""

    role: ColumnRole
    description: str


_REQUIRED, _TRIAL, _DESIGN = ColumnRole.REQUIRED, ColumnRole.TRIAL, ColumnRole.DESIGN
# In the column order of collected ratings.
SCHEMA = {
    "category": Column(_REQUIRED, "The set of items that was rated"),
    "feature": Column(_REQUIRED, "The property on which the items were rated"),
    "rater": Column(_REQUIRED, "The rater's pseudonym, or (item means) for a source of only means"),
    "item": Column(_REQUIRED, "What was rated"),
    "rating": Column(
        _REQUIRED,
        "The answer; higher is nearer the feature's high end. In a best-worst trial, 1 is the item "
        "chosen as highest, -1 that chosen as lowest, and 0 any other",
    ),
    "position": Column(_TRIAL, "The item's position in the order that the rater saw"),
    "milliseconds": Column(
        _TRIAL,
        "Response time; in our survey, since the trial began or, in a list, the prior answer",
    ),
    "repetition": Column(_DESIGN, "1 for an item's first showing, 2 for its retest (not in norms)"),
    "tuple": Column(_DESIGN, "The number of a best-worst trial's tuple in the rater's list"),
    "participant": Column(
        _DESIGN, "Pseudonym of a person, who can be several raters; the join key"
    ),
    "list": Column(_DESIGN, "The assigned list; a participant is a separate rater on each list"),
    "swapped": Column(_DESIGN, "Whether the ends were swapped; the rating is already recoded"),
    "failed_checks": Column(_TRIAL, "Attention checks that the rater failed in this task"),
    "control_value": Column(_TRIAL, "The known value of a control item"),
    "webdriver": Column(_TRIAL, "1 if the rater's browser reported automation, otherwise 0"),
    "untrusted_events": Column(_TRIAL, "Input events in this task that a script generated"),
    "away_seconds": Column(_TRIAL, "Time for which the task's tab was hidden or out of focus"),
    "copy_events": Column(_TRIAL, "Times that the rater copied text from the task page"),
    "wording_version": Column(_DESIGN, "The version of the wording that the rater saw, from 1"),
    "n_unknown": Column(_DESIGN, "Items of the pair that the rater did not know"),
    "decision": Column(
        _DESIGN,
        "Overrides the rules: excluded or kept by the researcher, or rejected on the recruiting "
        "service",
    ),
    "decided_at": Column(_DESIGN, "When the decision was recorded, in UTC"),
    "decision_reason": Column(_DESIGN, "The researcher's reason, as typed; never exported"),
}

COLUMNS = [name for name, column in SCHEMA.items() if column.role is _REQUIRED]
TRIAL_COLUMNS = [name for name, column in SCHEMA.items() if column.role is _TRIAL]
DESIGN_COLUMNS = [name for name, column in SCHEMA.items() if column.role is _DESIGN]
DECISION_COLUMNS = ["decision", "decided_at", "decision_reason"]
PAIR_COLUMNS = list[str](Pair._fields)
NAME_COLUMNS = [name for name in COLUMNS if name != "rating"]
REQUIRED_COLUMNS = [name for name in COLUMNS if name not in PAIR_COLUMNS]  # these have no default

SHOWING_COLUMNS = ["repetition", "tuple"]  # they distinguish one rater's rows for one item

FIRST_SHOWING, RETEST = 1, 2  # the values of `repetition`
MAX_ABS_RATING = 1e12
ITEM_MEANS = "(item means)"  # the rater of a file that has only means


def validate_ratings(
    ratings: pd.DataFrame, *, study: Study | None = None, provenance: Provenance | None = None
) -> pd.DataFrame:
    """Validate and normalize a ratings table.

    Parameters
    ----------
    ratings
        One row per answer, with at least `REQUIRED_COLUMNS`.
    study
        Supplies the category and feature where `ratings` has no such column.
    provenance
        The provenance of `ratings`. Its `unresolved_pairs` are renamed for `study`.

    Returns
    -------
    DataFrame
        A copy with names as text, ratings as floats and no missing rating. `COLUMNS` come first,
        and all other columns are kept.

    Raises
    ------
    NormstudyError
        If a column or a name is missing, a rating or a best-worst trial is invalid, a rating is
        repeated, or there is no rating.
    """
    _validate_columns(ratings)
    defaults = get_default_pair(study)._asdict()
    table = ratings.assign(**{name: defaults[name] for name in PAIR_COLUMNS if name not in ratings})
    table["rating"] = _convert_ratings(table["rating"])
    table = _convert_showing_columns(table[table["rating"].notna()])
    if select_first_showings(table).empty:
        raise NormstudyError("There are no ratings to analyse.")
    # The names are categorical during the checks, which then need not hash them again.
    table = table.assign(**{name: _normalize_names(table[name]) for name in NAME_COLUMNS})
    if study and provenance and provenance.unresolved_pairs:
        codes, pairs = pd.MultiIndex.from_frame(table[PAIR_COLUMNS]).factorize()
        resolved = resolve_pairs(map(Pair._make, pairs), provenance.unresolved_pairs, study)
        names = pd.DataFrame(resolved).take(codes).set_axis(table.index)
        table = table.assign(**{name: _normalize_names(names[name]) for name in PAIR_COLUMNS})
    validate_unique_ratings(table)
    _validate_trials(table)
    is_mean = table["rater"] == ITEM_MEANS
    if is_mean.any() and is_mean.groupby([table["category"], table["feature"]]).nunique().max() > 1:
        raise NormstudyError("A category-feature pair has both item means and raters. Give one.")
    table = table.assign(**{name: _decode_names(table[name]) for name in NAME_COLUMNS})
    return table[[*COLUMNS, *table.columns.drop(COLUMNS)]].reset_index(drop=True)


def encode_names(ratings: pd.DataFrame) -> pd.DataFrame:
    """Return a validated table with categorical names, which are faster to group and to hash."""
    return ratings.astype(dict.fromkeys(NAME_COLUMNS, "category"))


def validate_unique_ratings(ratings: pd.DataFrame) -> None:
    """Raise NormstudyError if a rater has two ratings of one item in one pair and showing."""
    keys = [*NAME_COLUMNS, *ratings.columns.intersection(SHOWING_COLUMNS)]
    duplicates = ratings[ratings.duplicated(keys)]
    if len(duplicates):
        category, feature, rater, item = duplicates[NAME_COLUMNS].iloc[0]
        raise NormstudyError(
            f'Rater "{rater}" rated "{item}" more than once on {Pair(category, feature)} '
            f"(duplicates in total: {len(duplicates):,}). Keep one of each. If they are different "
            "participants or features, rename them, or name the distinguishing column in --columns."
        )


def select_first_showings(ratings: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that are not retests. Only they count in cleaning and in the norms."""
    return ratings[~find_retest_rows(ratings)] if "repetition" in ratings else ratings


def find_retest_rows(ratings: pd.DataFrame) -> BoolArray:
    """Return the mask of the rows that are an item's second showing to a rater."""
    if "repetition" not in ratings:
        return np.zeros(len(ratings), bool)
    return (ratings["repetition"] == RETEST).to_numpy()


def find_best_worst_rows(ratings: pd.DataFrame) -> BoolArray:
    """Return the mask of the rows that belong to a best-worst trial."""
    if "tuple" not in ratings:
        return np.zeros(len(ratings), bool)
    return ratings["tuple"].notna().to_numpy()


def find_answer_rows(ratings: pd.DataFrame) -> BoolArray:
    """Return a mask of one row for each answer, which for a best-worst trial is its best item."""
    return ~find_best_worst_rows(ratings) | (ratings["rating"] == 1).to_numpy()


def concat_by_key[Key: (Pair, str)](
    tables: Mapping[Key, pd.DataFrame], keys: list[str] = PAIR_COLUMNS
) -> pd.DataFrame:
    """Concatenate `tables`, with each row's mapping key in leading columns named `keys`."""
    return pd.concat(tables, names=keys).reset_index(keys).reset_index(drop=True)


def _validate_columns(ratings: pd.DataFrame) -> None:
    if not isinstance(ratings, pd.DataFrame):
        raise NormstudyError(
            f"ratings should be a DataFrame, got {type(ratings).__name__}. "
            "To read a file, use read_ratings(path)."
        )
    if len(duplicates := ratings.columns[ratings.columns.duplicated()]):
        raise NormstudyError(f"ratings has more than one column named {format_list(duplicates)}.")
    if missing := [name for name in REQUIRED_COLUMNS if name not in ratings]:
        raise NormstudyError(
            f"ratings has no column named {format_list(missing)}. It needs one row per answer, "
            f"with rater, item and rating. Its columns are {format_list(ratings.columns)}."
        )


def _convert_ratings(ratings: pd.Series) -> np.ndarray:
    if ratings.dtype.kind in "mMc":
        raise NormstudyError(f'Column "rating" should be plain numbers, got {ratings.dtype}.')
    numbers = pd.to_numeric(ratings, errors="coerce").to_numpy(float, na_value=np.nan)
    invalid = ratings[ratings.notna().to_numpy() & ~(np.abs(numbers) <= MAX_ABS_RATING)]
    if len(invalid):
        raise NormstudyError(
            f'Row {invalid.index[0]} has the rating "{invalid.iloc[0]}", which is not a number '
            f"within ±{MAX_ABS_RATING:g}. Correct it, or make it NaN if there was no answer."
        )
    return numbers


def _convert_showing_columns(ratings: pd.DataFrame) -> pd.DataFrame:
    for name in ratings.columns.intersection(SHOWING_COLUMNS):
        numbers = pd.to_numeric(ratings[name], errors="coerce").astype(float)
        is_tuple = name == "tuple"
        is_valid = numbers % 1 == 0 if is_tuple else numbers.isin([FIRST_SHOWING, RETEST])
        if len(invalid := ratings.loc[ratings[name].notna() & ~is_valid, name]):
            rule = "a whole number" if is_tuple else "1 (first showing) or 2 (retest)"
            raise NormstudyError(
                f'Row {invalid.index[0]} has the {name} "{invalid.iloc[0]}", which is not {rule}. '
                "Correct it, or rename the column if it means something else."
            )
        numbers = numbers if is_tuple else numbers.fillna(FIRST_SHOWING)
        ratings = ratings.assign(**{name: numbers if numbers.hasnans else numbers.astype(int)})
    return ratings


def _validate_trials(ratings: pd.DataFrame) -> None:
    """Check that best-worst pairs have only trials, each with one best and one worst item."""
    is_choice = find_best_worst_rows(ratings)
    if not is_choice.any():
        return
    kinds = ratings[PAIR_COLUMNS].assign(is_choice=is_choice).drop_duplicates()
    if len(mixed := kinds.loc[kinds.duplicated(PAIR_COLUMNS), PAIR_COLUMNS]):
        raise NormstudyError(
            f"{Pair(*mixed.iloc[0])} has both best-worst trials and ratings (rows with and without "
            "a tuple). Give them different feature names."
        )
    rows = ratings[is_choice]
    keys = [*PAIR_COLUMNS, "rater", *rows.columns.intersection(SHOWING_COLUMNS)]
    rating = rows["rating"]
    counts = rows[keys].assign(best=rating == 1, worst=rating == -1, chosen=rating != 0)
    totals = counts.groupby(keys).transform("sum")
    # All are 0 if one item was chosen as both best and worst.
    is_invalid = (totals != [1, 1, 2]).any(axis=1) & (totals["chosen"] > 0)
    if is_invalid.any():
        row = rows[is_invalid].iloc[0]
        values = rating[(rows[keys] == row[keys]).all(axis=1)]
        raise NormstudyError(
            f'Tuple {row["tuple"]:g} of rater "{row["rater"]}" on {Pair(*row[PAIR_COLUMNS])} has '
            f"the ratings {', '.join(f'{value:g}' for value in values)}. A best-worst trial needs "
            "one 1 (best), one -1 (worst), and 0 for each other item."
        )


def _normalize_names(names: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(names, use_na_sentinel=False)
    texts = distinct.astype(str).fillna("")
    normalized = pd.Index([unicodedata.normalize("NFC", text).strip() for text in texts], dtype=str)
    if (is_missing := normalized == "").any():
        raise NormstudyError(
            f"Row {names.index[is_missing[codes]][0]} has a rating but no {names.name}. pandas "
            'reads "null" and "NA" as missing: use read_ratings(path), or keep_default_na=False.'
        )
    return pd.Series(pd.Categorical(normalized).take(codes), names.index)


def _decode_names(names: pd.Series) -> pd.Series:
    return pd.Series(names.cat.categories.take(names.cat.codes.to_numpy()), names.index, copy=False)
