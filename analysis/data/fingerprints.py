"""Hashes of the inputs of an analysis, against which a copy can be verified."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from normstudy.analysis.data.schema import COLUMNS

Fingerprint = tuple[str, str]  # a name, and a hash or revision

MAX_HASHED_BYTES = 500_000_000  # takes about a second
CHUNK_ROWS = 1_000_000  # bounds the memory of hashing a table


def hash_file(path: Path) -> Fingerprint:
    """Return the file's name and SHA-256."""
    with path.open("rb") as file:
        return path.name, hashlib.file_digest(file, "sha256").hexdigest()


def hash_files(paths: Iterable[Path]) -> list[Fingerprint]:
    """Return each file's name and SHA-256, or its size if that exceeds `MAX_HASHED_BYTES`."""
    return [
        hash_file(path)
        if (size := path.stat().st_size) <= MAX_HASHED_BYTES
        else (path.name, f"not hashed: {size:,} bytes")
        for path in paths
    ]


def hash_table(ratings: pd.DataFrame) -> Fingerprint:
    """Return a fingerprint of the ratings table that is independent of its row order."""
    table = ratings[COLUMNS]
    chunks = (table.iloc[start : start + CHUNK_ROWS] for start in range(0, len(table), CHUNK_ROWS))
    row_hashes = np.concatenate([pd.util.hash_pandas_object(rows, index=False) for rows in chunks])
    row_hashes.sort()
    return "(the ratings table)", hashlib.sha256(row_hashes.data).hexdigest()
