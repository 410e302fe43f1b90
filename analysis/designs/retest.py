"""Test-retest correlations, from the items that a rater was shown twice."""

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import Groups
from normstudy.analysis.data.schema import NAME_COLUMNS, find_retest_rows
from normstudy.study.items.category import MIN_ITEMS


def match_retests(ratings: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each answer that was given twice, with its `rating` and its `retest`.

    Parameters
    ----------
    ratings
        A validated ratings table.
    """
    keys = [*NAME_COLUMNS, *ratings.columns.intersection(["tuple"])]
    is_retest, answers = find_retest_rows(ratings), ratings[[*keys, "rating"]]
    retests = answers[is_retest].rename(columns={"rating": "retest"})
    # Selecting the few repeated items first keeps the join small.
    first = answers[~is_retest & answers["item"].isin(retests["item"].unique())]
    return first.merge(retests, on=keys)


def add_retest_columns(table: pd.DataFrame, retests: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Add each row's test-retest correlation.

    Parameters
    ----------
    table
        One row for each distinct value of `keys`.
    retests
        Rows of `match_retests`.
    keys
        The columns that assign `retests` to the rows of `table`.

    Returns
    -------
    DataFrame
        `table` with `n_retests` and Pearson's `retest_r`, which is NaN for fewer than `MIN_ITEMS`
        repeated items or for constant answers.
    """
    matched = retests.merge(table[keys].assign(row=np.arange(len(table))), on=keys)
    rows = Groups(matched["row"].to_numpy(), len(table))
    r = rows.correlate(matched["rating"].to_numpy(), matched["retest"].to_numpy())
    # Many raters' retests of one item would show only whether the raters differ.
    item_counts = np.bincount(matched.drop_duplicates(["row", "item"])["row"], minlength=len(table))
    return table.assign(
        n_retests=rows.count, retest_r=np.where(item_counts >= MIN_ITEMS, r, np.nan)
    )
