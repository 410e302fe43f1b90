"""The integer keys of spaCy's string store."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# spaCy's built-in symbols have fixed keys instead of hashes, and many are also ordinary words.
_SYMBOLS_BY_FIRST_KEY = {
    64: """ID ORTH LOWER NORM SHAPE PREFIX SUFFIX LENGTH CLUSTER LEMMA POS TAG DEP ENT_IOB ENT_TYPE
        HEAD SENT_START SPACY PROB LANG ADJ ADP ADV AUX CONJ CCONJ DET INTJ NOUN NUM PART PRON
        PROPN PUNCT SCONJ SYM VERB X EOL SPACE""",
    380: """PERSON NORP FACILITY ORG GPE LOC PRODUCT EVENT WORK_OF_ART LANGUAGE LAW DATE TIME
        PERCENT MONEY QUANTITY ORDINAL CARDINAL acomp advcl advmod agent amod appos attr aux
        auxpass cc ccomp complm conj cop csubj csubjpass dep det dobj expl hmod hyph infmod intj
        iobj mark meta neg nmod nn npadvmod nsubj nsubjpass num number oprd obj obl parataxis
        partmod pcomp pobj poss possessive preconj prep prt punct quantmod relcl rcmod root xcomp
        acl ENT_KB_ID MORPH ENT_ID IDX _""",
}
SYMBOL_KEYS = {
    symbol: key
    for first_key, symbols in _SYMBOLS_BY_FIRST_KEY.items()
    for key, symbol in enumerate(symbols.split(), first_key)
}
_MULTIPLIER, _SHIFT, _SEED = 0xC6A4A7935BD1E995, 47, 1


def compute_keys(words: Sequence[str]) -> list[int]:
    """Return the spaCy key of each word."""
    encoded = [word.encode(errors="surrogatepass") for word in words]
    indices_by_length = defaultdict(list)
    for index, text in enumerate(encoded):
        indices_by_length[len(text)].append(index)
    hashes = np.zeros(len(words), np.uint64)
    for length, indices in indices_by_length.items():
        hashes[indices] = _hash_murmur_64a([encoded[index] for index in indices], length)
    return [SYMBOL_KEYS.get(word, key) for word, key in zip(words, hashes.tolist(), strict=True)]


def _hash_murmur_64a(texts: list[bytes], length: int) -> NDArray[np.uint64]:
    """Austin Appleby's MurmurHash64A, vectorized over `texts` that all have `length` bytes."""
    block_count = length // 8
    blocks = np.array(texts, f"S{8 * (block_count + 1)}").view("<u8").reshape(len(texts), -1)
    state = np.full(len(texts), _SEED ^ (length * _MULTIPLIER % 2**64), np.uint64)
    for block in blocks.T[:block_count] * _MULTIPLIER:
        state = (state ^ (block ^ block >> _SHIFT) * _MULTIPLIER) * _MULTIPLIER
    if length % 8:
        state = (state ^ blocks[:, block_count]) * _MULTIPLIER
    state = (state ^ state >> _SHIFT) * _MULTIPLIER
    return np.asarray(state ^ state >> _SHIFT, np.uint64)
