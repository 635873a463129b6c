"""Dot products of int8 rows, read in place."""

import numpy as np

from ...corpus.tables import Array
from .compiling import CACHE_LINE, compiled, fetch_line

N = np.int32
_AHEAD = 4096
"""The CPU's own prefetching stops at the end of each memory page, which halves the speed."""


@compiled
def products(vectors: Array, queries: Array, out: Array, start: int, end: int) -> None:
    """The casts keep the sums at 32 bits, which lets the compiler multiply 16 pairs at a time."""
    for row in range(start, end):
        for offset in range(_AHEAD, _AHEAD + vectors.shape[1], CACHE_LINE):
            fetch_line(vectors[row].ctypes.data + np.uintp(offset))
        for query in range(len(queries)):
            total = N(0)
            for place in range(vectors.shape[1]):
                total = N(total + N(N(vectors[row, place]) * N(queries[query, place])))
            out[query, row] = total
