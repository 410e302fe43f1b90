"""A transformer's input embeddings, as word vectors."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.huggingface.checkpoint import Checkpoint
from normstudy.analysis.models.vectors import interface, values


class InputEmbeddings:
    """The embeddings of the tokens of `checkpoint` that encode a whole word in mid-sentence.

    This excludes "##ing" and, if spaces are part of tokens, the "dog" of "hotdog".
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.name, tokenizer = checkpoint.name, checkpoint.tokenizer
        self.files: Sequence[Path] = ()
        ids = sorted(set(tokenizer.get_vocab().values()) - set(tokenizer.all_special_ids))
        words = [text.strip() for text in tokenizer.batch_decode([[token_id] for token_id in ids])]
        encoded = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
        entries = zip(words, ids, encoded, strict=True)
        self._ids = {word: token_id for word, token_id, tokens in entries if tokens == [token_id]}
        self._weights = checkpoint.load_network().get_input_embeddings().weight.cpu().numpy()

    def read(self, tokens: Iterable[str]) -> dict[str, FloatArray]:
        return {t: self._weights[self._ids[t]].astype(float) for t in tokens if t in self._ids}

    def iter_blocks(self) -> Iterator[interface.Block]:
        for words in batched(self._ids, values.BLOCK_ROWS, strict=False):
            yield list(words), self._weights[[self._ids[word] for word in words]]
