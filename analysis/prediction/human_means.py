"""Compute the item means on which a Gaussian process is trained."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from normstudy.analysis.by_pair import build_frame
from normstudy.analysis.cleaning import CleanedPair, clean
from normstudy.analysis.data.provenance import get_provenance
from normstudy.analysis.designs.choice_matrix import ChoiceMatrix
from normstudy.analysis.models.interface import format_notes
from normstudy.analysis.norms import compute_item_norms
from normstudy.defaults import Cleaning
from normstudy.errors import NormstudyError, format_list
from normstudy.study.responses import Scale
from normstudy.study.responses.likert import MAX_LIKERT_POINTS
from normstudy.study.responses.slider import Slider
from normstudy.study.schema import Pair, Study


class TrainingData(NamedTuple):
    """One pair's mean ratings by item, and the bounds of their response scale."""

    means: pd.Series
    bounds: tuple[float, float]


def compute_training_data(
    ratings: pd.DataFrame, study: Study, cleaning: Cleaning | None, seed: int
) -> tuple[dict[Pair, TrainingData], list[str]]:
    """Clean `ratings`, and compute the item means of each usable pair.

    Parameters
    ----------
    ratings
        A ratings table.
    study
        Defines the pairs to use.
    cleaning, seed
        As for `clean`.

    Returns
    -------
    training_data
        By pair.
    notes
        On the import, the unused pairs, and rated items that are not in `study`.

    Raises
    ------
    NormstudyError
        If no rated pair is in `study`.
    """
    provenance = get_provenance(ratings)
    cleaned = clean(ratings, method=cleaning, seed=seed, study=study)
    undefined = [pair for pair in cleaned if pair not in study.pairs]
    if len(undefined) == len(cleaned):
        raise NormstudyError(
            f"The ratings are of {format_list(undefined)}, but the study has "
            f"{format_list(study.pairs)}. Use the ratings' category and feature names in the study."
        )
    dropped = [pair for pair, result in cleaned.items() if result.dropped and pair in study.pairs]
    training_data, unlisted_items = {}, set()
    for pair, result in cleaned.items():
        if pair not in (*undefined, *dropped):
            means = build_frame(compute_item_norms(result)).set_index("item")["mean"].dropna()
            training_data[pair] = TrainingData(
                means, _infer_bounds(result, study.get_scale(pair.feature))
            )
            unlisted_items |= set(means.index).difference(study.categories[pair.category].items)
    names_by_label = {
        "Ratings not used, as the study has no such category-feature pair": undefined,
        "Ratings not used, as their raters do not agree": dropped,
        "Used for fitting, but not in the study file; remove any practice or catch items with "
        "--drop, and correct any misspelt ones": sorted(unlisted_items),
    }
    return training_data, [*provenance.notes, *format_notes(names_by_label, limit=20)]


def _infer_bounds(cleaned: CleanedPair, scale: Scale) -> tuple[float, float]:
    """Infer the response scale's bounds, since imported ratings need not use the study's."""
    ratings = cleaned.kept.rating
    if not len(ratings):
        return -np.inf, np.inf
    if isinstance(cleaned.kept, ChoiceMatrix):
        return -1, 1
    minimum, maximum = ratings.min(), ratings.max()
    is_likert = (ratings % 1 == 0).all() and maximum - minimum < MAX_LIKERT_POINTS
    if is_likert and scale == Slider():
        return minimum, maximum
    is_on_scale = scale.minimum <= minimum and maximum <= scale.maximum
    return (scale.minimum, scale.maximum) if is_on_scale else (-np.inf, np.inf)
