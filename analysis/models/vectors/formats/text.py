"""The GloVe, word2vec and fastText text formats: one word and its values per line."""

import codecs
import re
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.vectors.formats.stream import CHUNK_BYTES, MAX_LINE_BYTES, VectorFile
from normstudy.analysis.models.vectors.interface import Block
from normstudy.analysis.models.vectors.values import build_block, is_number, parse_vector

_FIELD = re.compile(rb"\S+")


class _Line(NamedTuple):
    number: int
    token: bytes
    values: bytes


class TextVectors(VectorFile):
    """A text vector file. Every line's field count is validated, but values are parsed lazily."""

    def read(self, tokens: Iterable[str]) -> dict[str, FloatArray]:
        vectors: dict[str, FloatArray] = {}
        for lines in self._scan({token.encode() for token in tokens}):
            for line in lines:
                if (vector := self._parse_line(line)).any():
                    vectors.setdefault(line.token.decode(), vector)
        return vectors

    def iter_blocks(self) -> Iterator[Block]:
        for lines in filter(None, self._scan(None)):
            words = [line.token.decode(errors="replace") for line in lines]
            yield build_block(words, self._parse_lines(lines), self.stream)

    def _parse_line(self, line: _Line) -> FloatArray:
        return parse_vector(line.values.split(), f"{self.stream}, line {line.number:,}")

    def _parse_lines(self, lines: list[_Line]) -> ArrayLike:
        with suppress(ValueError):
            rows = np.loadtxt([line.values for line in lines], np.float32, comments=None, ndmin=2)
            if rows.shape == (len(lines), self.dim):
                return rows
        # The slow path reports the number of the invalid line.
        checked = (self._split(b"%s %s" % (token, values), n, set()) for n, token, values in lines)
        return [self._parse_line(line) for line in checked if line]

    def _scan(self, requested: Set[bytes] | None) -> Iterator[list[_Line]]:
        """Yield each chunk's lines whose token is in `requested`, or all lines if it is None."""
        number, word_count = int(self.declared_count is not None), 0
        for chunk in self._iter_chunks():
            offsets, lines = _find_line_offsets(chunk), []
            field_counts = _count_fields(chunk, offsets)
            for start, end, field_count in zip(offsets, offsets[1:], field_counts, strict=False):
                number += 1
                first = _FIELD.search(chunk, start, end) if field_count == self.dim + 1 else None
                if first and requested is None:
                    lines.append(_Line(number, first[0], chunk[first.end() : end]))
                elif not first or first[0] in (requested or ()):
                    line = self._split(chunk[start:end], number, requested or set())
                    if not line:
                        continue
                    if requested is None or line.token in requested:
                        lines.append(line)
                word_count += 1
            yield lines
        self.validate_word_count(word_count)

    def _iter_chunks(self) -> Iterator[bytes]:
        """Yield chunks of complete lines, without the header line."""
        with self.stream.open() as file:
            first = file.readline(MAX_LINE_BYTES).removeprefix(codecs.BOM_UTF8)
            if self.declared_count is None:
                yield first
            while chunk := file.read(CHUNK_BYTES):
                yield chunk + file.readline(MAX_LINE_BYTES)

    def _split(self, text: bytes, number: int, requested: Set[bytes]) -> _Line | None:
        """Split a line from the right, since a token may have spaces. None for an empty line."""
        if not (fields := text.split()):
            return None
        words, values = fields[: -self.dim], fields[-self.dim :]
        is_space_token = not words and len(values) == self.dim and text[:1].isspace()
        if not is_space_token and _is_ragged(words, requested):
            problem = f"line {number:,} has {len(fields) - 1} values, expected {self.dim}"
            raise self.build_corruption_error(problem)
        return _Line(number, b" ".join(words), b" ".join(values))


def _is_ragged(words: list[bytes], requested: Set[bytes]) -> bool:
    """Return whether the fields before the vector are missing, or include surplus values."""
    if len(words) < 2 or b" ".join(words) in requested:
        return not words
    may_be_name = words[-1].isdigit() and words[0] not in requested  # such as "route 66"
    return is_number(words[-1]) and not may_be_name


def _find_line_offsets(chunk: bytes) -> list[int]:
    """Return the start offset of each line, followed by the end offset of the last."""
    offsets, start, size = [0], 0, len(chunk)
    while start < size:
        start = chunk.find(b"\n", start) + 1 or size
        offsets.append(start)
    return offsets


def _count_fields(chunk: bytes, offsets: list[int]) -> list[int]:
    """Count each line's fields, using a bitmask of non-space bytes to process 64 at a time."""
    packed = np.packbits(np.frombuffer(chunk, np.uint8) > ord(" "), bitorder="little")
    non_space = np.zeros(len(chunk) // 64 + 1, "<u8")
    non_space.view(np.uint8)[: len(packed)] = packed
    follows_non_space = non_space << 1
    follows_non_space[1:] |= non_space[:-1] >> 63
    field_starts = non_space & ~follows_non_space
    group, bit = np.divmod(offsets, 64)
    cumulative = np.bitwise_count(field_starts).cumsum(dtype=np.int32)[group]
    preceding = cumulative - np.bitwise_count(field_starts[group] >> bit.astype(np.uint64))
    return list(np.diff(preceding).tolist())
