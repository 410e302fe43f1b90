"""Static word vectors, in any supported format."""

from os import PathLike, fspath
from pathlib import Path

from normstudy.analysis.models.vectors import published, spacy_package
from normstudy.analysis.models.vectors.formats.detection import open_file
from normstudy.analysis.models.vectors.interface import WordVectors
from normstudy.analysis.progress import Progress, ignore_progress

__all__ = ["WordVectors", "find_vectors"]


def find_vectors(
    source: str | PathLike[str], progress: Progress = ignore_progress
) -> WordVectors | None:
    """Find word vectors by path or name.

    Parameters
    ----------
    source
        A file, a zip member such as glove.6B.zip/glove.6B.300d.txt, a spaCy package's name or
        directory, or the name of published vectors.
    progress
        Progress callback for a download.

    Returns
    -------
    WordVectors or None
        None if `source` is none of these.

    Raises
    ------
    NormstudyError
        If the vectors are corrupted, in an unsupported format, or cannot be downloaded.
    """
    name, path = fspath(source), Path(source)
    if path.is_file():
        return open_file(path)
    if path.is_dir():
        return spacy_package.open_directory(path)
    if name.lower() in published.PUBLISHED_ARCHIVES:
        return open_file(published.fetch_vectors(name.lower(), progress))
    if archive := next(filter(Path.is_file, path.parents), None):
        return open_file(archive, path.relative_to(archive).as_posix())
    return spacy_package.open_package(name)
