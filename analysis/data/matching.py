"""Match the names in a ratings table to those in the study file, and report the mismatches."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from normstudy.analysis.data.schema import PAIR_COLUMNS, validate_unique_ratings
from normstudy.errors import format_list
from normstudy.names import normalize_name
from normstudy.study.items.category import Category
from normstudy.study.schema import Pair, Study


def apply_study_spelling(ratings: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Respell categories, features and items as in the study file.

    This reverts changes of letter case and spacing, such as a spreadsheet's TRUE for "true".

    Parameters
    ----------
    ratings
        A validated ratings table.
    study
        The study whose spellings are used. Names that it lacks are unchanged.

    Returns
    -------
    DataFrame
        A copy of `ratings`.

    Raises
    ------
    NormstudyError
        If the new spellings give a rater two ratings of one item.
    """
    categories, features = _index_names(study.categories), _index_names(study.features)
    item_ids = {name: _index_items(category) for name, category in study.categories.items()}
    indices = {"category": [categories], "feature": [features], "item": [*item_ids.values()]}
    if not any(_has_misspellings(ratings[column], indices[column]) for column in indices):
        return ratings.copy(deep=False)  # saves hashing and copying a large table's names
    table = ratings.assign(
        category=_replace_spellings(ratings["category"], categories),
        feature=_replace_spellings(ratings["feature"], features),
    )
    table["item"] = pd.concat(
        _replace_spellings(items, item_ids.get(str(name), {}))
        for name, items in table.groupby("category")["item"]
    )
    validate_unique_ratings(table)
    return table


def describe_unmatched_names(ratings: pd.DataFrame, study: Study | None) -> list[str]:
    """Describe the names that differ between the ratings and the study file.

    Parameters
    ----------
    ratings
        A validated ratings table, or any table of its `category`, `feature` and `item` names.
    study
        Without one, only the items that have several spellings are reported.

    Returns
    -------
    list of str
        One note for each kind of mismatch in each category.
    """
    rated_pairs = {Pair(*names) for names in ratings[PAIR_COLUMNS].drop_duplicates().to_numpy()}
    unrated = [pair for pair in study.pairs if pair not in rated_pairs] if study else []
    notes = [f"In the study file, but without ratings: {format_list(unrated)}."] if unrated else []
    for name, items in ratings.groupby("category")["item"]:
        rated = set(np.asarray(items))
        mismatches = {"Spelt in more than one way, and analysed separately": _find_variants(rated)}
        if study and name in study.categories:
            listed = set(study.categories[str(name)].items)
            mismatches["Rated, but unmatched in the study file"] = rated - listed
            mismatches["In the study file, but not rated"] = listed - rated
        notes += [
            f"{label} ({name}): {format_list(sorted(words), limit=50)}."
            for label, words in mismatches.items()
            if words
        ]
    return notes


def _index_names(names: Iterable[str]) -> dict[str, str]:
    return {normalize_name(name): name for name in names}


def _index_items(category: Category) -> dict[str, str]:
    """Map each item's normalized id to its id, and likewise its displayed text if unique."""
    texts = [
        (normalize_name(text), entry.id)
        for entry in category.entries
        if entry.text and len(entry.parts) == 1
        for text in {entry.text, entry.parts[0].plain_text or ""}
    ]
    counts = Counter(text for text, _ in texts)
    return {text: item for text, item in texts if counts[text] == 1} | _index_names(category.items)


def _has_misspellings(names: pd.Series, indices: list[dict[str, str]]) -> bool:
    keys = {name: normalize_name(name) for name in set(np.asarray(names))}
    return any(index.get(key, name) != name for index in indices for name, key in keys.items())


def _replace_spellings(names: pd.Series, spellings: dict[str, str]) -> pd.Series:
    replacements = {name: spellings.get(normalize_name(name), name) for name in names.unique()}
    return names.map(replacements).astype(str)


def _find_variants(items: set[str]) -> set[str]:
    """Return each group of items with the same normalized name, joined by slashes."""
    groups = defaultdict(list)
    for item in sorted(items):
        groups[normalize_name(item)].append(item)
    return {" / ".join(variants) for variants in groups.values() if len(variants) > 1}
