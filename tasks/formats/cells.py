"""What programs mean by what they write in a cell of a file of tasks or predictions."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...common.errors import StillwebError
from ...corpus.readers.rows import Row, text_field
from ...corpus.words import one_line, shorten

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_ONLY_TEXTS = re.compile(rf"\[(?:[\[\],\s]|{_QUOTED.pattern})*+(?<=\])")
_OPENS_A_LIST_OF_TEXTS = re.compile(r"""\[[\[\s]*["'“‘]""")
_NO_ERROR = frozenset("false none null nil nan na n/a <na> #n/a 0 0.0 no ok - [] {}".split()) | {""}
_LONGEST_LITERAL = 100_000
_LONGEST_CAUSE = 200


def listed(cell: str, column: str) -> Any:
    """The list in a table's cell, as JSON, pandas or NumPy writes it. Any other cell stays as it is."""
    text = cell.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if len(text) <= _LONGEST_LITERAL:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            # NumPy writes no commas, and Python would join such texts into one.
            if _ONLY_TEXTS.fullmatch(text):
                return list(map(_literal, _QUOTED.findall(text)))
            return _literal(text)
    if _OPENS_A_LIST_OF_TEXTS.match(text):
        raise StillwebError(f'its {column!r} is not a valid list; write it as ["one", "two"]')
    return cell


def _literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # Of a lone backslash, as in a Windows path.
        return ast.literal_eval(text)


def leaves(value: Any) -> Iterator[Any]:
    """The value, or all that its lists hold."""
    waiting = [value]
    while waiting:
        if isinstance(each := waiting.pop(), list | tuple):
            waiting += reversed(each)
        else:
            yield each


def texts(row: Row, name: str) -> tuple[str, ...]:
    return tuple(filter(None, (text_field({name: value}, name) for value in leaves(row.get(name)))))


def failure(row: Row) -> str | None:
    """The cause, if the row says that it failed. Tables have many ways to write that it did not."""
    error = row.get("error")
    cause = one_line("" if error is None else str(error))
    if cause.lower() in _NO_ERROR:
        return None
    return "failed" if cause.lower() in ("true", "1", "1.0", "yes") else shorten(cause, _LONGEST_CAUSE)
