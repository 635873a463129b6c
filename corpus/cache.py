"""Finished work (extractions, embeddings) that later builds reuse, also after a kill."""

import sqlite3
from collections.abc import Iterable
from typing import Protocol

from ..common.errors import StillwebError
from ..common.files import cache_folder


class Work(Protocol):
    def get(self, key: str, /) -> bytes | None: ...

    def put(self, entries: Iterable[tuple[str, bytes]], /) -> None: ...


class WorkCache:
    def __init__(self) -> None:
        path = cache_folder("work") / "work.sqlite"
        self._database = sqlite3.connect(path, timeout=120)
        try:
            # A killed process loses nothing in this mode, and no write waits for the disk.
            self._database.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                "CREATE TABLE IF NOT EXISTS work (key TEXT PRIMARY KEY, value BLOB);"
                "CREATE TEMP TABLE borrowed (key TEXT PRIMARY KEY, value BLOB)"
            )
        except sqlite3.DatabaseError as error:
            self.close()
            raise StillwebError(f"Cannot use the cache {path}: {error}. It is safe to delete.") from error

    def get(self, key: str) -> bytes | None:
        query = "SELECT value FROM borrowed WHERE key = ?1 UNION ALL SELECT value FROM work WHERE key = ?1"
        row = self._database.execute(query, (key,)).fetchall()[:1]
        return bytes(row[0][0]) if row else None

    def put(self, entries: Iterable[tuple[str, bytes]]) -> None:
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO work VALUES (?, ?)", entries)

    def borrow(self, entries: Iterable[tuple[str, bytes]]) -> None:
        """For this build alone: what a stranger's snapshot says must not reach other builds."""
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO borrowed VALUES (?, ?)", entries)

    def close(self) -> None:
        self._database.close()
