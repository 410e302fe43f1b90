"""Participants' pseudonyms, and their facts: the columns that are not in the ratings' schema."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from normstudy.analysis.data.provenance import Provenance
from normstudy.analysis.data.schema import DECISION_COLUMNS, ITEM_MEANS, PAIR_COLUMNS, SCHEMA
from normstudy.errors import NormstudyError
from normstudy.io.numbers import is_number

MAX_CHANCE_DISTINCT = 3  # so few people can all give different replies to an ordinary question
MAX_DISTINCT_PROPORTION = 0.8


def list_participant_columns(ratings: pd.DataFrame) -> list[str]:
    """Return the names of the questions and imported columns that `ratings` has."""
    return [name for name in ratings if isinstance(name, str) and name not in SCHEMA]


def get_participant_values(
    ratings: pd.DataFrame, name: str, keys: Sequence[str] = ("rater",)
) -> pd.Series:
    """Look up one fact about each rater.

    Parameters
    ----------
    ratings
        A ratings table.
    name
        One of its columns.
    keys
        The columns that identify a rater. An id can be a different person in each pair.

    Returns
    -------
    Series
        Each rater's value, indexed by `keys`. It is missing if the rater gave none.

    Raises
    ------
    NormstudyError
        If a rater has several values.
    """
    groups = ratings[name].groupby([ratings[key] for key in keys])
    if (is_varying := groups.transform("nunique") > 1).any():
        rows = ratings[is_varying].groupby(list(keys)).ngroup() == 0
        first, second, *_ = ratings.loc[is_varying, name][rows].dropna().unique()
        raise NormstudyError(
            f'Column "{name}" needs one value for each rater, but one has "{first}" and '
            f'"{second}". If files give one id to different people, add --columns '
            "rater=COLUMN+@file. If it describes the items, make it the category or the feature."
        )
    return groups.first().astype(object)


def is_identifying(values: pd.Series) -> bool:
    """Check whether one fact of each person is like an id or free text: hardly any two agree."""
    texts = values.dropna().astype(str)
    is_numeric = texts.map(is_number).sum() > len(texts) / 2
    is_distinct = texts.nunique() > max(MAX_CHANCE_DISTINCT, MAX_DISTINCT_PROPORTION * len(texts))
    return bool(is_distinct and not is_numeric)


def add_replies(
    ratings: pd.DataFrame, replies: pd.DataFrame, questions: Iterable[str] = ()
) -> pd.DataFrame:
    """Add a column for each question, except one that has the name of a column in the schema.

    Parameters
    ----------
    ratings
        A ratings table.
    replies
        The columns `rater`, `question` and `reply`, where `rater` is the participant's pseudonym.
        With `category` and `feature`, a reply holds only in that pair.
    questions
        Questions that get a column even if nobody has replied.
    """
    names = [
        n
        for n in dict.fromkeys([*questions, *replies["question"]])
        if n not in SCHEMA and n not in ratings
    ]
    if not names:
        return ratings
    keys = [*replies.columns.intersection(PAIR_COLUMNS), "rater"]
    first = replies.drop_duplicates([*keys, "question"])
    wide = first.pivot(index=keys, columns="question", values="reply").reindex(columns=names)
    return add_participant_columns(ratings, wide)


def extract_replies(ratings: pd.DataFrame) -> pd.DataFrame:
    """Return the facts in `ratings` as the table that `add_replies` takes.

    It has a row for each pair only if some id's facts differ between pairs.

    Raises
    ------
    NormstudyError
        If a rater has several values of a fact within one pair.
    """
    if not (names := list_participant_columns(ratings)):
        return pd.DataFrame()
    people = ratings.assign(rater=ratings.get("participant", ratings["rater"]))
    keys = [*PAIR_COLUMNS, "rater"]
    wide = pd.DataFrame({name: get_participant_values(people, name, keys) for name in names})
    by_rater = wide.groupby("rater")
    if (by_rater.nunique(dropna=False) == 1).all(axis=None):
        wide = by_rater.first()
    replies = wide.melt(var_name="question", value_name="reply", ignore_index=False)
    return replies.dropna().reset_index()


def add_decision_columns(raters: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    """Add to a table of raters whichever of `DECISION_COLUMNS` the ratings have."""
    names = ratings.columns.intersection(DECISION_COLUMNS)
    return raters.assign(
        **{name: raters["rater"].map(get_participant_values(ratings, name)) for name in names}
    )


def add_participant_columns(ratings: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Add the columns of `values`, indexed by participant after any pair, as categoricals."""
    ids = ratings.get("participant", ratings["rater"])
    has_pairs = values.index.nlevels > 1
    keys = pd.MultiIndex.from_frame(ratings[PAIR_COLUMNS].assign(rater=ids)) if has_pairs else ids
    codes, participants = keys.factorize()
    rows = values.reindex(participants).astype(object).astype("category")
    table = ratings.copy(deep=False)
    for name in rows.columns:
        table[name] = rows[name].array.take(codes)
    return table


def assign_pseudonyms(ratings: pd.DataFrame, provenance: Provenance) -> dict[str, str]:
    """Number the raters by a hash of their ratings.

    The same ratings always get the same pseudonyms. The ids are not an input, so neither a list of
    ids nor the row order identifies a rater.

    Parameters
    ----------
    ratings
        A ratings table.
    provenance
        Its provenance. If that has `has_pseudonyms`, every name maps to itself.

    Returns
    -------
    dict
        The pseudonym of each rater.
    """
    if provenance.has_pseudonyms:
        return {rater: rater for rater in ratings["rater"].unique()}
    hashes = pd.util.hash_pandas_object(ratings[[*PAIR_COLUMNS, "item", "rating"]], index=False)
    order = hashes.groupby(ratings["rater"], sort=False).sum().sort_values(kind="stable").index
    raters = [rater for rater in order if rater != ITEM_MEANS]
    width = len(str(len(raters)))
    pseudonyms = {rater: f"rater-{number:0{width}}" for number, rater in enumerate(raters, start=1)}
    return {ITEM_MEANS: ITEM_MEANS, **pseudonyms}


def replace_rater_ids(
    ratings: pd.DataFrame, provenance: Provenance
) -> tuple[pd.DataFrame, Provenance]:
    """Return the table with pseudonyms for its raters, sorted by them, and its new provenance.

    Raises
    ------
    NormstudyError
        If another column would still identify the raters.
    """
    if provenance.has_pseudonyms:
        return ratings, provenance
    for name in list_participant_columns(ratings):
        facts = ratings[["rater", name]].drop_duplicates()
        if is_identifying(facts[name]) or (facts[name].astype(str) == facts["rater"]).all():
            raise NormstudyError(
                f'Column "{name}" could identify participants, since almost each has their own '
                "value, so it cannot be exported. Remove it from --participant-columns or --by."
            )
    pseudonyms = assign_pseudonyms(ratings, provenance)
    unknown = sorted(
        (category, feature, pseudonyms[rater], item)
        for category, feature, rater, item in provenance.unknown_answers
        if rater in pseudonyms
    )
    table = ratings.assign(rater=ratings["rater"].map(pseudonyms))
    table = table.sort_values([*PAIR_COLUMNS, "rater", "item"], ignore_index=True)
    return table, replace(provenance, has_pseudonyms=True, unknown_answers=tuple(unknown))
