"""The two kinds of file in a snapshot: arrays of numbers and tables of byte strings.

Both are raw, little-endian and memory-mapped, so opening costs nothing and processes share them.
"""

import mmap
import sqlite3
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic_core import from_json

Array = NDArray[Any]
_TYPE_BY_SUFFIX = {".i8": "i1", ".u8": "u1", ".u16": "<u2", ".u32": "<u4", ".i64": "<i8"}


def _mapped(path: Path) -> bytes | mmap.mmap:
    if path.stat().st_size == 0:
        return b""
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def read_array(path: Path) -> Array:
    return np.frombuffer(_mapped(path), dtype=_TYPE_BY_SUFFIX[path.suffix])


def write_array(path: Path, values: ArrayLike) -> None:
    with ArrayWriter(path) as writer:
        writer.extend(values)


def writable_array(path: Path, length: int) -> Array:
    """A zeroed array on disk, for filling out of order."""
    if length == 0:
        write_array(path, [])
        return read_array(path)
    return np.memmap(path, dtype=_TYPE_BY_SUFFIX[path.suffix], mode="w+", shape=(length,))


class _Writer:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._file = path.open("wb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._file.close()


class ArrayWriter(_Writer):
    def extend(self, values: ArrayLike) -> None:
        self._file.write(np.asarray(values, dtype=_TYPE_BY_SUFFIX[self._path.suffix]).tobytes())


class TableWriter(_Writer):
    def __init__(self, stem: Path) -> None:
        super().__init__(stem.with_suffix(".bin"))
        self._offsets = array("q", [0])

    def append(self, row: bytes) -> None:
        self._file.write(row)
        self._offsets.append(self._offsets[-1] + len(row))

    def __exit__(self, *details: object) -> None:
        super().__exit__()
        write_array(self._path.with_suffix(".i64"), self._offsets)


def write_table(stem: Path, rows: Iterable[bytes]) -> None:
    with TableWriter(stem) as writer:
        for row in rows:
            writer.append(row)


def sorted_on_disk(rows: Iterable[bytes]) -> Iterator[bytes]:
    """The distinct rows in byte order, however many there are."""
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE rows (row BLOB)")
        database.executemany("INSERT INTO rows VALUES (?)", ((row,) for row in rows))
        for (row,) in database.execute("SELECT row FROM rows GROUP BY row ORDER BY row"):
            yield row


class Table:
    """Numbered byte strings. The searching methods need a table that was written in byte order."""

    def __init__(self, stem: Path) -> None:
        self._data = _mapped(stem.with_suffix(".bin"))
        self._offsets = read_array(stem.with_suffix(".i64"))
        self._bounds = self._offsets.data  # Quicker to index than the array.
        self.arrays = np.frombuffer(self._data, np.uint8), self._offsets
        """Its bytes, and where each row starts."""

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, number: int) -> bytes:
        return self._data[self._bounds[number] : self._bounds[number + 1]]

    def __iter__(self) -> Iterator[bytes]:
        return map(self.__getitem__, range(len(self)))

    def text(self, number: int) -> str:
        return self[number].decode()

    def json(self, number: int) -> Any:
        return from_json(self[number])

    def find(self, row: bytes) -> int | None:
        number = bisect_left(self, row)
        return number if number < len(self) and self[number] == row else None

    def starting_with(self, prefix: bytes) -> range:
        # No UTF-8 text holds the byte FF.
        return range(bisect_left(self, prefix), bisect_left(self, prefix + b"\xff"))

    def equal_to(self, row: bytes) -> range:
        return range(bisect_left(self, row), bisect_left(self, row + b"\0"))
