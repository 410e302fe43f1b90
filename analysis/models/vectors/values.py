"""Parse and validate vector values, for every format."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.vectors.interface import Block
from normstudy.errors import NormstudyError

BLOCK_ROWS = 2000
_MAX_VALUE = np.finfo(np.float32).max


def is_number(field: str | bytes) -> bool:
    """Return whether `float` accepts `field`."""
    try:
        float(field)
    except ValueError:
        return False
    return True


def parse_vector(values: ArrayLike, location: str) -> FloatArray:
    """Convert numbers or numeric strings to a vector.

    Parameters
    ----------
    values
        The vector's components.
    location
        The file and the line or word, for the error message.

    Raises
    ------
    NormstudyError
        If a value is not a finite float32 number.
    """
    with suppress(ValueError), np.errstate(invalid="ignore"):
        if (np.abs(vector := np.array(values, dtype=float)) <= _MAX_VALUE).all():
            return vector
    hint = "Correct it, or download the file again."
    raise NormstudyError(f"{location}, has a value that is not a finite number. {hint}")


def build_block(words: Sequence[str], vectors: ArrayLike, source: object) -> Block:
    """Build a block of `words` and their `vectors`, omitting zero vectors.

    Raises
    ------
    NormstudyError
        If a value is not finite. The message names `source` and the word.
    """
    rows = np.asarray(vectors, np.float32)
    for index in np.flatnonzero(~np.isfinite(rows).all(axis=1)).tolist():
        parse_vector(rows[index], f'{source}, at "{words[index]}"')
    is_nonzero = np.asarray(rows.any(axis=1))
    return list(compress(words, is_nonzero.tolist())), rows[is_nonzero]
