"""Read a vector file's bytes, whether it is plain, compressed or a zip member."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from normstudy.errors import NormstudyError

CHUNK_BYTES = 1 << 19  # small enough for the CPU cache
MAX_LINE_BYTES = 1 << 20  # of one word and its vector
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}


@dataclass(frozen=True)
class Stream:
    """The decompressed content of the file at `path`, or of `member` if it is a zip file."""

    path: Path
    member: str = ""

    def __str__(self) -> str:
        return str(self.path / self.member)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the content, converting read errors to `NormstudyError`."""
        with _wrap_errors(self.path), ExitStack() as stack:
            file: IO[bytes] = stack.enter_context(self.path.open("rb"))
            if self.member:
                file = stack.enter_context(stack.enter_context(ZipFile(file)).open(self.member))
            head = file.read(8)
            file.seek(0)
            for signature, open_compressed in _OPENERS.items():
                if head.startswith(signature):
                    file = stack.enter_context(open_compressed(file))
            yield file

    def read_head(self, byte_count: int) -> bytes:
        """Return the first `byte_count` bytes."""
        with self.open() as file:
            return file.read(byte_count)


@dataclass(frozen=True)
class VectorFile:
    """Base class of the text and binary formats.

    Attributes
    ----------
    stream
        The file's content.
    dim
        The number of values in a vector.
    declared_count
        The number of words according to the header line, or None without a header.
    """

    stream: Stream
    dim: int
    declared_count: int | None

    @property
    def name(self) -> str:
        return (self.stream.path / self.stream.member).name

    @property
    def files(self) -> Sequence[Path]:
        return [self.stream.path]

    def validate_word_count(self, word_count: int) -> None:
        """Raise `NormstudyError` if `word_count` differs from the header's."""
        if self.declared_count not in (None, word_count):
            problem = f"its header declares {self.declared_count:,} words, found {word_count:,}"
            raise self.build_corruption_error(problem)

    def build_corruption_error(self, problem: str) -> NormstudyError:
        """Build the error for a truncated or corrupted file, with `problem` as the evidence."""
        hint = "Download or extract it again."
        return NormstudyError(f"{self.stream} is truncated or corrupted: {problem}. {hint}")


def list_members(path: Path) -> list[str]:
    """Return the names of the nonempty members of the zip file at `path`, largest first."""
    with _wrap_errors(path), ZipFile(path) as archive:
        entries = sorted(archive.infolist(), key=lambda entry: -entry.file_size)
    return [entry.filename for entry in entries if entry.file_size]


@contextmanager
def _wrap_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # encryption, or an unsupported compression method
        raise NormstudyError(f"Cannot extract {path}: {error}. Extract it manually.") from None
    except (OSError, EOFError, UnicodeError, BadZipFile, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise NormstudyError(f"Cannot read {path}: {error.strerror}.") from None
        raise NormstudyError(f"{path} is truncated or corrupted. Download it again.") from None
