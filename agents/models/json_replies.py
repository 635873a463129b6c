"""Ask for JSON, and read what comes back however it is wrapped."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ...common.canonical import to_json
from ...corpus.words import one_line, shorten

_LONGEST_TEXT = 500
_MOST_OPENINGS = 200
_MAX_JSON_NESTING = 20


class Slot(NamedTuple):
    """One value of a reply: how a prompt shows it, and the pattern that holds a model to it."""

    example: str
    pattern: str


def text(hint: str, longest: int = 300) -> Slot:
    return Slot(f"<{hint}, as a string>", rf'"[^"\\\x00-\x1f]{{0,{longest}}}"')


def number(most: int) -> Slot:
    return Slot(f"<0 to {most}>", rf"(?:[0-{most - 1}](?:\.[0-9]{{1,2}})?|{most})")


def list_of(item: Slot, most: int) -> Slot:
    return Slot(f"[{item.example}, ...]", rf"\[(?:{item.pattern}(?:, {item.pattern}){{0,{most - 1}}})?\]")


def shape(slots: Mapping[str, Slot]) -> Slot:
    example, pattern = (", ".join(f'"{key}": {slot[part]}' for key, slot in slots.items()) for part in (0, 1))
    return Slot(f"{{{example}}}", rf"\{{{pattern}\}}")


def either(*slots: Slot) -> Slot:
    return Slot(
        " or ".join(each.example for each in slots), f"(?:{'|'.join(each.pattern for each in slots)})"
    )


def json_object(body: str) -> dict[str, Any] | None:
    try:
        value = json.loads(body, strict=False)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return None
    return (
        json.loads(to_json(value)) if isinstance(value, dict) and _depth(value) <= _MAX_JSON_NESTING else None
    )


def _depth(value: object) -> int:
    depth, level = 0, [value]
    while level := [
        v
        for each in level
        if isinstance(each, dict | list)
        for v in (each.values() if isinstance(each, dict) else each)
    ]:
        depth += 1
    return depth


def _decoded(said: str) -> Any:
    """The first object or array."""
    for opening in list(re.finditer(r"[\[{]", said))[:_MOST_OPENINGS]:
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(said, opening.start())[0]
    return None


class Reply:
    """From a reply without its thoughts. Fields that are missing or of the wrong type read as empty."""

    def __init__(self, said: str, value: Any = None) -> None:
        self.said = said
        self.value = _decoded(self.said) if value is None else value
        self.is_object = isinstance(self.value, dict)

    def get(self, key: str) -> Any:
        return self.value.get(key) if self.is_object else None

    def text(self, key: str, longest: int = _LONGEST_TEXT) -> str:
        value = self.get(key)
        return shorten(one_line(str(value)), longest) if type(value) in (str, int) else ""

    def texts(self, key: str, most: int) -> tuple[str, ...]:
        values = self.get(key) if isinstance(self.get(key), list) else [self.get(key)]
        return tuple(filter(None, (Reply("", {key: each}).text(key) for each in values)))[:most]

    def raw_number(self, key: str) -> float:
        """In broken JSON, the number that follows the key. NaN if there is none."""
        loose = re.search(rf"{key}\W{{1,4}}?(-?[0-9]{{1,9}}(?:\.[0-9]+)?)", self.said)
        try:
            return float(self.get(key) if self.is_object else loose[1] if loose else math.nan)
        except (TypeError, ValueError, OverflowError):
            return math.nan

    def number(self, key: str, most: float, default: float = 0.0) -> float:
        value = self.raw_number(key)
        return default if math.isnan(value) else min(max(value, 0.0), float(most))

    def items(self, key: str) -> list["Reply"]:
        """The objects listed under the key, or in a bare list."""
        listed = self.get(key) if self.is_object else self.value
        return (
            [Reply("", each) for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
        )
