"""Cache a network's outputs on disk, so that no input is run twice."""

import gc
import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from normstudy.analysis.arrays import Float32Array
from normstudy.analysis.models.cache_directory import get_cache_directory
from normstudy.analysis.models.huggingface.checkpoint import Checkpoint
from normstudy.analysis.models.interface import RatingQuery
from normstudy.analysis.progress import Progress, ignore_progress
from normstudy.errors import NormstudyError

SENTENCE_TRANSFORMER = "SentenceTransformer"
_COMMIT_SIZE = 500  # an interrupted run loses at most this many outputs

# At most one entry, so that several models need only the memory of the largest.
_loaded_network: dict[tuple[Checkpoint, str, str], Any] = {}


def free_network() -> None:
    """Free the loaded network, if any, until the next cache miss."""
    if _loaded_network:
        _loaded_network.clear()
        gc.collect()  # a network has reference cycles


@dataclass
class CachedNetwork:
    """A network that is loaded only on a cache miss.

    Attributes
    ----------
    checkpoint
        The model's files.
    class_name
        The transformers auto class, or `SENTENCE_TRANSFORMER`.
    dtype
        As for `Checkpoint.load_network`.
    progress
        Progress callback.
    """

    checkpoint: Checkpoint
    class_name: str = "AutoModelForCausalLM"
    dtype: str = "float32"
    progress: Progress = ignore_progress

    @property
    def network(self) -> Any:
        """The network. Loading it frees the previous one, so do not keep a reference."""
        key = self.checkpoint, self.class_name, self.dtype
        if key not in _loaded_network:
            free_network()
            _loaded_network[key] = (
                self.checkpoint.load_sentence_encoder()
                if self.class_name == SENTENCE_TRANSFORMER
                else self.checkpoint.load_network(self.class_name, dtype=self.dtype)
            )
        return _loaded_network[key]

    def require_anchors(self, queries: Sequence[RatingQuery]) -> None:
        """Raise `MissingAnchorError` if the tokenizer cannot encode an anchor word."""
        words = sorted({word for query in queries for word in query.anchor_words})
        is_encodable = self.get_outputs("readable", words, self.checkpoint.can_encode)[:, 0]
        for query in queries:
            query.require_anchors(set(compress(words, is_encodable)), self.checkpoint.name)

    def get_outputs[Text: str | tuple[str, ...]](
        self, task: str, texts: Sequence[Text], compute: Callable[[list[Text]], ArrayLike]
    ) -> Float32Array:
        """Return one row per text, computing and storing those that are not cached.

        Parameters
        ----------
        task
            Part of the cache key. It must identify all that `compute` depends on besides the
            revision, the dtype and the text.
        texts
            The inputs.
        compute
            Returns one row for each text in a list.

        Raises
        ------
        NormstudyError
            If the cache database is unusable.
        """
        prefix = [self.checkpoint.revision, self.dtype, task]
        keys = {t: hashlib.sha256(json.dumps([*prefix, t]).encode()).digest() for t in texts}
        with _open_cache() as cache:
            select = "SELECT answer FROM answers WHERE key = ?"
            misses = [text for text in keys if not cache.execute(select, [keys[text]]).fetchone()]
            for start in range(0, len(misses), _COMMIT_SIZE):
                self.progress(f"Running {self.checkpoint.name}", start, len(misses))
                batch = misses[start : start + _COMMIT_SIZE]
                outputs = zip(batch, np.asarray(compute(batch), "<f4"), strict=True)
                records = [(keys[text], row.tobytes()) for text, row in outputs]
                with cache:
                    cache.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", records)
            buffer = bytearray()
            for text in texts:
                buffer += cache.execute(select, [keys[text]]).fetchone()[0]
        return np.frombuffer(buffer, "<f4").reshape(len(texts), -1 if texts else 0)


@contextmanager
def _open_cache() -> Iterator[sqlite3.Connection]:
    path = get_cache_directory() / "answers.sqlite3"
    try:
        with closing(sqlite3.connect(path, timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answer BLOB)")
            yield cache
    except sqlite3.Error as error:
        raise NormstudyError(
            f"Cannot use the model output cache {path}: {error}. Delete it, which is safe, or "
            "set NORMSTUDY_CACHE to another directory."
        ) from None
