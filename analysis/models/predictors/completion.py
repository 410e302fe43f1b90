"""Predict ratings from a causal language model's completion probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.huggingface.prompting import CausalModel, Prompt
from normstudy.analysis.models.interface import Predictions, RatingQuery, split_by_pair
from normstudy.analysis.models.lookup import replace_underscores

# These name no feature, so one forward pass per item serves all of its pairs.
DESCRIPTION_PROMPTS = (
    Prompt("", "As {a} {noun},", " {item} is very"),
    Prompt("", "Each {noun} is described by one adjective.\n\n-", " {item}:"),
)
# These name no item, so two forward passes serve all items of a pair.
CONTRAST_PROMPTS = (
    Prompt("", "\n", "Not some {lows} {noun}, but some {highs} {noun}, such as"),
    Prompt("", "\n", "Unlike {lows} things, {highs} things like"),
)
_EXEMPLAR = Prompt("Name {a} {noun} that people think of as very {highs}.", "{Noun}:", " {item}")


@dataclass(frozen=True)
class NextTokenPredictor:
    """Predicts the mean logit of the high anchors minus that of the low anchors, after `prompt`."""

    model: CausalModel
    prompt: Prompt

    @property
    def name(self) -> str:
        return f"next word of {self.model.checkpoint.name}"

    def predict(self, queries: Sequence[RatingQuery]) -> Predictions:
        prompts = {query.pair: self.prompt.render(query) for query in queries}
        return Predictions(
            {query.pair: self._predict_pair(query, prompts[query.pair]) for query in queries},
            fingerprints=[self.model.checkpoint.fingerprint],
            views=lambda pair: [self.model.get_final_states(prompts[pair])[1]],
        )

    def _predict_pair(self, query: RatingQuery, prompts: list[Prompt]) -> FloatArray:
        poles = query.anchors.low, query.anchors.high
        # Only first tokens are scored, and those of "not at all" or "unarousing" are uninformative.
        has_phrase = any(" " in replace_underscores(anchor) for anchor in query.anchor_words)
        if has_phrase or not all(1 in self.model.count_tokens(pole) for pole in poles):
            return ExemplarPredictor(self.model).predict([query]).values[query.pair]
        low, high = (self.model.get_output_embeddings(pole).mean(axis=0) for pole in poles)
        return np.asarray(self.model.get_final_states(prompts)[0] @ (high - low), float)


@dataclass(frozen=True)
class ItemLogitPredictor:
    """Predicts the mean logit of the item's tokens after `prompt`, less that with swapped poles."""

    model: CausalModel
    prompt: Prompt

    @property
    def name(self) -> str:
        return f"next item of {self.model.checkpoint.name}"

    def predict(self, queries: Sequence[RatingQuery]) -> Predictions:
        prompts = [
            self.prompt.render(replace(query, items=[""]), swapped=swapped)[0]
            for query in queries
            for swapped in (False, True)
        ]
        states = self.model.get_final_states(prompts)[0].astype(float)
        values = {
            query.pair: self.model.get_mean_output_embeddings(query.items) @ direction
            for query, direction in zip(queries, states[::2] - states[1::2], strict=True)
        }
        return Predictions(values, fingerprints=[self.model.checkpoint.fingerprint])


@dataclass(frozen=True)
class ExemplarPredictor:
    """Predicts the item's log probability as an exemplar of the high pole, minus the low pole."""

    model: CausalModel

    @property
    def name(self) -> str:
        return f"examples named by {self.model.checkpoint.name}"

    def predict(self, queries: Sequence[RatingQuery]) -> Predictions:
        high = [prompt for query in queries for prompt in _EXEMPLAR.render(query)]
        low = [prompt for query in queries for prompt in _EXEMPLAR.render(query, swapped=True)]
        log_ratios = self.model.score_suffixes(high) - self.model.score_suffixes(low)
        values = split_by_pair(queries, log_ratios.astype(float))
        return Predictions(values, fingerprints=[self.model.checkpoint.fingerprint])
