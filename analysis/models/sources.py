"""Resolve a model's name or path to its files."""

import re
from pathlib import Path

from normstudy.analysis.models.huggingface.checkpoint import Checkpoint, find_checkpoint
from normstudy.analysis.models.vectors import WordVectors, find_vectors
from normstudy.analysis.progress import Progress
from normstudy.errors import NormstudyError

_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?(@[\w./-]+)?")
_FILE_SUFFIXES = (".txt", ".vec", ".bin", ".zip", ".gz", ".csv", ".tsv", ".xlsx")


def find_source(source: str, progress: Progress) -> WordVectors | Checkpoint:
    """Find word vectors or a Hugging Face checkpoint, downloading it if necessary.

    Parameters
    ----------
    source
        A path, a spaCy package, the name of published vectors, or a Hugging Face name.
    progress
        Progress callback.

    Raises
    ------
    NormstudyError
        If `source` does not resolve to a usable model.
    """
    if vectors := find_vectors(source, progress):
        return vectors
    is_hub_name = _HUB_NAME.fullmatch(source) and not source.lower().endswith(_FILE_SUFFIXES)
    if not (is_hub_name or Path(source).is_dir()):
        raise NormstudyError(
            f"There is no model at {source}. Pass the path of a word-vector file or a model "
            "directory, or a Hugging Face name such as sentence-transformers/all-mpnet-base-v2."
        )
    progress(f"Fetching {source}", 0, 1)
    return find_checkpoint(source)
