"""The interface that every format of word vectors implements."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from normstudy.analysis.arrays import Float32Array, FloatArray

Block = tuple[list[str], Float32Array]  # words, and one row per word


class WordVectors(Protocol):
    """A table of static word vectors. A zero vector counts as missing."""

    @property
    def name(self) -> str:
        """The name shown in outputs."""

    @property
    def files(self) -> Sequence[Path]:
        """The files whose hashes identify the vectors."""

    def read(self, tokens: Iterable[str]) -> dict[str, FloatArray]:
        """Return the vector of each of `tokens` that is in the vocabulary."""

    def iter_blocks(self) -> Iterator[Block]:
        """Yield the whole vocabulary in blocks of a few megabytes. Words may be duplicated."""
