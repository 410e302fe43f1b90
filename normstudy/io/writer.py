"""Write files atomically."""

import csv
import os
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain
from os import PathLike
from pathlib import Path

lazy import numpy as np
lazy import pandas as pd

from normstudy.errors import NormstudyError
from normstudy.io.formula_guard import escape_cell, escape_formula

PRIVATE_MODE = 0o600  # for files that contain participant ids
CHUNK_ROWS = 50_000


@contextmanager
def write_atomically(path: Path, *, mode: int = 0o666) -> Iterator[Path]:
    """Yield an empty temporary file that replaces `path` once it is written and synced.

    Parameters
    ----------
    path
        The destination. It is unchanged if the block raises or the process is killed.
        A device or pipe, such as /dev/stdout, is written directly.
    mode
        Permission bits of the new file, before the umask is applied.

    Raises
    ------
    NormstudyError
        If the file cannot be written, for example because the disk is full.
    """
    try:
        if path.exists() and not path.is_file():
            yield path
            return
        destination = path.resolve()
        temporary = destination.with_name(f"{destination.name}.{secrets.token_hex(4)}.partial")
        temporary.touch(mode, exist_ok=False)
        try:
            yield temporary
            _sync_path(temporary, os.O_RDWR)
            temporary.replace(destination)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        hint = " Close it if another program has it open." * isinstance(error, PermissionError)
        raise NormstudyError(f"Cannot write {path}: {error.strerror}.{hint}") from None
    with suppress(OSError):  # Windows and some network file systems cannot sync a directory
        _sync_path(destination.parent, os.O_RDONLY)


def _sync_path(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_csv(table: pd.DataFrame, path: str | PathLike[str], *, for_excel: bool = True) -> None:
    """Write a table atomically as UTF-8 CSV.

    Parameters
    ----------
    table
        Booleans are written as true and false. Text that a spreadsheet would evaluate gets a
        leading apostrophe, which `read_ratings` removes.
    path
        The destination.
    for_excel
        Whether to add a byte-order mark to non-ASCII output, which Excel needs to decode it.
    """
    header = [escape_formula(str(name)) for name in table.columns]
    columns = [_encode_column(column) for _, column in table.items()]
    texts = chain(header, *(distinct for _, distinct in columns))
    encoding = "utf-8-sig" if for_excel and not all(map(str.isascii, texts)) else "utf-8"
    with (
        _create_file(Path(path)) as target,
        target.open("w", encoding=encoding, newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(header)
        for start in range(0, len(table), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            cells = (distinct[codes[rows]].tolist() for codes, distinct in columns)
            writer.writerows(zip(*cells, strict=True))


def _encode_column(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's index into the column's distinct texts, and those texts.

    A missing value has the index -1, whose text is empty.
    """
    codes, distinct = pd.factorize(column)
    is_text = column.dtype.kind in "Ob"
    texts = map(_format_cell, distinct.tolist()) if is_text else distinct.astype(str).tolist()
    return codes.astype(np.min_scalar_type(-len(distinct) - 1)), np.array([*texts, ""], object)


def _format_cell(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(escape_cell(value))


def write_file(path: Path, content: bytes) -> None:
    """Write `content` atomically, creating the directory if needed."""
    with _create_file(path) as temporary:
        temporary.write_bytes(content)


def _create_file(path: Path) -> AbstractContextManager[Path]:
    with suppress(OSError):  # the write then fails too, and names the cause
        path.parent.mkdir(parents=True, exist_ok=True)
    return write_atomically(path)
