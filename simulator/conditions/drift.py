"""Drift: results slip down the list or drop out of it, as they do on the live web from day to day."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from .settings import MILLION, Conditions

Ranked = TypeVar("Ranked")
_FURTHEST_SLIP = 20


def drifted(
    conditions: Conditions,
    call: object,
    best: Callable[[int], list[Ranked]],
    name: Callable[[Ranked], str],
    count: int,
) -> Iterator[tuple[Ranked, Ranked]]:
    """The first `count` results, where `best(n)` gives the first n without drift.

    Each comes with the one that had its place, whose score it takes.

    At full strength half of them are dropped, and the rest slip by up to 20 places. Each one's fate follows
    from the call and its own name, so a shorter list is the start of a longer one.
    """
    slip = round(conditions.drift * _FURTHEST_SLIP * 1000)
    depth = count + _FURTHEST_SLIP * bool(slip)
    while True:
        results = best(depth)
        places = sorted(
            (1000 * rank + slip * conditions.draw("slip", call, name(each)) // MILLION, rank)
            for rank, each in enumerate(results)
            if not conditions.happens(conditions.drift / 2, "drop", call, name(each))
        )
        # A result from below `depth` could come before any that has slipped that far.
        settled = [results[rank] for place, rank in places if place < 1000 * depth or len(results) < depth]
        if len(settled) >= count or len(results) < depth:
            return zip(settled[:count], results, strict=False)
        depth *= 2
