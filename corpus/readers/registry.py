"""Readers of rows by name. Another package's reader is registered under the suffix of its files."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ...common.errors import StillwebError
from ...common.registry import Registry
from . import rows

READERS = Registry[Callable[[Path], Iterable[Any]]](
    "reader", {"jsonl": rows.line_rows, "json": rows.json_rows, "parquet": rows.parquet_rows}
)


def rows_read_by(name: str, path: Path) -> Iterator[rows.Placed]:
    """A user's reader gives bare dictionaries."""
    if name in READERS.built_in:
        yield from READERS[name](path)
        return
    try:
        for number, row in enumerate(READERS[name](path), 1):
            yield f"row {number}", row if isinstance(row, dict) else StillwebError("it is not a dictionary")
    except Exception as error:  # The user's reader can raise anything.
        raise StillwebError(f"the reader {name} failed: {type(error).__name__}: {error}") from error
