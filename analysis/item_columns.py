"""The norms' columns for each item: its texts, the researcher's own, and the wide table."""

import pandas as pd

from normstudy.analysis.codebook import DESCRIPTIONS, MODEL_COLUMNS
from normstudy.names import normalize_name
from normstudy.study.schema import Study

COLLISION_PREFIX = "item_"
WIDE_STATISTICS = ("mean", "sd", "n", "proportion_known")


def get_own_column_names(study: Study | None) -> dict[str, str]:
    """Map each of the researcher's item columns to its name in the norms.

    A name that any of normstudy's tables uses gets `COLLISION_PREFIX`, so that each name has one
    meaning in an export's codebook.
    """
    categories = study.categories.values() if study else ()
    names = dict.fromkeys(name for c in categories for item in c.entries for name in item.columns)
    reserved = {*DESCRIPTIONS, *MODEL_COLUMNS}
    taken, output_names = reserved | set(map(normalize_name, names)), {}
    for name in names:
        output_name = name
        if normalize_name(name) in reserved:
            while normalize_name(output_name) in taken:
                output_name = COLLISION_PREFIX + output_name
            taken.add(normalize_name(output_name))
        output_names[name] = output_name
    return output_names


def add_item_columns(norms: pd.DataFrame, study: Study | None) -> pd.DataFrame:
    """Append the items' texts, if any differs from its id, and the researcher's columns.

    Parameters
    ----------
    norms
        The norms table.
    study
        The study. An item that it lacks has missing values.
    """
    if study is None:
        return norms
    items = [(name, item) for name, c in study.categories.items() for item in c.entries]
    columns: dict[str, list[str | None]] = {}
    if any(item.text not in (None, item.id) or item.text2 for _, item in items):
        columns["text"] = [item.parts[0].text for _, item in items]
    if any(item.text2 for _, item in items):
        columns["text2"] = [item.text2 for _, item in items]
    for name, output_name in get_own_column_names(study).items():
        columns[output_name] = [item.columns.get(name) for _, item in items]
    if not columns:
        return norms
    keys = {"category": [name for name, _ in items], "item": [item.id for _, item in items]}
    return norms.merge(pd.DataFrame({**keys, **columns}, dtype="str"), "left", on=list(keys))


def build_wide_norms(norms: pd.DataFrame, study: Study | None) -> pd.DataFrame:
    """Return the kept pairs' norms as journals publish them, with one row for each item.

    Parameters
    ----------
    norms
        The norms, with their item columns.
    study
        Its own item columns follow the statistics, unless one has a statistic's name.

    Returns
    -------
    DataFrame
        `category, item`, any texts, and `FEATURE_STATISTIC` for each of `WIDE_STATISTICS`.
    """
    keys, kept = ["category", "item"], norms[~norms["dropped"]]
    statistics = [name for name in WIDE_STATISTICS if name in kept and kept[name].notna().any()]
    if not statistics:
        return pd.DataFrame()
    wide = kept.set_index([*keys, "feature"])[statistics].astype(float).unstack()
    columns = {
        f"{feature}_{name}": wide[name, feature].astype("Int64" if name == "n" else float)
        for feature in sorted(kept["feature"].unique())
        for name in statistics
    }
    items = kept.drop_duplicates(keys).set_index(keys).reindex(wide.index)
    own = [name for name in get_own_column_names(study).values() if name not in columns]
    parts = [items.filter(["text", "text2"]), pd.DataFrame(columns), items[own]]
    return pd.concat(parts, axis=1).reset_index()
