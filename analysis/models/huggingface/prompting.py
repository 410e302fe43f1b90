"""Prompt a causal language model about each item, and cache the outputs."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from inspect import cleandoc
from typing import Any, NamedTuple

import numpy as np
lazy import torch

from normstudy.analysis.arrays import Float32Array
from normstudy.analysis.models.huggingface.cache import CachedNetwork
from normstudy.analysis.models.huggingface.packing import PackedRunner, SuffixStates
from normstudy.analysis.models.interface import RatingQuery
from normstudy.analysis.models.lookup import replace_underscores
from normstudy.study.wording import fill_placeholders

RATINGS = np.arange(1, 10)  # the points of a prompt's scale, each one token

# English nouns that take "an": those that start with a vowel sound, unlike "unit" and "euro".
_VOWEL_SOUND = re.compile(
    r"(?!eu|ewe|one\b|u[bkrst][aeiou]|uni(?![mn]|d[el]))[aeiou]|h(our|onou?r|onest|eir)",
    re.IGNORECASE,
)
# Some chat templates state today's date, which would change the predictions daily.
_FIXED_DATE_MACRO = "{% macro strftime_now(format) %}01 January 2026{% endmacro %}"


class Prompt(NamedTuple):
    """A prompt, or a template for one.

    Attributes
    ----------
    request
        The user's turn in a chat, or "" for plain text completion.
    prefix
        The start of the reply.
    suffix
        The end of the reply. Only this part may name the item, so that items share the rest.
    """

    request: str
    prefix: str
    suffix: str

    def render(self, query: RatingQuery, *, swapped: bool = False) -> list[Prompt]:
        """Fill in the template for each item. `swapped` exchanges the low and high anchors."""
        fields = _build_fields(query, swapped)
        request, prefix = self.request.format(**fields), self.prefix.format(**fields)
        items = map(replace_underscores, query.items)
        return [Prompt(request, prefix, self.suffix.format(item=item, **fields)) for item in items]


def _build_fields(query: RatingQuery, swapped: bool) -> dict[str, str]:
    feature = query.anchors
    poles = [[*map(replace_underscores, pole)] for pole in (feature.low, feature.high)]
    low, high = reversed(poles) if swapped else poles
    article = "an" if _VOWEL_SOUND.match(query.noun) else "a"
    fields = {"a": article, "noun": query.noun, "Noun": query.noun.capitalize()}
    fields |= {"low": low[0], "high": high[0], "lows": ", ".join(low), "highs": ", ".join(high)}
    fields["feature"] = replace_underscores(query.pair.feature)
    # The study's own texts may state the scale's direction, which a swapped prompt contradicts.
    texts = [] if swapped else filter(None, [feature.instructions, feature.question])
    scale = {"minimum": RATINGS[0], "maximum": RATINGS[-1], "start": low[0], "end": high[0]}
    question = "".join(f"{cleandoc(text)}\n" for text in texts)
    return {**fields, "question": fill_placeholders(question, **fields, **scale, total=1)}


class CausalModel(CachedNetwork):
    """A causal language model with cached outputs."""

    def run_prompts(
        self, task: str, prompts: Sequence[Prompt], extract: Callable[[list[SuffixStates]], Any]
    ) -> Float32Array:
        """Run the model on `prompts`.

        Parameters
        ----------
        task
            Part of the cache key, which identifies `extract`.
        prompts
            Rendered prompts.
        extract
            Converts a pack's states to a tensor with one row per prompt.

        Returns
        -------
        Float32Array
            One row per prompt. NaN if the tokenizer cannot encode its suffix.
        """

        def compute_rows(batch: list[Prompt]) -> Float32Array:
            heads = {head: self._apply_template(*head) for head in {prompt[:2] for prompt in batch}}
            texts = [(heads[prompt[:2]], prompt.suffix) for prompt in batch]
            packs = PackedRunner(self.checkpoint.tokenizer, self.network).run(texts, self._can_pack)
            rows = np.concatenate([extract(pack).float().cpu().numpy() for pack in packs])
            is_encodable = self.checkpoint.can_encode([prompt.suffix for prompt in batch])
            return np.where(is_encodable[:, None], rows, np.nan)

        return self.get_outputs(task, prompts, compute_rows)

    def get_final_states(self, prompts: Sequence[Prompt]) -> list[Float32Array]:
        """Return the top-layer and the middle-layer states of each prompt's last token."""

        def extract_states(pack: list[SuffixStates]) -> Any:
            return torch.stack([torch.cat([states.top[-1], states.middle[-1]]) for states in pack])

        return np.hsplit(self.run_prompts("states", prompts, extract_states), 2)

    def get_output_embeddings(self, words: Sequence[str]) -> Float32Array:
        """Return the output layer's weights for the first token of each word."""

        def compute_rows(batch: list[str]) -> Any:
            first_ids = [ids[0] for ids in self._tokenize(batch)]
            return self.output_layer.weight[first_ids].float().cpu().numpy()

        return self.get_outputs("output vector", words, compute_rows)

    def get_mean_output_embeddings(self, phrases: Sequence[str]) -> Float32Array:
        """Return each phrase's mean of the output layer's weights for its tokens.

        Parentheses, as in "bat (animal)", are omitted. A row is NaN if a token is unknown.
        """

        def compute_rows(batch: list[str]) -> Any:
            weight, is_encodable = self.output_layer.weight, self.checkpoint.can_encode(batch)
            means = [weight[ids].float().mean(dim=0) for ids in self._tokenize(batch)]
            return np.where(is_encodable[:, None], torch.stack(means).cpu().numpy(), np.nan)

        texts = [re.sub(r"[()]", "", phrase) for phrase in phrases]
        return self.get_outputs("mean output vector", texts, compute_rows)

    def count_tokens(self, words: Sequence[str]) -> Float32Array:
        """Return each word's number of tokens."""
        return self.get_outputs("tokens", words, lambda new: [*map(len, self._tokenize(new))])[:, 0]

    def score_suffixes(self, prompts: Sequence[Prompt]) -> Float32Array:
        """Return the log probability of each prompt's suffix."""

        def extract_scores(pack: list[SuffixStates]) -> Any:
            logits = self.compute_logits(torch.cat([states.top[:-1] for states in pack]))
            token_ids = [token_id for states in pack for token_id in states.token_ids[1:]]
            scores = logits.log_softmax(dim=-1)[range(len(token_ids)), token_ids]
            parts = scores.split([len(states.token_ids) - 1 for states in pack])
            return torch.stack([part.sum() for part in parts])[:, None]

        return self.run_prompts("suffix log probability", prompts, extract_scores)[:, 0]

    def compute_logits(self, states: Any, token_ids: list[int] | slice = slice(None)) -> Any:
        """Return the float32 logits of the top-layer `states`, for all tokens or `token_ids`."""
        layer, config = self.output_layer, self.network.config.get_text_config()
        logits = states.float() @ layer.weight[token_ids].float().T
        logits += 0 if layer.bias is None else layer.bias[token_ids].float()
        # Granite divides after the output layer, Cohere multiplies, and Gemma applies a soft cap.
        logits /= getattr(config, "logits_scaling", None) or 1
        logits *= getattr(config, "logit_scale", None) or 1
        cap = getattr(config, "final_logit_softcapping", None)
        return cap * (logits / cap).tanh() if cap else logits

    @property
    def output_layer(self) -> Any:
        return self.network.get_output_embeddings()

    @cached_property
    def _can_pack(self) -> bool:
        return PackedRunner(self.checkpoint.tokenizer, self.network).verify_packing()

    def _tokenize(self, words: list[str]) -> list[list[int]]:
        texts = [f" {replace_underscores(word)}" for word in words]
        return list(self.checkpoint.tokenizer(texts, add_special_tokens=False)["input_ids"])

    def _apply_template(self, request: str, prefix: str) -> str:
        if not request:
            return prefix
        # Some multimodal templates silently omit a message that is not a list of parts.
        parts = [{"type": "text", "text": request}]
        messages = [{"role": "user", "content": parts if self.checkpoint.has_vision else request}]
        options: dict[str, Any] = {
            "tokenize": False,
            "add_generation_prompt": True,
            "enable_thinking": False,
        }
        with self.checkpoint.wrap_errors():
            tokenizer = self.checkpoint.tokenizer
            template = tokenizer.get_chat_template(self.checkpoint.processor_template)
            options["chat_template"] = _FIXED_DATE_MACRO + template
            return f"{tokenizer.apply_chat_template(messages, **options)}{prefix}"
