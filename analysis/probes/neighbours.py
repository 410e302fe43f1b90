"""The neighbours probe: a word's nearest neighbours by cosine similarity."""

import re
import unicodedata
from collections.abc import Iterable
from os import fspath

import numpy as np
import pandas as pd

from normstudy.analysis.models import lookup, sources
from normstudy.analysis.models.huggingface.checkpoint import TEXT_KINDS, Checkpoint
from normstudy.analysis.models.vectors.interface import Block
from normstudy.analysis.probes import BERT, NEIGHBOUR_COUNT
from normstudy.analysis.probes.backends.input_embeddings import InputEmbeddings
from normstudy.analysis.probes.backends.loader import NameOrPath
from normstudy.analysis.probes.inputs.items import normalize_text
from normstudy.analysis.probes.result import ProbeResult
from normstudy.analysis.progress import Progress, ignore_progress
from normstudy.analysis.stats.correlation import compute_cosines
from normstudy.errors import NormstudyError


def probe_neighbours(
    word: str,
    *,
    model: NameOrPath = BERT,
    count: int = NEIGHBOUR_COUNT,
    progress: Progress = ignore_progress,
) -> ProbeResult:
    """List the nearest words by cosine similarity.

    Parameters
    ----------
    word
        The query word.
    model
        Word vectors, or a text model whose input embeddings are searched.
    count
        The number of neighbours.
    progress
        Progress callback.

    Returns
    -------
    ProbeResult
        With one row per neighbour, nearest first.

    Raises
    ------
    NormstudyError
        If `word` is empty or has no vector, or `count` is less than 1.
    """
    if count < 1:
        raise NormstudyError(f"count must be at least 1, got {count}.")
    if not (word := normalize_text(word)):
        raise NormstudyError("word must not be empty.")
    progress("Loading the model", 0, 1)
    source = sources.find_source(fspath(model), progress)
    if isinstance(source, Checkpoint):
        source.require_kind(*TEXT_KINDS, purpose="the neighbours probe")
    vectors = InputEmbeddings(source) if isinstance(source, Checkpoint) else source
    match = lookup.find_match(word, vectors.read(lookup.list_candidates(word)))
    if match is None:
        hint = "Check its spelling, or try another model."
        if isinstance(source, Checkpoint):
            subwords = " + ".join(source.tokenizer.tokenize(f" {word}"))
            hint = f"It is tokenized as {subwords}. Try that word in a file of word vectors."
        raise NormstudyError(f'{source.name} has no vector for the whole word "{word}". {hint}')

    progress("Comparing with every word", 0, 1)
    table, notes = _find_nearest(match, vectors.iter_blocks(), count), []
    if match.tokens != (word,):
        substitute = ("the mean of " if len(match.tokens) > 1 else "") + ", ".join(match.tokens)
        notes.append(f'The model lacks "{word}", so these are the neighbours of {substitute}.')
    return ProbeResult(source.name, table.assign(near=word), [table], notes=notes)


def _find_nearest(match: lookup.Match, blocks: Iterable[Block], count: int) -> pd.DataFrame:
    words, block_scores = list[str](), []
    for block_words, rows in blocks:
        words += block_words
        block_scores.append(compute_cosines(rows, match.vector))
    similarities = np.concatenate(block_scores)
    # A duplicated word keeps its first vector, as in `WordVectors.read`.
    similarities[pd.Index(words, dtype=object).duplicated()] = np.nan
    seen_parts, nearest = set(map(_split_word, match.tokens)), list[tuple[str, float]]()
    # Some models give "Dog" and "dog" one vector. Only the variant with least uppercase is listed.
    rounded, seen_keys = similarities.round(9), {(token.casefold(), 1.0) for token in match.tokens}
    uppercase_counts = np.array([sum(map(str.isupper, word)) for word in words])
    for index in np.lexsort((uppercase_counts, -rounded)):
        if len(nearest) == count or np.isnan(similarities[index]):
            break
        parts, key = _split_word(words[index]), (words[index].casefold(), rounded[index])
        if parts not in seen_parts and key not in seen_keys and all(map(_is_alphabetic, parts)):
            seen_parts.add(parts)
            seen_keys.add(key)
            nearest.append((words[index], float(similarities[index])))
    return pd.DataFrame(nearest, columns=["word", "similarity"])


def _split_word(word: str) -> tuple[str, ...]:
    """Split at separators, so that "ice cream" equals "ice-cream". "-ish" has an empty part."""
    return tuple(re.split(r"[\s_'\u2019-]", word))


def _is_alphabetic(text: str) -> bool:
    """Unlike str.isalpha, accept the combining vowel signs of scripts such as Devanagari."""
    return bool(text) and all(unicodedata.category(character)[0] in "LM" for character in text)
