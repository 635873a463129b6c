"""The rows of a table: JSON Lines, JSON, CSV, TSV or Parquet. Each is read as it is needed."""

import csv
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from ...common.canonical import encodable
from ...common.errors import StillwebError, require
from ..words import clean_text
from .kinds import as_text, start_of
from .streams import MAX_RECORD_BYTES, NOT_UTF8, TOO_LARGE, lines_of, numbered_lines, open_text

Row = dict[str, Any]
Placed = tuple[str, Row | StillwebError]
"""Where a row is in its file, and the row or what is wrong with it."""
MAX_JSON_DEPTH = 10_000
_HEADER_SEARCH = 20
_WRAPPED_LIST = re.compile(
    r'"(?i:(data|documents|docs|rows|records|items|pages|corpus|results))"\s*:\s*\[\s*\{'
)


class Written(Row):
    """A row that knows the line that it came from."""

    line = ""


def column_name(name: str) -> str:
    return name.strip(" \t\xa0\ufeff").lower()


def as_row(value: object) -> Written:
    if not isinstance(value, dict):
        raise StillwebError("not a JSON object; each line must hold one")
    return Written({column_name(name): each for name, each in value.items()})


def parse_row(line: str) -> Row:
    """One JSON object, with its field names in lower case."""
    if encodable(line) != line:
        raise StillwebError(NOT_UTF8)
    try:
        row = as_row(json.loads(line))
    except ValueError as error:
        cause = getattr(error, "msg", error)
        raise StillwebError(f"not valid JSON ({cause}); each line must hold one object") from error
    except RecursionError:
        raise StillwebError("the JSON is nested too deeply") from None
    row.line = line
    return row


def text_field(row: Row, *names: str) -> str:
    """The first of the fields that is filled in."""
    for name in names:
        value = row.get(name)
        if isinstance(value, list | dict):
            raise StillwebError(f"{name!r} must be text, not a list or an object")
        if isinstance(value, float) and value.is_integer():
            return str(int(value))  # Data frames write 12 as 12.0.
        if value is not None and value != "" and value == value:  # They write a missing value as NaN.
            return clean_text(
                value.decode(errors="replace") if isinstance(value, bytes) else str(value)
            ).strip()
    return ""


def unwrapped(value: Any) -> Any:
    """A table's cell holds a list or an object as JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return None if value == "" else value


def line_rows(path: Path) -> Iterator[Placed]:
    for number, line in numbered_lines(path):
        try:
            yield f"line {number}", parse_row(line)
        except StillwebError as error:
            yield f"line {number}", error


class _Metered:
    """Text as UTF-8 for the streaming parser, with the limits on one value's size and depth."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self.size = self.depth = 0

    def read(self, count: int) -> bytes:
        chunk = self._text.read(min(count, MAX_JSON_DEPTH))
        self.size += len(chunk)
        self.depth += sum(map(chunk.count, "[{")) - sum(map(chunk.count, "]}"))
        if self.size > MAX_RECORD_BYTES or self.depth > MAX_JSON_DEPTH:
            raise StillwebError(f"a JSON value is {TOO_LARGE}, or nested too deeply")
        return chunk.encode()


def json_values(path: Path, place: str, *, keyed: bool = False) -> Iterator[Any]:
    """The values at a place such as "log.entries.item"; with `keyed`, those of the object there."""
    import ijson

    with open_text(path) as text:
        stream = _Metered(text)
        try:
            for value in (ijson.kvitems if keyed else ijson.items)(
                stream, place, use_float=True, multiple_values=True
            ):
                stream.size = stream.depth = 0
                yield value[1] if keyed else value
        except ijson.JSONError as error:
            raise StillwebError(f"not valid JSON, or truncated ({str(error).splitlines()[0]})") from error


def _small_array(path: Path) -> list[Any] | None:
    """Python writes NaN into JSON, which only its own parser reads back."""
    with suppress(StillwebError, ValueError, RecursionError), open_text(path) as file:
        text = file.read(MAX_RECORD_BYTES + 1)
        return list(json.loads(text)) if len(text) <= MAX_RECORD_BYTES else None
    return None


def json_rows(path: Path) -> Iterator[Placed]:
    """An array, one under a usual key, Wikidata's `entities`, or one object after another."""
    start = as_text(start_of(path)).lstrip()
    if re.match(r"\{[^\n]*\}\s*\n\s*\{", start):
        yield from line_rows(path)
        return
    wrapped, keyed = _WRAPPED_LIST.search(start), bool(re.match(r'\{\s*"entities"\s*:\s*\{', start))
    is_wrapped = wrapped and start.count("{", 0, wrapped.start()) - start.count("}", 0, wrapped.start()) == 1
    if keyed or start.startswith("["):
        place = "entities" if keyed else "item"
    else:
        place = f"{wrapped[1]}.item" if wrapped and is_wrapped else ""
    values = (_small_array(path) if place == "item" else None) or json_values(path, place, keyed=keyed)
    for number, value in enumerate(values, 1):
        yield (
            f"item {number}",
            as_row(value) if isinstance(value, dict) else StillwebError("not a JSON object"),
        )


def parquet_rows(path: Path) -> Iterator[Placed]:
    require("parquet", "Parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            rows = (row for batch in file.iter_batches(256) for row in batch.to_pylist())
            yield from ((f"row {number}", as_row(row)) for number, row in enumerate(rows, 1))
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise StillwebError(f"damaged or truncated Parquet: {error}") from error


def find_header(lines: list[str], key_columns: Collection[str]) -> tuple[int, str, list[str]] | None:
    """Its line, its delimiter and its names. A title above it may be one of the names by chance."""

    def names(line: str, delimiter: str) -> list[str]:
        cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
        return list(map(column_name, cells))

    headers = [
        (number, delimiter, names(line, delimiter))
        for number, line in enumerate(lines[:_HEADER_SEARCH], 1)
        for delimiter in ",;\t|"
    ]
    fitting = [header for header in headers if not set(header[2]).isdisjoint(key_columns)]
    return min(fitting, key=lambda header: sum(map(bool, header[2])) == 1, default=None)


def has_header(path: Path, key_columns: Collection[str]) -> bool:
    return find_header(list(islice(lines_of(path), _HEADER_SEARCH)), key_columns) is not None


def table_rows(path: Path, key_columns: Collection[str]) -> Iterator[Placed]:
    """The header is the first row that has one of `key_columns`."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    lines = lines_of(path)
    first = list(islice(lines, _HEADER_SEARCH))
    found = find_header(first, key_columns)
    if found is None:
        raise StillwebError(f"no header row has a column named {next(iter(key_columns))!r}")
    start, delimiter, names = found
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise StillwebError(f"two columns are named {twice[0]!r}")
    record: list[str] = []
    kept = (record.append(line) or line for line in chain(first[start:], lines))  # type: ignore[func-returns-value]
    reader = csv.reader(kept, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        record.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # Many TSV files never quote, so a quotation mark in them is only text.
            if delimiter != "\t" or len(record) > 1:
                raise StillwebError(
                    f"line {start + reader.line_num - len(record) + 1}: {error}; check its quotes"
                ) from error
            cells = record[0].rstrip("\n").split("\t")
        place = f"line {start + reader.line_num}"
        if any(encodable(line) != line for line in record):
            yield place, StillwebError(NOT_UTF8)
        elif any(cell.strip() for cell in cells[len(names) :]):
            yield (
                place,
                StillwebError(f"it has more cells than the header; quote text that holds {delimiter!r}"),
            )
        elif any(cell.strip(" \t\xa0\x1a") for cell in cells) and list(map(column_name, cells)) != names:
            yield place, dict(zip(names, cells, strict=False))
