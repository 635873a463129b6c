"""The stored triples: a sorted term table, and term numbers in three orders."""

import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..corpus.tables import ArrayWriter, Table, read_array, write_table
from ..corpus.urls import picture_name
from .blank_nodes import is_blank, name_blank_nodes
from .terms import IMAGE, Triple, iri

_ORDERS = ("spo", "pos", "osp")
_PARTS = {order: tuple(map("spo".index, order)) for order in _ORDERS}
_BLOCK = 4096


class TripleStaging:
    def __init__(self, scratch_file: Path) -> None:
        self._database = sqlite3.connect(scratch_file)
        self._database.executescript(
            "PRAGMA synchronous=OFF; CREATE TABLE keys (s TEXT, p TEXT, o TEXT);"
            "CREATE TABLE named (name TEXT, key TEXT, PRIMARY KEY (name, key)) WITHOUT ROWID"
        )

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def document(self) -> Iterator[Callable[[Triple], None]]:
        """Take the triples of one file: all of them or, after an error, none."""
        with_blanks: list[Triple] = []
        insert = "INSERT INTO keys VALUES (?, ?, ?)"

        def accept(triple: Triple) -> None:
            if any(map(is_blank, triple)):
                with_blanks.append(triple)
            else:
                self._database.execute(insert, triple)

        self._database.commit()
        with self._database:
            yield accept
            if with_blanks:
                self._database.executemany(insert, name_blank_nodes(with_blanks))

    def add(self, triples: Iterable[Triple]) -> None:
        """Triples whose blank nodes, if they have any, are named already."""
        self._database.executemany("INSERT INTO keys VALUES (?, ?, ?)", triples)

    def is_empty(self) -> bool:
        return not self._database.execute("SELECT 1 FROM keys").fetchone()

    def name(self, names: Iterable[tuple[str, str]]) -> None:
        """Note what a table calls its entities: a picture of that name is theirs."""
        rows = ((picture_name(name), key) for name, key in names)
        self._database.executemany("INSERT OR IGNORE INTO named VALUES (?, ?)", rows)

    def link_pictures(self, pictures: Iterable[tuple[str, str]]) -> None:
        rows = ((iri(IMAGE), iri(url), name) for name, url in pictures)
        self._database.executemany("INSERT INTO keys SELECT key, ?, ? FROM named WHERE name = ?", rows)

    def write(self, folder: Path) -> None:
        self._database.executescript("""
            CREATE TABLE terms (number INTEGER PRIMARY KEY, key TEXT UNIQUE);
            INSERT INTO terms (key)
                SELECT s FROM keys UNION SELECT p FROM keys UNION SELECT o FROM keys ORDER BY 1;
            CREATE TABLE triples AS
                SELECT DISTINCT a.number - 1 AS s, b.number - 1 AS p, c.number - 1 AS o FROM keys
                JOIN terms a ON a.key = keys.s JOIN terms b ON b.key = keys.p JOIN terms c ON c.key = keys.o;
        """)
        keys = self._database.execute("SELECT key FROM terms ORDER BY number")
        write_table(folder / "terms", (key.encode() for (key,) in keys))
        for order in _ORDERS:
            with ArrayWriter(folder / f"{order}.u32") as columns:
                for column in order:
                    rows = self._database.execute(f"SELECT {column} FROM triples ORDER BY {','.join(order)}")
                    while block := rows.fetchmany(_BLOCK):
                        columns.extend(block)


class Triples:
    def __init__(self, folder: Path) -> None:
        self.terms = Table(folder / "terms")
        stored = {order: read_array(folder / f"{order}.u32").reshape(3, -1) for order in _ORDERS}
        # Subjects, predicates and objects, as views, which are quicker to search than arrays.
        self._columns = {
            order: [stored[order][order.index(part)].data for part in "spo"] for order in _ORDERS
        }

    def __len__(self) -> int:
        return len(self._columns["spo"][0])

    def number(self, key: str) -> int | None:
        return self.terms.find(key.encode(errors="replace"))

    def count(self, s: int | None = None, p: int | None = None, o: int | None = None) -> int:
        return len(self._locate(s, p, o)[1])

    def match(
        self, s: int | None = None, p: int | None = None, o: int | None = None
    ) -> Iterator[tuple[int, int, int]]:
        order, rows = self._locate(s, p, o)
        span, (subjects, predicates, objects) = slice(rows.start, rows.stop), self._columns[order]
        return zip(subjects[span], predicates[span], objects[span], strict=True)

    def _locate(self, s: int | None, p: int | None, o: int | None) -> tuple[str, range]:
        """The order that starts with the given parts, and its rows that have them."""
        if s is not None and (p is not None or o is None):
            order = "spo"
        else:
            order = "pos" if p is not None else "spo" if o is None else "osp"
        start, stop, columns, given = 0, len(self), self._columns[order], (s, p, o)
        for part in _PARTS[order]:
            if (number := given[part]) is None:
                break
            start = bisect_left(columns[part], number, start, stop)
            stop = bisect_right(columns[part], number, start, stop)
        return order, range(start, stop)
