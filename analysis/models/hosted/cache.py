"""Store each answer as it arrives, so that none is paid for twice."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from threading import Lock

from pydantic import TypeAdapter

from normstudy.analysis.models.cache_directory import get_cache_directory
from normstudy.analysis.models.hosted.answers import Answer
from normstudy.errors import NormstudyError

_ANSWERS = TypeAdapter(list[Answer])
# Without a write-ahead log, each commit would wait for the disk.
_SETUP = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answers BLOB);
"""


@dataclass(frozen=True)
class AnswerCache:
    """One model's answers by prompt. Threads may share it."""

    connection: sqlite3.Connection
    scope: tuple[str, str] = field(repr=False)  # the server's URL and the model's name
    lock: Lock = field(default_factory=Lock)

    def read(self, prompt: str) -> list[Answer]:
        """Return the stored answers to `prompt`."""
        select = "SELECT answers FROM answers WHERE key = ?"
        with self.lock:
            row = self.connection.execute(select, [self._compute_key(prompt)]).fetchone()
        return _ANSWERS.validate_json(row[0]) if row else []

    def write(self, prompt: str, answers: Sequence[Answer]) -> None:
        """Replace the stored answers to `prompt`, and commit."""
        record = self._compute_key(prompt), _ANSWERS.dump_json(list(answers))
        with self.lock:
            self.connection.execute("INSERT OR REPLACE INTO answers VALUES (?, ?)", record)

    def _compute_key(self, prompt: str) -> bytes:
        return hashlib.sha256(json.dumps([*self.scope, prompt]).encode()).digest()


@contextmanager
def open_answer_cache(url: str, model: str) -> Iterator[AnswerCache]:
    """Open the cache of `model` at the server `url`, or raise `NormstudyError` if it fails."""
    path = get_cache_directory() / "hosted.sqlite3"
    try:
        connection = sqlite3.connect(path, timeout=60, check_same_thread=False, autocommit=True)
        with closing(connection):
            connection.executescript(_SETUP)
            yield AnswerCache(connection, (url, model))
    except sqlite3.Error as error:
        raise NormstudyError(
            f"Cannot use the cache of hosted models' answers, {path}: {error}. Set "
            "NORMSTUDY_CACHE to another directory, in which every item is asked again."
        ) from None
