"""Detect a feature's outlying anchor words from their cosine similarities."""

from typing import NamedTuple

import numpy as np

from normstudy.analysis.arrays import BoolArray, FloatArray, divide_or_nan
from normstudy.analysis.models.interface import Space
from normstudy.study.schema import Feature

MIN_ANCHORS = 4  # with fewer, the outlier cannot be identified
_MIN_RELATEDNESS = 0.5  # as a proportion of the mean cosine between the other anchors


class OutlyingAnchor(NamedTuple):
    """An anchor, its end ("low" or "high"), and a description that completes a sentence on it."""

    word: str
    end: str
    description: str


def find_outlying_anchors(anchors: Feature, space: Space) -> list[OutlyingAnchor]:
    """Find the `anchors` that are unrelated to the others, or nearer to the opposite end.

    Each outlier is removed before the rest are scored again, so that it does not bias them.
    """
    words = [*anchors.low, *anchors.high]
    is_high = np.arange(len(words)) >= len(anchors.low)
    vectors = np.vstack([space.low, space.high])
    unit_vectors = divide_or_nan(vectors, np.linalg.norm(vectors, axis=1, keepdims=True))
    cosines = unit_vectors @ unit_vectors.T
    np.fill_diagonal(cosines, np.nan)
    kept, outliers = list(range(len(words))), []
    for description, score_anchor in (
        ("has little to do with the other anchors", _score_unrelatedness),
        ("is nearer to the other end than to its own", _score_wrong_end),
    ):
        while len(kept) >= MIN_ANCHORS:
            submatrix = cosines[np.ix_(kept, kept)]
            scores = [score_anchor(submatrix, is_high[kept], index) for index in range(len(kept))]
            if not max(scores) > 0:
                break
            worst = kept.pop(int(np.argmax(scores)))
            end = "high" if is_high[worst] else "low"
            outliers.append(OutlyingAnchor(words[worst], end, description))
    return outliers


def _score_unrelatedness(cosines: FloatArray, is_high: BoolArray, index: int) -> float:
    """Antonyms have similar vectors, so a valid anchor is similar to both ends."""
    baseline = np.nanmean(np.delete(np.delete(cosines, index, axis=0), index, axis=1))
    return float(_MIN_RELATEDNESS - np.nanmean(cosines[index]) / baseline) if baseline > 0 else 0.0


def _score_wrong_end(cosines: FloatArray, is_high: BoolArray, index: int) -> float:
    """Uses the other end's least similar word, because its most similar is often the antonym."""
    is_same_end = is_high == is_high[index]
    if is_same_end.sum() < 2 or is_same_end.all():
        return 0.0
    return float(cosines[index, ~is_same_end].min() - np.nanmedian(cosines[index, is_same_end]))
