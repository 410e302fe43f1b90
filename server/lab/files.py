"""Store files in a database, so that replicas share them and no lasting disk is needed."""

import secrets
from collections.abc import Collection, Iterator, Mapping
from io import BytesIO
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO

from sqlalchemy import Connection, delete, func, insert, select

from normstudy.errors import NormstudyError
from normstudy.io.writer import write_atomically
from normstudy.server.db.engine import Database
from normstudy.server.lab.models import FileChunk

CHUNK_BYTES = 1_000_000
MAX_NAME_BYTES = 200


def store_file(database: Database, owner: str, content: IO[bytes] | bytes) -> str:
    """Store `content` until `delete_files` is called with `owner`, and return its new file id.

    Each chunk has its own transaction, so that a large file blocks no other writer.
    """
    file, file_id = BytesIO(content) if isinstance(content, bytes) else content, secrets.token_hex()
    for number in count():
        data = file.read(CHUNK_BYTES)
        if number and not data:
            break
        with database.write_statement() as connection:
            row = {"file_id": file_id, "number": number, "owner": owner, "data": data}
            connection.execute(insert(FileChunk), row)
    return file_id


def read_file_size(database: Database, file_id: str) -> int | None:
    """Return the size of a stored file in bytes, or None if it has been deleted."""
    query = select(func.sum(func.length(FileChunk.data))).filter_by(file_id=file_id)
    with database.read() as connection:
        size: int | None = connection.scalar(query)
    return size


def iter_chunks(database: Database, file_id: str) -> Iterator[bytes]:
    """Yield the content of a stored file, holding no connection between chunks.

    Raises
    ------
    NormstudyError
        If the file is deleted before its last chunk is read.
    """
    with database.read() as connection:
        last_number = connection.scalar(
            select(func.max(FileChunk.number)).filter_by(file_id=file_id)
        )
    for number in range((last_number or 0) + 1):
        with database.read() as connection:
            data = connection.scalar(
                select(FileChunk.data).filter_by(file_id=file_id, number=number)
            )
        if data is None:
            raise NormstudyError("The stored file has been deleted.")
        yield data


def copy_files(database: Database, file_ids: Mapping[str, str], directory: Path) -> None:
    """Write each stored file to `directory` atomically, under its key in `file_ids`."""
    for name, file_id in file_ids.items():
        path = directory / validate_file_name(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            file.writelines(iter_chunks(database, file_id))


def delete_files(connection: Connection, owner: str, kept_ids: Collection[str] = ()) -> None:
    """Delete the files that were stored for `owner`, except those in `kept_ids`."""
    is_deleted = FileChunk.file_id.not_in(kept_ids)
    connection.execute(delete(FileChunk).filter_by(owner=owner).where(is_deleted))


def validate_file_name(name: str) -> str:
    """Return `name`, or raise NormstudyError unless it is a relative path within a directory."""
    path = PurePosixPath(name)
    is_plain = name.isprintable() and not set(name) & set("\\:")
    is_inside = path.parts and not path.is_absolute() and ".." not in path.parts
    if not (is_plain and is_inside and len(name.encode()) <= MAX_NAME_BYTES):
        raise NormstudyError(
            f"The file name {name[:MAX_NAME_BYTES]!r} must be a relative path of at most "
            f'{MAX_NAME_BYTES} bytes, without "..", ":" or a backslash. Rename the file.'
        )
    return name
