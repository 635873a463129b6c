"""What an assignment is made of: parts, their cases, and the world that they are drawn from."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from ..simulator import Web
from ..snapshots.fiction.cast import Being

Tools = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class Setting:
    folder: Path
    """Of the snapshot. It is deleted before any submission runs."""
    web: Web
    beings: list[Being]
    chance: Random

    def draw(self, count: int, *kinds: str) -> list[Being]:
        fitting = [each for each in self.beings if each.kind in kinds]
        return self.chance.sample(fitting, min(count, len(fitting)))

    def tools(self, *names: str) -> Tools:
        return {
            name: getattr(self.web.graph if "." in name else self.web, name.removeprefix("graph."))
            for name in names
        }


def same(given: Any, expected: Any) -> bool:
    """Equal, but for rounding in the sixth digit of a float."""
    if isinstance(expected, float):
        is_number = type(given) is float or (type(given) is int and abs(given) < 2**63)
        return is_number and math.isclose(given, expected, rel_tol=1e-6, abs_tol=1e-12)
    if isinstance(expected, list):
        return isinstance(given, list) and len(given) == len(expected) and all(map(same, given, expected))
    if isinstance(expected, dict):
        return isinstance(given, dict) and all(same(given.get(key), each) for key, each in expected.items())
    return type(given) is type(expected) and bool(given == expected)


@dataclass(frozen=True)
class Case:
    arguments: tuple[Any, ...]
    expected: Any
    shown: str
    """How feedback names the case."""


@dataclass(frozen=True)
class Part:
    name: str
    points: int
    function: str
    cases: list[Case]
    tools: Tools = field(default_factory=dict)
    """If it has any, the function's first argument offers them."""
    most_calls: int = 0
    """Of the tools, in one case."""
    may_miss: int = 0
    """How many cases may be wrong at full marks."""
    accepts: Callable[[Any, Any], bool] = same
