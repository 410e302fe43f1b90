"""The notes of an analysis on its data, its models and its methods."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from normstudy.analysis.cleaning import CleanedPair
from normstudy.analysis.data.provenance import Provenance
from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.designs.choice_scores import ChoiceScores
from normstudy.analysis.models.interface import Predictions
from normstudy.analysis.stats.inference import MAX_ITEMS_RESAMPLED
from normstudy.errors import format_list
from normstudy.study.items.category import MIN_ITEMS
from normstudy.study.schema import Pair

MAX_MISSING_PROPORTION = 0.2  # above it, a pair's raters are taken to have different lists


def format_model_notes(predictions: Mapping[str, Predictions]) -> list[str]:
    """Return each model's notes, with its name if there are several models."""
    return [
        f"For {name}: {note}" if len(predictions) > 1 else note
        for name, result in predictions.items()
        for note in result.notes
    ]


def format_missing_ratings_note(count: int, provenance: Provenance) -> list[str]:
    """Return the note on `count` rows without a rating, unless it is 0."""
    label = "Rows skipped because they have no rating"
    if provenance.missing_means_unknown:
        label = 'Answers of "I don\'t know this word", skipped'
    return [f"{label}: {count:,}."] if count else []


def classify_incomplete_pairs(
    cleaned: dict[Pair, CleanedPair],
) -> tuple[tuple[Pair, ...], tuple[Pair, ...]]:
    """Return the pairs whose raters saw different items, and those that only lack some answers."""
    missing = {
        pair: 1 - len(m.rating) / (len(m.raters) * np.count_nonzero(m.by_item.count))
        for pair, result in cleaned.items()
        if not (isinstance(result.z, ChoiceScores) or (m := result.z.matrix).is_complete)
    }
    list_pairs = tuple(pair for pair, value in missing.items() if value > MAX_MISSING_PROPORTION)
    return list_pairs, tuple(pair for pair in missing if pair not in list_pairs)


def format_method_notes(
    cleaned: dict[Pair, CleanedPair],
    pairs: pd.DataFrame,
    list_pairs: tuple[Pair, ...],
    incomplete_pairs: tuple[Pair, ...],
) -> list[str]:
    """Describe where a pair's design changed how its statistics were computed."""
    large = pairs.loc[pairs["n_scored"] > MAX_ITEMS_RESAMPLED, PAIR_COLUMNS]
    no_retest_r = (
        pairs.query("n_retests > 0 and retest_r.isna()") if "retest_r" in pairs else pairs[:0]
    )
    linked = {pair for pair, result in cleaned.items() if result.z.linked}
    cases = {
        "Raters saw different items, so z-scores keep the differences between their lists": [
            pair for pair in list_pairs if pair in linked
        ],
        "Raters saw different items, and the paper's z-scores erase any real differences between "
        "their lists; standard cleaning keeps them": [
            pair for pair in list_pairs if pair not in linked
        ],
        "Some answers are missing, so a rater's z-scores allow for which items they rated": [
            pair for pair in incomplete_pairs if pair in linked
        ],
        "Some answers are missing, so a rater's z-scores rest on only the items they rated": [
            pair for pair in incomplete_pairs if pair not in linked
        ],
        "Raters who gave only one value count in n, mean and sd, but have no z-scores": [
            pair for pair, c in cleaned.items() if len(c.z.matrix.raters) < len(c.kept.raters)
        ],
        "Some lists share no item with the others, so their best-worst scores are comparable "
        "only within a list": [
            pair
            for pair, c in cleaned.items()
            if isinstance(c.z, ChoiceScores) and c.kept.label_connected_raters().any()
        ],
        f"Test-retest r needs {MIN_ITEMS} repeated items whose answers vary": [
            Pair(*names) for names in no_retest_r[PAIR_COLUMNS].to_numpy()
        ],
        f"With over {MAX_ITEMS_RESAMPLED:,} items, intervals and p-values come from normal "
        "approximations rather than resampling": [Pair(*names) for names in large.to_numpy()],
    }
    return [f"{text} ({format_list(names)})." for text, names in cases.items() if names]
