"""Match a phrase to word vectors, regardless of letter case and word separators."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from normstudy.analysis.arrays import FloatArray


class Match(NamedTuple):
    """A phrase's vector, which is the mean of the vectors of `tokens`."""

    vector: FloatArray
    tokens: tuple[str, ...]


def list_candidates(phrase: str) -> set[str]:
    """Return every token that `find_match` may look up for `phrase`."""
    parts = [part for split in _list_splits(phrase) for part in split]
    return {token for part in parts for token in _list_variants(part)}


def replace_underscores(phrase: str) -> str:
    """Convert new_york to new york, for models that are trained on natural text."""
    return phrase.replace("_", " ")


def remove_qualifier(phrase: str) -> str:
    """Convert "bat (animal)" to "bat"."""
    return re.sub(r"(?<=\S)\s*\([^()]*\)$", "", phrase)


def find_match(phrase: str, vectors: Mapping[str, FloatArray]) -> Match | None:
    """Match `phrase` as one token, or else as the mean of its words.

    Parameters
    ----------
    phrase
        An item or an anchor word.
    vectors
        Vectors by token, including all known tokens of `list_candidates(phrase)`.

    Returns
    -------
    Match or None
        None if the phrase and at least one of its words are unknown.
    """
    for parts in _list_splits(phrase):
        tokens = [next((t for t in _list_variants(part) if t in vectors), "") for part in parts]
        if tokens and all(tokens):
            return Match(np.mean([vectors[token] for token in tokens], axis=0), tuple(tokens))
    return None


def describe_inexact_matches(matches: Mapping[str, Match]) -> dict[str, list[str]]:
    """List the phrases of `matches` that were respelled or averaged, under a label for each."""
    inexact = {phrase: m.tokens for phrase, m in matches.items() if m.tokens != (phrase,)}
    respelled = [f"{p} as {tokens[0]}" for p, tokens in inexact.items() if len(tokens) == 1]
    return {
        "Found in the model under another spelling": respelled,
        "Given the mean of their words' vectors": [p for p in inexact if len(inexact[p]) > 1],
    }


def _list_splits(phrase: str) -> list[list[str]]:
    unqualified = remove_qualifier(phrase)
    return [[phrase], [unqualified], _split_words(unqualified)]


def _split_words(phrase: str) -> list[str]:
    words = re.findall(r"[^\s_-]+", phrase)
    return words if len(words) > 1 else [phrase]  # "-ish" must not match "ish"


def _list_variants(phrase: str) -> list[str]:
    """Return the spellings in order of preference: original, lowercase, capitalized."""
    words = _split_words(phrase)
    cases = [words, [word.lower() for word in words], [word.capitalize() for word in words]]
    return [phrase, *(separator.join(case) for case in cases for separator in " _-")]
