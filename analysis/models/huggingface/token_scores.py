"""Log probabilities of given tokens at given positions, from a masked or a causal model."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
lazy import torch

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.huggingface.batches import iter_batches
from normstudy.analysis.progress import Progress
from normstudy.errors import NormstudyError
lazy from normstudy.analysis.models.huggingface.linear import FastLinear


class TokenQuery(NamedTuple):
    """A request for the log probability of `token_id` at output `position`, given `input_ids`."""

    input_ids: tuple[int, ...]
    position: int
    token_id: int


def sum_log_probabilities(
    tokenizer: Any, network: Any, groups: Sequence[Sequence[TokenQuery]], progress: Progress
) -> FloatArray:
    """Sum the log probabilities within each group of queries.

    Parameters
    ----------
    tokenizer, network
        The transformers objects. `network` has a language modelling head.
    groups
        Queries with equal `input_ids` share a forward pass, even across groups.
    progress
        Progress callback.

    Returns
    -------
    FloatArray
        One sum per group.
    """
    targets: dict[tuple[int, ...], list[tuple[int, int, int]]] = defaultdict(list)
    for group_index, queries in enumerate(groups):
        for input_ids, position, token_id in queries:
            targets[input_ids].append((position, token_id, group_index))
    sequences, sums, finished_count = list(targets), np.zeros(len(groups)), 0
    encoded = {"input_ids": sequences, "attention_mask": [[1] * len(ids) for ids in sequences]}
    for indices, inputs in iter_batches(tokenizer, network, encoded):
        progress("Running the model", finished_count, len(sequences))
        # The columns are batch row, position, token id and group index.
        table = np.array(
            [(row, *t) for row, i in enumerate(indices) for t in targets[sequences[i]]]
        )
        cells, inverse = np.unique(table[:, :2], axis=0, return_inverse=True)
        scores = _score_positions(network, inputs, *cells.T.tolist())
        np.add.at(sums, table[:, 3], scores[inverse.tolist(), table[:, 2].tolist()].tolist())
        finished_count += len(indices)
    return sums


def _score_positions(network: Any, inputs: Any, rows: list[int], positions: list[int]) -> Any:
    """Apply the output layer only at `positions`, since it costs up to half of a forward pass."""
    head, hook_calls = network.get_output_embeddings(), []

    def select_positions(_: Any, args: tuple[Any, ...]) -> tuple[Any, ...]:
        hook_calls.append(True)
        return (args[0][rows, positions][None], *args[1:])

    with torch.inference_mode(), FastLinear(), head.register_forward_pre_hook(select_positions):
        logits = network(**inputs).logits
    # Some models multiply by the layer's weights without calling it, which bypasses the hook.
    return (logits[0] if hook_calls else logits[rows, positions]).float().log_softmax(dim=-1)


def score_continuations(
    tokenizer: Any, network: Any, texts: Sequence[tuple[str, str]], progress: Progress
) -> FloatArray:
    """Compute the log probability of each continuation, given the start token and its context.

    Parameters
    ----------
    tokenizer, network
        The transformers objects. `network` is an AutoModelForCausalLM.
    texts
        At least one (context, continuation). The two are concatenated without a separator.
    progress
        Progress callback.

    Returns
    -------
    FloatArray
        Natural logarithms, summed over each continuation's tokens.

    Raises
    ------
    NormstudyError
        If a context or continuation has no tokens, or a continuation has an unknown token.
    """

    def encode_text(text: str) -> tuple[int, ...]:
        return tuple(tokenizer(text, add_special_tokens=False)["input_ids"])

    start_token, groups = get_start_token(tokenizer), []
    for context, continuation in texts:
        prefix = start_token + context.rstrip(" ")  # a space belongs to the next token
        full_text = start_token + context + continuation
        prefix_ids, ids = encode_text(prefix), encode_text(full_text)
        start = len(prefix_ids)
        if ids[:start] != prefix_ids:  # a token spans the boundary, so encode the parts separately
            ids = prefix_ids + encode_text(full_text[len(prefix) :])
        if not 0 < start < len(ids) or tokenizer.unk_token_id in ids[start:]:
            raise NormstudyError(
                f'Cannot score the continuation "{continuation}" after "{context}". The model '
                "needs a nonempty context, and a continuation without unknown tokens."
            )
        groups.append([TokenQuery(ids[:-1], i - 1, ids[i]) for i in range(start, len(ids))])
    return sum_log_probabilities(tokenizer, network, groups, progress)


def get_start_token(tokenizer: Any) -> str:
    """Return the token that preceded each training document: BOS, or else EOS."""
    return str(tokenizer.bos_token or tokenizer.eos_token or "")
