"""Prompt an instruction-tuned model for a rating, and take the expectation over the digits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import softmax
lazy import torch

from normstudy.analysis.arrays import Float32Array, FloatArray
from normstudy.analysis.models.huggingface import batches, cache, packing
from normstudy.analysis.models.huggingface.checkpoint import Checkpoint, ModelKind
from normstudy.analysis.models.huggingface.prompting import RATINGS, CausalModel, Prompt
from normstudy.analysis.models.interface import Predictions, RatingQuery
from normstudy.analysis.progress import Progress
from normstudy.errors import NormstudyError

_INSTRUCTION = "{noun} from 1 ({lows}) to 9 ({highs}), as most people would."
CHAT_PROMPT = Prompt("{question}Rate the {feature} of each " + _INSTRUCTION, "-", " {item}:")
_TEXT_TO_TEXT_PROMPT = Prompt("{question}Rate this " + _INSTRUCTION, "", " {item}")


@dataclass(frozen=True)
class RatingPredictor:
    """Predicts the expected rating.

    Attributes
    ----------
    model
        A chat model or a text-to-text model.
    chat_prompt
        The template for a chat model.
    uses_both_directions
        Whether to average with the reversed scale, which cancels a small model's digit bias.
    """

    model: cache.CachedNetwork
    chat_prompt: Prompt = CHAT_PROMPT
    uses_both_directions: bool = True

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, progress: Progress) -> Self:
        """Create a predictor, or raise `NormstudyError` if `checkpoint` does not generate text."""
        checkpoint.require_kind(ModelKind.CAUSAL, ModelKind.TEXT_TO_TEXT, purpose="a rating")
        if checkpoint.kind is ModelKind.CAUSAL:
            return cls(CausalModel(checkpoint, progress=progress))
        return cls(cache.CachedNetwork(checkpoint, "AutoModelForSeq2SeqLM", progress=progress))

    @property
    def name(self) -> str:
        return f"expected rating by {self.model.checkpoint.name}"

    def predict(self, queries: Sequence[RatingQuery]) -> Predictions:
        self.model.require_anchors(queries)
        queries_by_pair = {query.pair: query for query in queries}
        return Predictions(
            {query.pair: self._predict_pair(query) for query in queries},
            fingerprints=[self.model.checkpoint.fingerprint],
            views=lambda pair: self._compute_views(queries_by_pair[pair]),
        )

    def _predict_pair(self, query: RatingQuery) -> FloatArray:
        def compute_rating(swapped: bool) -> FloatArray:
            logits = self._run(query, swapped)[:, : len(RATINGS)]
            return np.asarray(softmax(logits.astype(float), axis=1) @ RATINGS)

        if not self.uses_both_directions:
            return compute_rating(False)
        return np.asarray(RATINGS.mean() + (compute_rating(False) - compute_rating(True)) / 2)

    def _compute_views(self, query: RatingQuery) -> list[FloatArray | Float32Array]:
        """Return the hidden states, less the reverse direction's to cancel all but the feature."""
        reverse = self._run(query, True) if self.uses_both_directions else 0
        states = (self._run(query, False) - reverse)[:, len(RATINGS) :]
        return [states] if states.size else []

    def _run(self, query: RatingQuery, swapped: bool) -> Float32Array:
        """Return each item's digit logits followed, for a chat model, by its middle state."""
        if not isinstance(self.model, CausalModel):
            prompts = _TEXT_TO_TEXT_PROMPT.render(query, swapped=swapped)
            return self.model.get_outputs("rating", prompts, self._run_text_to_text)
        needs_space = self.model.get_outputs("gap", [""], lambda _: [self._has_space_token()])[0, 0]
        suffix = self.chat_prompt.suffix + " " * int(needs_space)
        prompts = self.chat_prompt._replace(suffix=suffix).render(query, swapped=swapped)
        return self.model.run_prompts(
            "digit logits", prompts, partial(self._extract_chat_outputs, self.model)
        )

    def _extract_chat_outputs(self, model: CausalModel, pack: list[packing.SuffixStates]) -> Any:
        top = torch.stack([states.top[-1] for states in pack])
        logits = model.compute_logits(top, self._get_digit_ids())
        return torch.cat([logits, torch.stack([states.middle[-1] for states in pack]).float()], 1)

    def _run_text_to_text(self, prompts: list[Prompt]) -> FloatArray:
        checkpoint, network = self.model.checkpoint, self.model.network
        digit_ids, start_id = self._get_digit_ids(), network.config.decoder_start_token_id
        encoded = checkpoint.tokenizer(["".join(prompt) for prompt in prompts])
        logits = np.empty((len(prompts), len(RATINGS)))
        for indices, inputs in batches.iter_batches(checkpoint.tokenizer, network, encoded):
            decoder_ids = inputs["input_ids"].new_full((len(indices), 1), start_id)
            output = network(**inputs, decoder_input_ids=decoder_ids, use_cache=False)
            logits[indices] = output.logits[:, 0, digit_ids].cpu().numpy()
        is_encodable = checkpoint.can_encode([prompt.suffix for prompt in prompts])
        return np.where(is_encodable[:, None], logits, np.nan)

    def _has_space_token(self) -> bool:
        """Return whether the space before a digit is a separate token."""
        without_digit, with_digit = self.model.checkpoint.tokenizer(["a:", "a: 1"])["input_ids"]
        return len(with_digit) > len(without_digit) + 1

    def _get_digit_ids(self) -> list[int]:
        checkpoint, texts = self.model.checkpoint, [f"a: {digit}" for digit in RATINGS]
        encoded = checkpoint.tokenizer(texts, add_special_tokens=False)["input_ids"]
        # A chat prompt can end with the space token, but a decoder's first step cannot skip it.
        is_split = not isinstance(self.model, CausalModel) and self._has_space_token()
        if is_split or len({tuple(ids[:-1]) for ids in encoded}) > 1 or encoded[0] == encoded[1]:
            raise NormstudyError(f"{checkpoint.name} does not encode each digit as one token.")
        return [ids[-1] for ids in encoded]
