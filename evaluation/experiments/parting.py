"""The first step at which two episodes of one task part."""

from dataclasses import dataclass
from itertools import zip_longest
from os.path import commonprefix
from typing import Any

from ...common.canonical import to_json
from ...corpus.words import one_line
from ...runs.records import Episode

_BEFORE, _AFTER = 30, 110


@dataclass(frozen=True)
class Parting:
    step: int
    """Counted from 1. The answer comes after the last step."""
    what: str
    """One of: reply, call, result, memory, length, answer."""
    baseline: str
    other: str


def _aspects(step: dict[str, Any]) -> list[tuple[str, Any]]:
    """In the order in which they happen."""
    aspects = [("reply", step["reply"])]
    for call in step["calls"]:
        brought = [*call["pages"], *call["images"], *call["entities"]]
        aspects += [
            ("call", f"{call['tool']} {_spelled(call['arguments'])}"),
            ("result", call["error"] or " ".join(brought)),
            ("result", call["output"]),
        ]
    return [*aspects, ("memory", step["memory"])]


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) else "nothing" if value is None else to_json(value).decode()


def _parting(step: int, what: str, *values: Any) -> Parting:
    texts = [one_line(_spelled(value)) for value in values]
    shared = len(commonprefix(texts))  # noqa: RUF071 - these are texts, not paths
    start = texts[0].rfind(" ", 0, max(shared - _BEFORE, 0)) + 1
    start = max(start, shared - 2 * _BEFORE)
    shown = ("..." * bool(start) + text[start : shared + _AFTER] or "nothing" for text in texts)
    return Parting(step, what, *shown)


def first_parting(baseline: Episode, other: Episode) -> Parting | None:
    steps = list(zip_longest(baseline["steps"], other["steps"]))
    for number, (ours, theirs) in enumerate(steps, 1):
        if ours is None or theirs is None:
            return _parting(number, "length", *("goes on" if each else "stops" for each in (ours, theirs)))
        for (what, one), (_, two) in zip(_aspects(ours), _aspects(theirs), strict=False):
            if one != two:
                return _parting(number, what, one, two)
    for part in ("error", "answer", "choice", "box", "mask"):
        if baseline.get(part) != other.get(part):
            return _parting(len(steps) + 1, "answer", baseline.get(part), other.get(part))
    return None
