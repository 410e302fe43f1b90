"""Embed a span of a text, such as one word of a sentence, from a transformer's hidden states."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import torch

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.huggingface import batches, token_scores
from normstudy.analysis.progress import Progress, ignore_progress
from normstudy.errors import NormstudyError

Span = tuple[int, int]  # start and end character offsets, as in a slice


def embed_spans(
    tokenizer: Any,
    network: Any,
    texts: Sequence[str],
    spans: Sequence[Span],
    *,
    layer: int = -1,
    progress: Progress = ignore_progress,
) -> FloatArray:
    """Average the hidden states of the tokens that overlap each span.

    Parameters
    ----------
    tokenizer, network
        The transformers objects. `network` is an AutoModel.
    texts, spans
        At least one text, and one span for each.
    layer
        0 is the embedding layer, and -1 the top layer.
    progress
        Progress callback.

    Returns
    -------
    FloatArray
        One row per text. NaN if the span has no tokens, or has an unknown token.

    Raises
    ------
    NormstudyError
        If `layer` is out of range.
    """
    if network.config.is_encoder_decoder:
        network = network.get_encoder()
    top = network.config.get_text_config().num_hidden_layers
    if not -top - 1 <= layer <= top:
        raise NormstudyError(f"The model has no layer {layer}. Choose from 0 (embedding) to {top}.")
    encoded, token_indices = find_span_tokens(tokenizer, texts, spans)
    rows: dict[int, FloatArray] = {}
    for indices, inputs in batches.iter_batches(tokenizer, network, encoded):
        progress("Running the model", len(rows), len(texts))
        with torch.inference_mode():
            states = network(**inputs, output_hidden_states=True).hidden_states[layer]
        for index, state in zip(indices, states.float().cpu().numpy(), strict=True):
            vectors = state[token_indices[index]].astype(float)
            rows[index] = vectors.mean(axis=0) if len(vectors) else np.full(state.shape[1], np.nan)
    return np.array([rows[index] for index in range(len(texts))])


def find_span_tokens(
    tokenizer: Any, texts: Sequence[str], spans: Sequence[Span]
) -> tuple[Any, list[list[int]]]:
    """Tokenize `texts`, and find the tokens that overlap each of `spans`.

    Returns
    -------
    encoded
        The tokenizer's output, with offsets.
    token_indices
        For each span, the indices of its tokens. Empty if one of them is unknown.

    Raises
    ------
    NormstudyError
        If `tokenizer` does not provide character offsets.
    """
    if not tokenizer.is_fast:
        raise NormstudyError("The model's tokenizer has no character offsets. Use another model.")
    # Without a start token, a causal model's first hidden state is large and uninformative.
    has_special_tokens = tokenizer.num_special_tokens_to_add()
    prefix = "" if has_special_tokens else token_scores.get_start_token(tokenizer)
    encoded = tokenizer([prefix + text for text in texts], return_offsets_mapping=True)
    token_indices = []
    for row, span in enumerate(spans):
        ids, offsets = encoded["input_ids"][row], encoded["offset_mapping"][row]
        start, end = span[0] + len(prefix), span[1] + len(prefix)
        indices = [i for i, (a, b) in enumerate(offsets) if max(a, start) < min(b, end)]
        token_indices.append([] if tokenizer.unk_token_id in [ids[i] for i in indices] else indices)
    return encoded, token_indices
