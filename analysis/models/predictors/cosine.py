"""Predict the rating of a two-part item, such as a word pair, by the cosine of its parts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.embedding import Embedder
from normstudy.analysis.models.interface import Model, Predictions, RatingQuery, format_notes
from normstudy.analysis.models.lookup import Match, describe_inexact_matches
from normstudy.analysis.stats.correlation import compute_cosines

_WORD = re.compile(r"\w+(?:['\u2019-]\w+)*")


@dataclass(frozen=True)
class CosinePredictor:
    """Predicts the cosine between the vectors of an item's two texts. It uses no anchor words."""

    embedder: Embedder

    @property
    def name(self) -> str:
        return f"the cosine of the two parts in {self.embedder.name}"

    def predict(self, queries: Sequence[RatingQuery]) -> Predictions:
        texts = {text for query in queries for parts in query.parts for text in parts}
        matches = self.embedder.embed(texts)
        notes = format_notes(describe_inexact_matches(matches))
        # Word vectors have no token such as "bank.", so a sentence is retried as its words.
        stripped = {text: " ".join(_WORD.findall(text)) for text in texts - matches.keys()}
        if stripped := {text: words for text, words in stripped.items() if words not in ("", text)}:
            retried = self.embedder.embed(set(stripped.values()))
            hits = {text: retried[words] for text, words in stripped.items() if words in retried}
            notes += format_notes({"Given to the model without punctuation": sorted(hits)})
            matches |= hits
        values = {
            query.pair: compute_text_cosines(query.parts or [()] * len(query.items), matches)
            for query in queries
        }
        fingerprints = self.embedder.compute_fingerprints()
        return Predictions(
            values, notes, {}, fingerprints, cosine_methods=dict.fromkeys(values, self.name)
        )


def create_cosine_predictor(model: Model) -> CosinePredictor | None:
    """Return the predictor that uses the embedder of `model`, or None if it has none."""
    embedder = getattr(model, "embedder", None)
    return CosinePredictor(embedder) if embedder else None


def compute_text_cosines(
    text_pairs: Sequence[Sequence[str]], matches: Mapping[str, Match]
) -> FloatArray:
    """Return the cosine of each of `text_pairs`, or NaN unless `matches` has its two texts."""
    known = [i for i, texts in enumerate(text_pairs) if sum(t in matches for t in texts) == 2]
    cosines = np.full(len(text_pairs), np.nan)
    if known:
        sides = ([matches[text_pairs[index][side]].vector for index in known] for side in (0, 1))
        cosines[known] = compute_cosines(*sides).round(12)  # so that pairs of one word tie
    return cosines
