"""The word2vec binary format: a header line, then each word, a space and its float32 values."""

from collections.abc import Iterable, Iterator
from itertools import batched

import numpy as np

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.vectors.formats.stream import CHUNK_BYTES, MAX_LINE_BYTES, VectorFile
from normstudy.analysis.models.vectors.interface import Block
from normstudy.analysis.models.vectors.values import BLOCK_ROWS, build_block, parse_vector

_DTYPE = np.dtype("<f4")


class BinaryVectors(VectorFile):
    """A word2vec binary file."""

    def read(self, tokens: Iterable[str]) -> dict[str, FloatArray]:
        requested = {token.encode() for token in tokens}
        vectors: dict[str, FloatArray] = {}
        for token, values in self._iter_entries():
            if token in requested:
                location = f'{self.stream}, at "{token.decode()}"'
                if (vector := parse_vector(np.frombuffer(values, _DTYPE), location)).any():
                    vectors.setdefault(token.decode(), vector)
        return vectors

    def iter_blocks(self) -> Iterator[Block]:
        for batch in batched(self._iter_entries(), BLOCK_ROWS, strict=False):
            words = [token.decode(errors="replace") for token, _ in batch]
            rows = np.frombuffer(b"".join(values for _, values in batch), _DTYPE)
            yield build_block(words, rows.reshape(-1, self.dim), self.stream)

    def _iter_entries(self) -> Iterator[tuple[bytes, bytes]]:
        vector_bytes, word_count, remainder = self.dim * _DTYPE.itemsize, 0, b""
        problem = f"the data after word {{:,}} is not a word and {self.dim} 32-bit numbers"
        with self.stream.open() as file:
            file.readline()
            while len(remainder) <= MAX_LINE_BYTES and (data := file.read(CHUNK_BYTES)):
                chunk, start = remainder + data, 0
                while 0 <= (space := chunk.find(b" ", start)) < len(chunk) - vector_bytes:
                    # The original word2vec ends each vector with a newline, and gensim does not.
                    token = chunk[start:space].removeprefix(b"\n")
                    if 0 in token or ord("\n") in token:
                        raise self.build_corruption_error(problem.format(word_count))
                    start = space + 1 + vector_bytes
                    word_count += 1
                    yield token, chunk[space + 1 : start]
                remainder = chunk[start:]
        self.validate_word_count(word_count)
        if remainder.strip():
            raise self.build_corruption_error(problem.format(word_count))
