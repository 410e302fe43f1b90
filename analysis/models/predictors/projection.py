"""Semantic projection (Grand et al. 2022), of isolated words or of words in sentence frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.embedding import Embedder
from normstudy.analysis.models.interface import Predictions, RatingQuery, Space, format_notes
from normstudy.analysis.models.lookup import describe_inexact_matches
from normstudy.study.schema import Pair

Vectors = Mapping[str, FloatArray]

_ITEM_FRAMES = ("{word} ({noun})", "The {noun} is {word}.")
_ANCHOR_FRAMES = ("a very {word} {noun}", "The {noun} is {word}.")


@dataclass(frozen=True)
class ProjectionPredictor:
    """Predicts the dot product of the item's unnormalized vector with the feature's axis."""

    embedder: Embedder

    @property
    def name(self) -> str:
        return f"semantic projection on {self.embedder.name}"

    def predict(self, queries: Sequence[RatingQuery]) -> Predictions:
        matches = self.embedder.embed({p for q in queries for p in (*q.items, *q.anchor_words)})
        vectors = {phrase: match.vector for phrase, match in matches.items()}
        spaces = {query.pair: self._build_space(query, vectors, vectors) for query in queries}
        return self._project(spaces, format_notes(describe_inexact_matches(matches)))

    def _build_space(self, query: RatingQuery, items: Vectors, anchors: Vectors) -> Space:
        query.require_anchors(anchors, self.embedder.name)
        low = np.array([anchors[word] for word in query.anchors.low])
        high = np.array([anchors[word] for word in query.anchors.high])
        return Space(query.items, items, low, high)

    def _project(self, spaces: Mapping[Pair, Space], notes: Sequence[str]) -> Predictions:
        values = {pair: space.get_item_vectors() @ space.axis for pair, space in spaces.items()}
        fingerprints = self.embedder.compute_fingerprints()
        return Predictions(
            values, notes, spaces, fingerprints, lambda pair: [spaces[pair].get_item_vectors()]
        )


class FramedProjectionPredictor(ProjectionPredictor):
    """Embeds each word as the mean over sentence frames that name its category."""

    @property
    def name(self) -> str:
        return f"projection of framed words on {self.embedder.name}"

    def predict(self, queries: Sequence[RatingQuery]) -> Predictions:
        spaces: dict[Pair, Space] = {}
        for noun in dict.fromkeys(query.noun for query in queries):
            group = [query for query in queries if query.noun == noun]
            items = self._embed({word for q in group for word in q.items}, noun, _ITEM_FRAMES)
            anchors = self._embed({w for q in group for w in q.anchor_words}, noun, _ANCHOR_FRAMES)
            spaces |= {query.pair: self._build_space(query, items, anchors) for query in group}
        return self._project(spaces, [])

    def _embed(self, words: set[str], noun: str, frames: Sequence[str]) -> Vectors:
        means: Vectors = {word: np.zeros(1) for word in words}
        for frame in frames:
            phrases = {word: frame.format(word=word, noun=noun) for word in means}
            matches = self.embedder.embed(phrases.values())
            known = {word: matches[phrase] for word, phrase in phrases.items() if phrase in matches}
            means = {word: means[word] + known[word].vector / len(frames) for word in known}
        return means
