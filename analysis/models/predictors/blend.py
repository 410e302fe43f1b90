"""Average the predictions of several models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from normstudy.analysis.arrays import Float32Array, FloatArray, standardize_columns
from normstudy.analysis.models.embedding import Embedder
from normstudy.analysis.models.interface import Model, Predictions, RatingQuery
from normstudy.study.schema import Pair


@dataclass(frozen=True)
class Blend:
    """Predicts the mean of its parts' z-scores within each pair, or NaN if any part gives NaN.

    Attributes
    ----------
    name
        As shown in outputs.
    parts
        The models to average.
    weights
        One for each part, or None for equal weights.
    smoothers
        The models whose views smooth the mean. They need not be parts.
    """

    name: str
    parts: Sequence[Model]
    weights: Sequence[float] | None = None
    smoothers: Sequence[Model] = ()

    @property
    def embedder(self) -> Embedder | None:
        """The embedder of the first part that has one."""
        return next(filter(None, (getattr(part, "embedder", None) for part in self.parts)), None)

    def predict(self, queries: Sequence[RatingQuery]) -> Predictions:
        results = [part.predict(queries) for part in self.parts]
        smoothing_results = [
            results[self.parts.index(model)] if model in self.parts else model.predict(queries)
            for model in self.smoothers
        ]

        def compute_z_scores(pair: Pair) -> FloatArray:
            return standardize_columns(np.column_stack([result.values[pair] for result in results]))

        def combine_parts(pair: Pair) -> FloatArray:
            mean = np.average(compute_z_scores(pair), axis=1, weights=self.weights)
            views = (view for result in smoothing_results for view in result.views(pair))
            return apply_smoothing(standardize_columns(mean), views)

        return Predictions(
            {query.pair: combine_parts(query.pair) for query in queries},
            fingerprints=list(dict.fromkeys(chain(*(result.fingerprints for result in results)))),
            views=lambda p: chain([compute_z_scores(p)], (v for r in results for v in r.views(p))),
        )


def apply_smoothing(z_scores: FloatArray, views: Iterable[FloatArray | Float32Array]) -> FloatArray:
    """Add to `z_scores` half of their first partial least squares component in each of `views`.

    Parameters
    ----------
    z_scores
        Standardized predictions, NaN for unknown items.
    views
        Feature matrices with one row per item.

    Returns
    -------
    FloatArray
        The standardized sum.
    """
    is_known, total = ~np.isnan(z_scores), z_scores.copy()
    for view in views:
        features = standardize_columns(view[is_known])
        total[is_known] += standardize_columns(features @ (z_scores[is_known] @ features)) / 2
    return standardize_columns(total)
