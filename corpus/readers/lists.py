"""A list of queries or URLs: one a line, or one column of a table."""

from pathlib import Path
from typing import Literal

from ...common.canonical import encodable
from ...common.errors import StillwebError
from ..words import one_line
from .kinds import suffix_of
from .rows import has_header, json_rows, line_rows, table_rows, text_field
from .streams import NOT_UTF8, numbered_lines

_COLUMNS = {"query": ("query", "q", "question", "text"), "url": ("url", "link")}


def read_list(path: Path, of: Literal["query", "url"]) -> list[str]:
    """Without repeats. In a plain list, a line that starts with "# " is a comment."""
    suffix, names, values = suffix_of(path), _COLUMNS[of], []
    try:
        if suffix in (".csv", ".tsv") and has_header(path, names):
            rows = table_rows(path, names)
        elif suffix in (".json", ".jsonl"):
            rows = json_rows(path) if suffix == ".json" else line_rows(path)
        else:
            rows = (
                (f"line {number}", {of: line})
                for number, line in numbered_lines(path)
                if not line.startswith("# ")
            )
        for place, row in rows:
            if isinstance(row, StillwebError) or encodable(str(row.get(of))) != str(row.get(of)):
                raise StillwebError(f"{place}: {row if isinstance(row, StillwebError) else NOT_UTF8}")
            values.append(one_line(text_field(row, *names)))
    except StillwebError as error:
        raise StillwebError(f"Cannot read the list {path}: {error}") from error
    if not any(values):
        raise StillwebError(f"{path} lists no {of}.")
    return list(dict.fromkeys(filter(None, values)))
