"""Sample the occurrences of phrases in a text file, in one pass."""

import heapq
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from normstudy.errors import NormstudyError
from normstudy.io.text_file import open_text

MAX_OCCURRENCES = 10  # of each phrase; the time is proportional to it
_CONTEXT_LENGTH = 100  # characters on each side, which keeps a text within any model's limit
_WORD = re.compile(r"[^\W_]+")
_SENTENCE_BOUNDARY = re.compile(r"(?<=\w{3}[.!?])\s+")  # not after "St." or "U.S."


class Occurrence(NamedTuple):
    """A phrase, with the text before and after it in its sentence."""

    before: str
    phrase: str
    after: str


def sample_occurrences(path: Path, phrases: Iterable[str]) -> dict[str, list[Occurrence]]:
    """Find up to `MAX_OCCURRENCES` distinct occurrences of each of `phrases`, as whole words.

    Occurrences in a phrase's own letter case come first. Ties are broken by a hash, so the sample
    is spread over the file and does not depend on its order.

    Returns
    -------
    dict
        The occurrences of each phrase that has any.

    Raises
    ------
    NormstudyError
        If `path` is not a readable text file.
    """
    phrases_by_first_word = defaultdict(list)
    for phrase in phrases:
        if words := _WORD.findall(unicodedata.normalize("NFC", phrase)):
            phrases_by_first_word[words[0].lower()].append((phrase, words))
    heaps: dict[str, list[tuple[bool, int, Occurrence]]] = defaultdict(list)
    for sentence in _iter_sentences(path):
        matches = list(_WORD.finditer(sentence))
        for index, first in enumerate(matches):
            for phrase, words in phrases_by_first_word.get(first[0].lower(), ()):
                span = matches[index : index + len(words)]
                spelling = [match[0] for match in span]
                if [*map(str.lower, spelling)] != [*map(str.lower, words)]:
                    continue
                occurrence = _extract_occurrence(sentence, first.start(), span[-1].end())
                entry = spelling == words, zlib.crc32("\n".join(occurrence).encode()), occurrence
                if entry not in (heap := heaps[phrase]):
                    is_full = len(heap) == MAX_OCCURRENCES
                    (heapq.heappushpop if is_full else heapq.heappush)(heap, entry)
    return {phrase: [entry[-1] for entry in sorted(heap)] for phrase, heap in heaps.items()}


def _iter_sentences(path: Path) -> Iterator[str]:
    try:
        with open_text(path) as file:
            for line in file:
                yield from _SENTENCE_BOUNDARY.split(unicodedata.normalize("NFC", line.strip()))
    except OSError as error:
        raise NormstudyError(f"Cannot read the corpus {path}: {error.strerror}.") from None


def _extract_occurrence(sentence: str, start: int, end: int) -> Occurrence:
    """Cut the context to `_CONTEXT_LENGTH` on each side, at a space."""
    before = sentence[max(start - _CONTEXT_LENGTH - 1, 0) : start]
    after = sentence[end : end + _CONTEXT_LENGTH + 1]
    if len(before) > _CONTEXT_LENGTH:
        before = before.partition(" ")[2]
    if len(after) > _CONTEXT_LENGTH:
        after = after.rpartition(" ")[0]
    return Occurrence(before, sentence[start:end], after)
