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
        self._vocabulary = (*terms.arrays, numbers)
        self._postings = first, records, impacts
        sizes = np.diff(first)
        common = np.flatnonzero(sizes * _COMMON >= count)
        common = common[np.argsort(-sizes[common])[:_MOST_MAPS]]
        self._map_of = np.zeros(len(sizes), np.int16)
        self._map_of[common] = np.arange(1, len(common) + 1)
        self._maps = np.zeros((len(common), count // 32 + 1), np.int64)
        self._highest = np.zeros(len(common), np.int64)
        self._filling = threading.Lock()

    def counted(self, terms: Sequence[str]) -> Array:
        """A row for each distinct known term, with its number and count."""
        return look_up("\n".join((*terms, "")).encode(), *self._vocabulary)

    def best(self, terms: Array, allowed: Array, k: int) -> list[list[int]]:
        if allowed.flags.writeable:  # That is another type, for which the kernel would be compiled again.
            allowed = np.frombuffer(allowed.data.toreadonly(), bool)
        while True:
            found: list[list[int]] = best(
                terms, *self._postings, self._map_of, self._maps, self._highest, allowed, k
            ).tolist()
            if not found or found[0][0] >= 0:
                return found
            self._fill_map(found[0][1])

    def _fill_map(self, term: int) -> None:
        first, records, impacts = self._postings
        own, span = self._map_of[term] - 1, slice(first[term], first[term + 1])
        with self._filling:
            fill_map(records[span], self._maps[own])
            # In a copy: a kernel that is running must not use a map before it can see all of it.
            highest = self._highest.copy()
            highest[own] = impacts[span].max(initial=1)
            self._highest = highest
