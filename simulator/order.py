"""The one total order of all rankers: score descending, then record number."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..corpus.tables import Array

FUSION_OFFSET, FUSION_SCALE = 60, 10**9


class Scored(NamedTuple):
    records: Array
    scores: Array

    @classmethod
    def positive(cls, scores: Array, allowed: Array) -> "Scored":
        """From a score for every record. What scores nothing is no result."""
        records = np.flatnonzero(allowed & (scores > 0))
        return cls(records, scores[records])


def best_first(scored: Scored) -> Iterator[tuple[int, int]]:
    """(record, score) pairs, sorted only as far as they are read."""
    records, scores = scored
    wanted = 64
    while len(records):
        cut = max(len(scores) - wanted, 0)
        # Everything that ties with the last place is taken too, so the cut never decides a tie.
        taken = scores >= np.partition(scores, cut)[cut]
        for place in np.flatnonzero(taken)[np.lexsort((records[taken], -scores[taken]))]:
            yield int(records[place]), int(scores[place])
        records, scores, wanted = records[~taken], scores[~taken], wanted * 8


def page_of_results(
    scored: Scored, k: int, offset: int, groups: Array | None, accept: Callable[[int], bool] | None = None
) -> list[tuple[int, int]]:
    """Only the best accepted record of each group is a result."""

    def results() -> Iterator[tuple[int, int]]:
        shown = set()
        for record, score in best_first(scored):
            group = record if groups is None else int(groups[record])
            if group not in shown and (accept is None or accept(record)):
                shown.add(group)
                yield record, score

    most = len(scored.records)
    return list(islice(results(), min(offset, most), min(offset + k, most)))
