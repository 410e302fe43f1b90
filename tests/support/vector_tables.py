"""Tables of random word vectors, written in gensim's formats."""

import bz2
import gzip
import lzma

import numpy as np
import pandas as pd

FORMATS = ("glove", "word2vec", "binary")
_OPENERS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def generate_vector_table(words, dimension):
    # Unlike default_rng's, this stream never changes, and recorded reference values depend on it.
    values = np.random.RandomState(0).normal(size=(len(words), dimension))
    return pd.DataFrame(values, words, dtype="float32")


def save_table(path, file_format, table):
    with _OPENERS.get(path.suffix, open)(path, "wb") as file:
        if file_format != "glove":
            file.write(b"%d %d\n" % table.shape)
        for word, row in zip(table.index, table.to_numpy(), strict=True):
            line = f"{' '.join(map(str, row))}\n"
            numbers = row.tobytes() if file_format == "binary" else line.encode()
            file.write(word.encode() + b" " + numbers)
    return path
