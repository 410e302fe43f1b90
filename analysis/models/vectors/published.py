"""Published word vectors, which are downloaded to the cache on first use."""

import os
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from types import SimpleNamespace
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile

lazy import pooch  # type: ignore[import-untyped]
lazy import requests

from normstudy.analysis.models.cache_directory import get_cache_directory
from normstudy.analysis.progress import Progress
from normstudy.errors import NormstudyError

_CHUNK_BYTES = 1 << 20
_TIMEOUT_SECONDS = 60


class PublishedArchive(NamedTuple):
    """A zip file's mirror `urls` in order of preference, and the `member` that has the vectors."""

    urls: tuple[str, ...]
    member: str


_GLOVE_URLS = (
    "https://huggingface.co/stanfordnlp/glove/resolve/main/glove.42B.300d.zip",
    "https://nlp.stanford.edu/data/wordvecs/glove.42B.300d.zip",
)
PUBLISHED_ARCHIVES = {"glove-42b": PublishedArchive(_GLOVE_URLS, "glove.42B.300d.txt")}


def fetch_vectors(name: str, progress: Progress) -> Path:
    """Download and extract published vectors, unless they are cached.

    Parameters
    ----------
    name
        A key of `PUBLISHED_ARCHIVES`.
    progress
        Progress callback.

    Returns
    -------
    Path
        The cached file. It is stored extracted, because extraction is much slower than reading.

    Raises
    ------
    NormstudyError
        If every URL fails, or the file cannot be written.
    """
    urls, member = PUBLISHED_ARCHIVES[name]
    target, causes = get_cache_directory() / member, []
    if target.is_file():
        return target
    for url in urls:
        try:
            with TemporaryFile(dir=target.parent) as archive:
                _download_archive(url, archive, f"Downloading {name}", progress)
                _extract_member(archive, target, f"Extracting {name}", progress)
            return target
        except requests.RequestException as error:
            causes.append(f"the request to {url} failed ({error})")
        except BadZipFile, KeyError, EOFError, zlib.error:
            causes.append(f"{url} did not return a valid zip file that contains {member}")
        except OSError as error:
            raise NormstudyError(
                f"Cannot save {name} in {target.parent}: {error.strerror}. Extraction needs about "
                "7 GB. Free some disk space, or set NORMSTUDY_CACHE to another directory."
            ) from None
    hint = "Retry, or download the file manually and pass its path."
    raise NormstudyError(f"Cannot download {name}: {'; '.join(causes)}. {hint}")


def _download_archive(url: str, file: IO[bytes], label: str, progress: Progress) -> None:
    # pooch reports to a tqdm-like object, and sets its `total` from the Content-Length header.
    bar = SimpleNamespace(total=0, reset=lambda: None, close=lambda: None)
    bar.update = lambda _: progress(label, file.tell(), max(bar.total, file.tell()))
    pooch.HTTPDownloader(bar, _CHUNK_BYTES, timeout=_TIMEOUT_SECONDS)(url, file, None)


def _extract_member(file: IO[bytes], target: Path, label: str, progress: Progress) -> None:
    """Create `target` atomically, after the CRC check. pooch.Unzip can leave a partial file."""
    with ZipFile(file) as archive, TemporaryDirectory(dir=target.parent) as directory:
        partial_path = Path(directory, target.name)
        with archive.open(target.name) as source, partial_path.open("wb") as output:
            while chunk := source.read(_CHUNK_BYTES):
                output.write(chunk)
                progress(label, output.tell(), archive.getinfo(target.name).file_size)
            output.flush()
            os.fsync(output.fileno())
        partial_path.replace(target)
