"""Match a web archive's revisit records with the captures whose bodies they share."""

import sqlite3
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path

from .records import Resource, Revisit


class Revisits:
    def __init__(self, scratch_file: Path) -> None:
        self._database = sqlite3.connect(scratch_file)
        self._database.executescript("""
            PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF;
            CREATE TABLE captures (digest TEXT, url TEXT, captured TEXT);
            CREATE TABLE revisits (url, captured, digest, earlier_url, is_wanted, label, source);
        """)

    def close(self) -> None:
        self._database.close()

    def remember(self, resource: Resource) -> None:
        self._database.execute(
            "INSERT INTO captures VALUES (?, ?, ?)", (resource.digest, resource.url, resource.captured or "")
        )

    def postpone(self, revisit: Revisit, label: str, source: int) -> None:
        self._database.execute(
            "INSERT INTO revisits VALUES (?, ?, ?, ?, ?, ?, ?)", (*astuple(revisit), label, source)
        )

    def postponed(self) -> Iterator[tuple[Revisit, str, int, tuple[str, str] | None]]:
        """Each with its file, its source, and the URL and date of its body."""
        self._database.executescript(
            "CREATE INDEX by_digest ON captures (digest); CREATE INDEX by_url ON captures (url)"
        )
        for *fields, label, source in self._database.execute(
            "SELECT * FROM revisits ORDER BY label, url, captured"
        ):
            revisit = Revisit(*fields)
            where, values = (
                ("digest = ?", [revisit.digest])
                if revisit.digest
                else ("url = ? AND captured <= ?", [revisit.earlier_url, revisit.captured])
            )
            query = f"SELECT url, captured FROM captures WHERE {where} ORDER BY captured DESC, url LIMIT 1"
            yield revisit, label, source, self._database.execute(query, values).fetchone()
