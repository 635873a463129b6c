"""The one total order of all rankers: score descending, then record number."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..corpus.tables import Array

FUSION_OFFSET, FUSION_SCALE = 60, 10**9
Ranking = Iterator[Sequence[int]]
"""(record, score) pairs, worked out only as far as they are read."""
_STRETCH = 256


def best_first(scores: Array, allowed: Array) -> Ranking:
    """Put records in the one order that all rankers share: by score, and then by number.

    Args:
        scores: A NumPy array with an integer score for every record. What scores nothing is no result.
        allowed: A NumPy array that says of every record whether it may be a result.

    Yields:
        Pairs of a record's number and its score, best first.
    """
    left, wanted = scores * allowed, 32
    while True:
        # The n-th best of the stretches' best scores is one that at least n records reach.
        peaks = (
            left
            if len(left) < 4 * wanted * _STRETCH
            else np.maximum.reduceat(left, np.arange(0, len(left), _STRETCH))
        )
        floor = max(int(np.partition(peaks, -wanted)[-wanted]), 1) if len(peaks) > wanted else 1
        # Everything that ties with the last place is taken too, so the cut never decides a tie.
        records = np.flatnonzero(left >= floor)
        records = records[np.argsort(-left[records], kind="stable")]
        for start in range(0, len(records), wanted):
            some = records[start : start + wanted]
            yield from zip(some.tolist(), left[some].tolist(), strict=True)
        if floor == 1:
            return
        left[records], wanted = 0, wanted * 8


def page_of_results(
    ranking: Ranking, k: int, offset: int, groups: Array | None, accept: Callable[[int], bool] | None = None
) -> list[tuple[int, int]]:
    """Only the best accepted record of each group is a result."""
    shown: dict[int, tuple[int, int]] = {}
    wanted = offset + k
    for record, score in ranking if k else ():
        group = record if groups is None else groups.item(record)
        if group not in shown and (accept is None or accept(record)):
            shown[group] = record, score
            if len(shown) == wanted:
                break
    return list(shown.values())[offset:]
