"""Predict ratings from the anchor word that an entailment model infers from the item."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.huggingface import batches, cache
from normstudy.analysis.models.huggingface.checkpoint import Checkpoint
from normstudy.analysis.models.interface import Predictions, RatingQuery, split_by_pair
from normstudy.analysis.models.lookup import replace_underscores
from normstudy.analysis.progress import Progress, ignore_progress


@dataclass(frozen=True)
class EntailmentPredictor:
    """Predicts the log odds of entailing the first high anchor, minus those for the first low one.

    For example, the premise is "The animal is whale." and the hypothesis "The animal is large."
    """

    checkpoint: Checkpoint
    dtype: str = "float32"
    progress: Progress = ignore_progress

    @property
    def name(self) -> str:
        return f"entailment by {self.checkpoint.name}"

    def predict(self, queries: Sequence[RatingQuery]) -> Predictions:
        class_name = "AutoModelForSequenceClassification"
        model = cache.CachedNetwork(self.checkpoint, class_name, self.dtype, self.progress)
        model.require_anchors(queries)
        texts = [
            tuple(f"The {query.noun} is {replace_underscores(word)}." for word in (item, pole[0]))
            for query in queries
            for item in query.items
            for pole in (query.anchors.high, query.anchors.low)
        ]
        log_odds = model.get_outputs("entailment", texts, partial(_compute_log_odds, model))[:, 0]
        values = split_by_pair(queries, (log_odds[::2] - log_odds[1::2]).astype(float))
        return Predictions(values, fingerprints=[self.checkpoint.fingerprint])


def _compute_log_odds(model: cache.CachedNetwork, texts: list[tuple[str, ...]]) -> FloatArray:
    """Contrast entailment with contradiction or, in a binary classifier, with the other label."""
    checkpoint, network = model.checkpoint, model.network
    labels = {name.lower(): int(index) for index, name in checkpoint.config["id2label"].items()}
    positive_index = labels.pop("entailment")
    negative_index = labels.get("contradiction", min(labels.values()))
    premises, hypotheses = map(list, zip(*texts, strict=True))
    encoded, log_odds = checkpoint.tokenizer(premises, hypotheses), np.empty(len(texts))
    for indices, inputs in batches.iter_batches(checkpoint.tokenizer, network, encoded):
        limit_relative_positions(network, inputs["input_ids"].shape[1])
        logits = network(**inputs).logits.float().cpu().numpy()
        log_odds[indices] = logits[:, positive_index] - logits[:, negative_index]
    return np.where(checkpoint.can_encode(premises), log_odds, np.nan)


def limit_relative_positions(network: Any, token_count: int) -> None:
    """Make a DeBERTa `network` skip the relative positions that `token_count` tokens cannot have.

    It otherwise scores all 512 for every token, which is most of its work on short texts. The
    outputs do not change.
    """
    if network.config.model_type != "deberta-v2" or not network.config.relative_attention:
        return
    encoder = network.base_model.encoder
    embeddings = type(encoder).get_rel_embedding(encoder)
    center = len(embeddings) // 2
    span = min(token_count, center)
    encoder.get_rel_embedding = lambda: embeddings[center - span : center + span]
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = span
