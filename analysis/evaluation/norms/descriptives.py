"""Summaries of the norms table: of each pair, of each two features, and of notable items."""

import numpy as np
import pandas as pd

from normstudy.analysis.data.schema import PAIR_COLUMNS, concat_by_key
from normstudy.analysis.evaluation.norms.correlations import correlate_columns
from normstudy.analysis.norms import ITEM_COLUMNS

MAX_LISTED_ITEMS = 10  # of each pair
MAX_CORRELATED_FEATURES = 500  # of one category, since the table grows as their square


def describe_pairs(norms: pd.DataFrame) -> pd.DataFrame:
    """Return the distribution of each pair's item means, and its ratings per item."""
    rated = norms.dropna(subset="mean").astype({"n": "Int64"})
    return (
        rated.groupby(PAIR_COLUMNS, as_index=False)
        .agg(
            n_items=("mean", "size"),
            mean=("mean", "mean"),
            sd=("mean", "std"),
            minimum=("mean", "min"),
            median=("mean", "median"),
            maximum=("mean", "max"),
            skewness=("mean", "skew"),
            mean_sd=("sd", "mean"),
            mean_n=("n", "mean"),
            minimum_n=("n", "min"),
            maximum_n=("n", "max"),
            dropped=("dropped", "first"),
        )
        .astype({"mean_n": float})
    )


def correlate_features(norms: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Correlate the item means of each two kept features of a category.

    Returns
    -------
    tuple
        The table, and a note on each category that has too many features.
    """
    tables, notes = {}, []
    kept = norms.loc[~norms["dropped"], [*ITEM_COLUMNS, "mean"]]
    counts = kept.groupby("category")["feature"].transform("nunique")
    kept = kept[counts > 1]
    columns = [kept[name].to_numpy() for name in ("item", "feature", "mean")]
    for category, rows in sorted(kept.groupby("category").indices.items()):
        item_names, feature_names, values = (column[rows] for column in columns)
        item, items = pd.factorize(item_names, sort=True)
        feature, features = pd.factorize(feature_names, sort=True)
        if len(features) > MAX_CORRELATED_FEATURES:
            notes.append(
                f'The features of "{category}" were not correlated: there are {len(features):,}, '
                f"and the limit is {MAX_CORRELATED_FEATURES}."
            )
            continue
        means = np.full((len(items), len(features)), np.nan)
        means[item, feature] = values
        first, second = np.triu_indices(len(features), 1)
        names = {"feature": features[first], "other_feature": features[second]}
        tables[str(category)] = pd.DataFrame(names | correlate_columns(means, first, second))
    return concat_by_key(tables, ["category"]) if tables else pd.DataFrame(), notes


def find_disputed_items(norms: pd.DataFrame) -> pd.DataFrame:
    """Return each kept pair's items with the largest SD.

    An item with under half of its pair's median `n` is omitted, since its SD is mostly chance.
    """
    counts = norms["n"].astype(float)
    typical = counts.groupby([norms[name] for name in PAIR_COLUMNS]).transform("median")
    return _select_largest(norms, norms["sd"].where(counts >= typical / 2), ["n", "mean", "sd"])


def find_mispredicted_items(norms: pd.DataFrame) -> pd.DataFrame:
    """Return each kept pair's items with the largest absolute residual."""
    return _select_largest(norms, norms["residual"].abs(), ["mean", "fitted", "residual"])


def _select_largest(norms: pd.DataFrame, sizes: pd.Series, columns: list[str]) -> pd.DataFrame:
    order = sizes[(sizes > 1e-9) & ~norms["dropped"]].sort_values(ascending=False, kind="stable")
    largest = norms.loc[order.index, [*ITEM_COLUMNS, *columns]].groupby(PAIR_COLUMNS)
    return largest.head(MAX_LISTED_ITEMS).sort_values(PAIR_COLUMNS, ignore_index=True)
