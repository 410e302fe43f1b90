"""Run a causal model on one prompt with many suffixes, computing the prompt only once per pack.

The suffixes follow the prompt in one sequence, and an attention mask isolates them from each other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, groupby, takewhile
from math import ceil
from typing import Any, NamedTuple

import numpy as np
lazy import torch

from normstudy.analysis.models.huggingface.batches import validate_length

_TOKENS_PER_PACK = 448  # below any model's sliding attention window


class SuffixStates(NamedTuple):
    """Token ids and hidden states, from the prompt's last token to the suffix's last token."""

    token_ids: list[int]
    top: Any  # the input of the output layer
    middle: Any  # at two thirds of the depth, where semantic information is strongest


@dataclass
class PackedRunner:
    """Runs `network`, an AutoModelForCausalLM, on packed sequences."""

    tokenizer: Any
    network: Any

    def run(self, texts: Sequence[tuple[str, str]], can_pack: bool) -> Iterator[list[SuffixStates]]:
        """Yield the states of the (prompt, suffix) `texts` in order, one list per pack.

        Unless `can_pack`, which `verify_packing` gives, each pack has one suffix.
        """
        for prompt, group in groupby(texts, key=lambda text: text[0]):
            full_texts = [prompt, *(prompt + suffix for _, suffix in group)]
            encoded = self.tokenizer(full_texts, add_special_tokens=False)["input_ids"]
            validate_length(self.tokenizer, encoded)
            # The common prefix is shorter than the prompt if a token spans the boundary.
            columns = takewhile(lambda ids: len(set(ids)) == 1, zip(*encoded, strict=False))
            prefix = [ids[0] for ids in columns]
            suffixes = [ids[len(prefix) :] for ids in encoded[1:]]
            pack_count = ceil(sum(map(len, suffixes)) / _TOKENS_PER_PACK) or 1
            pack_size = ceil(len(suffixes) / pack_count) if can_pack else 1
            for pack in batched(suffixes, pack_size, strict=False):
                yield self._run_pack(prefix, pack)

    def verify_packing(self) -> bool:
        """Return False if one suffix affects the next, as in a recurrent model."""
        sample_text = "The whale is much larger than any ant that lives in a garden"
        ids = self.tokenizer(sample_text, add_special_tokens=False)["input_ids"]
        unpacked = self._run_pack(ids[:2], [ids[2:4]])[0].top[-1].float()
        try:
            packed = self._run_pack(ids[:2], [ids[4:], ids[2:4]])[1].top[-1].float()
        except TypeError, ValueError, RuntimeError:
            return False
        tolerance = 1e-4 if self.network.dtype is torch.float32 else 0.25
        return bool((packed - unpacked).norm() <= tolerance * unpacked.norm())

    def _run_pack(self, prefix: list[int], suffixes: Sequence[list[int]]) -> list[SuffixStates]:
        ids = np.concatenate([prefix, *suffixes])
        segments = np.repeat(np.arange(-1, len(suffixes)), [len(prefix), *map(len, suffixes)])
        input_ids = torch.tensor(ids, device=self.network.device)[None]
        inputs = {"input_ids": input_ids}
        if len(suffixes) > 1:
            positions = [range(len(prefix), len(prefix) + len(suffix)) for suffix in suffixes]
            is_visible = np.tril((segments[:, None] == segments) | (segments == -1))
            # A quantized network computes in another dtype than that of its parameters.
            dtype = self.network.get_input_embeddings()(input_ids[:, :1]).dtype
            mask = torch.zeros(is_visible.shape, dtype=dtype)
            mask[torch.tensor(~is_visible)] = torch.finfo(mask.dtype).min
            inputs["attention_mask"] = mask[None, None]
            inputs["position_ids"] = torch.tensor(np.r_[range(len(prefix)), *positions])[None]
        inputs = {name: tensor.to(self.network.device) for name, tensor in inputs.items()}
        with torch.inference_mode():
            output = self.network.base_model(**inputs, use_cache=False, output_hidden_states=True)
        top = output.last_hidden_state[0]
        middle = output.hidden_states[2 * (len(output.hidden_states) - 1) // 3][0]
        indices = [[len(prefix) - 1, *np.flatnonzero(segments == i)] for i in range(len(suffixes))]
        return [SuffixStates(ids[rows].tolist(), top[rows], middle[rows]) for rows in indices]
