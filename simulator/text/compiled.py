"""A text index as the kernels see it. Importing this loads numba."""

import threading
from collections.abc import Sequence

import numpy as np

from ...corpus.tables import Array, Table
from ..kernels.bm25 import best, fill_map
from ..kernels.terms import look_up

_COMMON, _MOST_MAPS = 32, 256
"""A term is common if one record in 32 has it. A map takes two bits a record, from its first use."""


class CompiledIndex:
    def __init__(
        self, terms: Table, numbers: Array, first: Array, records: Array, impacts: Array, count: int
    ) -> None:
        self.vocabulary = (*terms.arrays, numbers)
        sizes = np.diff(first)
        common = np.flatnonzero(sizes * _COMMON >= count)
        common = common[np.argsort(-sizes[common])[:_MOST_MAPS]]
        map_of, maps = np.zeros(len(sizes), np.int16), np.zeros((len(common), count // 32 + 1), np.int64)
        map_of[common] = np.arange(1, len(common) + 1)
        self.postings = first, records, impacts, map_of, maps, np.zeros(len(common), np.int64)
        """Last come the highest impacts of the terms whose maps are filled."""
        self._filling = threading.Lock()

    def counted(self, terms: Sequence[str]) -> Array:
        """A row for each distinct known term, with its number and count."""
        return look_up("\n".join((*terms, "")).encode(), *self.vocabulary)

    def best(self, terms: Array, allowed: Array, k: int) -> list[list[int]]:
        if allowed.flags.writeable:  # That is another type, for which the kernel would be compiled again.
            allowed = np.frombuffer(allowed.data.toreadonly(), bool)
        while True:
            found: list[list[int]] = best(terms, *self.postings, allowed, k).tolist()
            if not found or found[0][0] >= 0:
                return found
            self._fill_map(found[0][1])

    def _fill_map(self, term: int) -> None:
        with self._filling:
            first, records, impacts, map_of, maps, highest = self.postings
            own, span = map_of[term] - 1, slice(first[term], first[term + 1])
            fill_map(records[span], maps[own])
            # In a copy: a kernel that is running must not use a map before it can see all of it.
            highest = highest.copy()
            highest[own] = impacts[span].max(initial=1)
            self.postings = first, records, impacts, map_of, maps, highest
