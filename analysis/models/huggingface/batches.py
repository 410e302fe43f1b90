"""Batch texts by length, to minimize padding."""

from collections.abc import Iterator
from typing import Any

lazy import torch

from normstudy.errors import NormstudyError

_MAX_BATCH_TOKENS = 1024


def iter_batches(tokenizer: Any, network: Any, encoded: Any) -> Iterator[tuple[list[int], Any]]:
    """Split tokenized texts into right-padded batches, shortest texts first.

    Parameters
    ----------
    tokenizer, network
        The transformers objects.
    encoded
        The tokenizer's unpadded output for all texts.

    Yields
    ------
    indices
        The batch's indices into `encoded`.
    inputs
        The network's keyword arguments, on its device.

    Raises
    ------
    NormstudyError
        If a text exceeds the model's context length.
    """
    lengths = [len(ids) for ids in encoded["input_ids"]]
    validate_length(tokenizer, encoded["input_ids"])
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lambda index: lengths[index]):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > _MAX_BATCH_TOKENS:
            batches.append([])
        batches[-1].append(index)
    for indices in batches:
        inputs = {}
        for key in encoded.keys() & tokenizer.model_input_names:
            rows = [torch.tensor(encoded[key][index]) for index in indices]
            padding = tokenizer.pad_token_id if key == "input_ids" else 0
            padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
            inputs[key] = padded.to(network.device)
        yield indices, inputs


def validate_length(tokenizer: Any, sequences: list[list[int]]) -> None:
    """Raise `NormstudyError` if one of the token id `sequences` exceeds the context length."""
    if len(longest := max(sequences, key=len, default=[])) > tokenizer.model_max_length:
        start, end = tokenizer.batch_decode([longest[:12], longest[-12:]], skip_special_tokens=True)
        raise NormstudyError(
            f'The text "{start} ... {end}" has {len(longest):,} tokens, but the model accepts at '
            f"most {tokenizer.model_max_length:,}. Shorten it."
        )
