"""Embed words and phrases with static word vectors or with a transformer."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from normstudy.analysis.data.fingerprints import Fingerprint, hash_files
from normstudy.analysis.models.huggingface import cache, hidden_states
from normstudy.analysis.models.huggingface.checkpoint import TEXT_KINDS, Checkpoint, ModelKind
from normstudy.analysis.models.lookup import (
    Match,
    find_match,
    list_candidates,
    remove_qualifier,
    replace_underscores,
)
from normstudy.analysis.models.vectors import WordVectors
from normstudy.analysis.models.vectors.corpus import Occurrence, sample_occurrences
from normstudy.analysis.progress import Progress
from normstudy.errors import NormstudyError
lazy from normstudy.analysis.models.huggingface.linear import FastLinear

type Embedder = StaticEmbedder | TransformerEmbedder


def create_embedder(
    source: WordVectors | Checkpoint, layer: int | None, progress: Progress
) -> Embedder:
    """Create the embedder that suits `source`.

    Parameters
    ----------
    source
        Word vectors or a text model.
    layer
        Transformer layer to read. None selects a sentence encoder's output, or else the top layer.
    progress
        Progress callback.

    Raises
    ------
    NormstudyError
        If `source` is not a text model, or `layer` is given for word vectors.
    """
    if isinstance(source, Checkpoint):
        return TransformerEmbedder(source, layer, progress)
    if layer is not None:
        raise NormstudyError(f"Cannot use layer {layer}: {source.name} vectors have no layers.")
    return StaticEmbedder(source)


class StaticEmbedder:
    """Looks phrases up in word vectors."""

    def __init__(self, word_vectors: WordVectors) -> None:
        self.word_vectors, self.name = word_vectors, word_vectors.name

    def embed(self, phrases: Iterable[str]) -> dict[str, Match]:
        """Return the match of each phrase that is in the vocabulary."""
        phrases = sorted(phrases)
        vectors = self.word_vectors.read(set().union(*map(list_candidates, phrases)))
        return {phrase: match for phrase in phrases if (match := find_match(phrase, vectors))}

    def compute_fingerprints(self) -> Sequence[Fingerprint]:
        """Hash the vector files."""
        return hash_files(self.word_vectors.files)


class TransformerEmbedder:
    """Embeds each phrase alone, as a sentence embedding or the mean hidden state of its tokens."""

    def __init__(self, checkpoint: Checkpoint, layer: int | None, progress: Progress) -> None:
        checkpoint.require_kind(*TEXT_KINDS, purpose="embedding words")
        self.checkpoint, self.layer = checkpoint, -1 if layer is None else layer
        self.name, class_name = checkpoint.name, cache.SENTENCE_TRANSFORMER
        if checkpoint.kind is not ModelKind.SENTENCE_ENCODER or layer is not None:
            self.name += ", top layer" if self.layer == -1 else f", layer {layer}"
            class_name = "AutoModel"
        self.model = cache.CachedNetwork(checkpoint, class_name, progress=progress)

    def embed(self, phrases: Iterable[str]) -> dict[str, Match]:
        """Return the match of each phrase that the tokenizer can encode."""
        phrases = sorted(phrases)
        task = f"vector{self.name.removeprefix(self.checkpoint.name)}"
        rows = self.model.get_outputs(task, list(map(replace_underscores, phrases)), self._encode)
        vectors = zip(phrases, rows.astype(float), strict=True)
        return {phrase: Match(row, (phrase,)) for phrase, row in vectors if not np.isnan(row[0])}

    def compute_fingerprints(self) -> Sequence[Fingerprint]:
        """Return the checkpoint's name and revision."""
        return [self.checkpoint.fingerprint]

    def _encode(self, texts: list[str]) -> ArrayLike:
        if self.model.class_name != cache.SENTENCE_TRANSFORMER:
            return self._encode_occurrences([Occurrence("", text, "") for text in texts])
        with FastLinear():
            rows = self.model.network.encode(texts, batch_size=64, show_progress_bar=False)
        return np.where(self.checkpoint.can_encode(texts)[:, None], np.asarray(rows), np.nan)

    def _encode_occurrences(self, occurrences: list[Occurrence]) -> ArrayLike:
        tokenizer, network = self.checkpoint.tokenizer, self.model.network
        texts = ["".join(occurrence) for occurrence in occurrences]
        spans = [(len(before), len(before + phrase)) for before, phrase, _ in occurrences]
        return hidden_states.embed_spans(tokenizer, network, texts, spans, layer=self.layer)


class CorpusEmbedder(TransformerEmbedder):
    """Embeds each phrase as the mean hidden state of its occurrences in the text file `path`."""

    def __init__(self, checkpoint: Checkpoint, layer: int, path: Path, progress: Progress) -> None:
        super().__init__(checkpoint, layer, progress)
        self.path, self.name = path, f"{self.name}, averaged over occurrences in {path.name}"

    def embed(self, phrases: Iterable[str]) -> dict[str, Match]:
        """Return the match of each phrase that occurs in the file and can be encoded."""
        spellings = {phrase: remove_qualifier(phrase) for phrase in sorted(phrases)}
        self.model.progress(f"Reading {self.path.name}", 0, 1)
        samples = sample_occurrences(self.path, set(spellings.values()))
        occurrences = [occurrence for sample in samples.values() for occurrence in sample]
        task = f"occurrence in layer {self.layer}"
        rows = self.model.get_outputs(task, occurrences, self._encode_occurrences)
        groups = np.split(rows, np.cumsum([len(sample) for sample in samples.values()]))[:-1]
        means = zip(samples, (group.mean(axis=0, dtype=float) for group in groups), strict=True)
        vectors = {spelling: mean for spelling, mean in means if not np.isnan(mean[0])}
        return {p: Match(vectors[s], (s,)) for p, s in spellings.items() if s in vectors}

    def compute_fingerprints(self) -> Sequence[Fingerprint]:
        """Return the checkpoint's revision and the file's hash."""
        return [self.checkpoint.fingerprint, *hash_files([self.path])]
