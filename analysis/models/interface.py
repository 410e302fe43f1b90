"""The interface between the analysis and a model."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Protocol

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import Float32Array, FloatArray
from normstudy.analysis.data.fingerprints import Fingerprint
from normstudy.errors import NormstudyError, format_list
from normstudy.study.schema import Feature, Pair


class MissingAnchorError(NormstudyError):
    """An anchor word is not in the model's vocabulary."""


@dataclass(frozen=True)
class RatingQuery:
    """A request to rate the items of one category-feature pair.

    Attributes
    ----------
    pair
        The category and the feature.
    items
        The item texts, as raters saw them.
    anchors
        The feature, with its `low` and `high` anchor words and any question of its own.
    noun
        The singular noun for an item of the category.
    parts
        For a category of two-part items, each item's two texts, or none if it has one part.
    """

    pair: Pair
    items: Sequence[str]
    anchors: Feature
    noun: str = "item"
    parts: Sequence[tuple[str, ...]] = ()

    @property
    def anchor_words(self) -> tuple[str, ...]:
        return (*self.anchors.low, *self.anchors.high)

    def require_anchors(self, vocabulary: Container[str], model_name: str) -> None:
        """Raise `MissingAnchorError` unless every anchor word is in `vocabulary`."""
        if unknown := [f'"{word}"' for word in self.anchor_words if word not in vocabulary]:
            raise MissingAnchorError(
                f"{model_name} does not know these anchor words: {format_list(unknown)} "
                f"(features.{self.pair.feature}). Correct their spelling in the study file, or "
                "use a model that has them."
            )


def format_notes(names_by_label: Mapping[str, Iterable[object]], limit: int = 50) -> list[str]:
    """Format a "label: names." note for each nonempty list, showing at most `limit` names."""
    lists = {label: format_list(names, limit=limit) for label, names in names_by_label.items()}
    return [f"{label}: {names}." for label, names in lists.items() if names]


def split_by_pair(queries: Sequence[RatingQuery], values: FloatArray) -> dict[Pair, FloatArray]:
    """Split `values`, which has one entry for each item of each query, into an array per pair."""
    parts = np.split(values, np.cumsum([len(query.items) for query in queries])[:-1])
    return {query.pair: part for query, part in zip(queries, parts, strict=True)}


@dataclass(frozen=True, eq=False)
class Space:
    """The item and anchor vectors from which one pair's predictions are projected.

    Attributes
    ----------
    items
        The item texts.
    vectors
        The vector of each known item. Pairs may share one mapping.
    low, high
        One row for each anchor word.
    """

    items: Sequence[str]
    vectors: Mapping[str, FloatArray]
    low: FloatArray
    high: FloatArray

    @property
    def axis(self) -> FloatArray:
        """The mean of all high-minus-low differences between anchor vectors."""
        return np.asarray(self.high.mean(axis=0) - self.low.mean(axis=0))

    def get_item_vectors(self) -> FloatArray:
        """Return one row per item, NaN if unknown. Not cached, to save memory on large pools."""
        missing_row = np.full(self.low.shape[1], np.nan)
        return np.array([self.vectors.get(item, missing_row) for item in self.items])


@dataclass(frozen=True)
class Predictions:
    """A model's predicted ratings.

    Attributes
    ----------
    values
        By pair, in the order of the query's items. NaN for an unknown item.
    notes
        Messages for the user.
    spaces
        The vectors that were projected: for every pair of one-part items, or for none.
    fingerprints
        Hashes or revisions that identify the model.
    views
        Computes a pair's feature matrices on demand, each with one row per item.
    cosine_methods
        For each pair of two-part items, the name of the cosine that predicted it.
    item_methods
        Each item's own method, for a model whose method varies between items.
    prompts
        For a hosted model, a row per pair with its version, the dates and the exact prompt.
    """

    values: Mapping[Pair, FloatArray]
    notes: Sequence[str] = ()
    spaces: Mapping[Pair, Space] = field(default_factory=dict)
    fingerprints: Sequence[Fingerprint] = ()
    views: Callable[[Pair], Iterable[FloatArray | Float32Array]] = lambda pair: []
    cosine_methods: Mapping[Pair, str] = field(default_factory=dict)
    item_methods: Mapping[Pair, Sequence[str]] = field(default_factory=dict)
    prompts: pd.DataFrame = field(default_factory=pd.DataFrame)

    def list_unknown_items(self, query: RatingQuery) -> list[str]:
        """Return the items of `query` whose prediction is NaN."""
        return list(compress(query.items, np.isnan(self.values[query.pair]).tolist()))


class Model(Protocol):
    """A predictor of ratings. One that has an `embedder` attribute can score two-part items."""

    @property
    def name(self) -> str:
        """The model and its method, as shown in outputs."""

    def predict(self, queries: Sequence[RatingQuery], /) -> Predictions:
        """Predict all `queries` in one call, so that a large model is loaded only once."""
