"""The rows of a file of questions or predictions: JSON Lines, one JSON array, CSV or TSV."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..corpus.errors import StillwebError
from ..corpus.readers.jsonl import parse_row
from ..corpus.readers.sources import suffix_of
from ..corpus.readers.streams import MAX_RECORD_BYTES, numbered_lines, open_text

Row = dict[str, Any]
_HEADER_SEARCH = 20


def read_rows(path: Path, key_columns: Sequence[str]) -> Iterator[tuple[str, Row]]:
    """(place, row). A table's header is its first row that has one of `key_columns`."""
    if suffix_of(path) == ".enc":
        raise StillwebError(
            "it is encrypted. Decrypt it with crypto_tool.py from the InterLV-Search repository"
        )
    if suffix_of(path) in (".csv", ".tsv"):
        return _table_rows(_whole_text(path), key_columns)
    is_array = next(numbered_lines(path), (0, ""))[1].startswith("[")
    return _array_rows(_whole_text(path)) if is_array else _line_rows(path)


def _whole_text(path: Path) -> str:
    with open_text(path) as file:
        text = file.read(MAX_RECORD_BYTES + 1)
    if len(text) > MAX_RECORD_BYTES:
        raise StillwebError(f"it is larger than {MAX_RECORD_BYTES // 2**20} MB; use JSON Lines")
    return text


def _line_rows(path: Path) -> Iterator[tuple[str, Row]]:
    for number, line in numbered_lines(path):
        try:
            yield f"line {number}", parse_row(line)
        except StillwebError as error:
            raise StillwebError(f"line {number}: {error}") from error


def _array_rows(text: str) -> Iterator[tuple[str, Row]]:
    try:
        rows = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise StillwebError(f"not a valid JSON array: {error}") from error
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise StillwebError(f"item {number} is not a JSON object")
        yield f"item {number}", {name.strip().lower(): value for name, value in row.items()}


def _table_rows(text: str, key_columns: Sequence[str]) -> Iterator[tuple[str, Row]]:
    lines = io.StringIO(text).readlines()
    headers = (
        (
            start,
            delimiter,
            [cell.strip().lower() for cell in next(csv.reader([line[:10_000]], delimiter=delimiter), [])],
        )
        for start, line in enumerate(lines[:_HEADER_SEARCH], 1)
        for delimiter in ",;\t|"
    )
    found = next((each for each in headers if set(each[2]) & set(key_columns)), None)
    if found is None:
        raise StillwebError(f"no header row has a column named {key_columns[0]!r}")
    start, delimiter, names = found
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise StillwebError(f"two columns are named {twice[0]!r}")
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            place = f"line {start + reader.line_num}"
            if any(cell.strip() for cell in cells[len(names) :]):
                raise StillwebError(
                    f"{place} has more cells than the header; quote text that holds {delimiter!r}"
                )
            if any(cell.strip() for cell in cells) and [cell.strip().lower() for cell in cells] != names:
                yield place, dict(zip(names, cells, strict=False))
    except csv.Error as error:
        raise StillwebError(f"line {start + reader.line_num}: {error}") from error
