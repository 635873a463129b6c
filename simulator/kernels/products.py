"""Dot products of int8 rows, read in place."""

import numpy as np

from ...corpus.tables import Array
from .compiling import CACHE_LINE, compiled, fetch_line
from .tiles import COLUMNS, OFFSET, ROWS, byte_tile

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


@compiled
def tiled_products(vectors: Array, panels: Array, sums: Array, out: Array, start: int, end: int) -> None:
    """For many queries, which come as the `panels` and `sums` of a linear layer's weights."""
    block = np.zeros((16 * ROWS, 4 * panels.shape[1]), np.uint8)
    found = np.empty((len(block), COLUMNS), N)
    for first in range(start, end, len(block)):
        count = min(len(block), end - first)
        for row in range(count):
            given, own = vectors[first + row], block[row]
            for place in range(len(given)):
                own[place] = given[place] + OFFSET
        for column in range(0, len(sums), COLUMNS):
            for row in range(0, count, ROWS):
                byte_tile(
                    block[row].ctypes.data,
                    block.strides[0],
                    panels[column // 16].ctypes.data,
                    panels.strides[0],
                    panels.shape[1],
                    found[row].ctypes.data,
                    found.strides[0],
                )
            for query in range(column, min(column + COLUMNS, len(sums))):
                for row in range(count):
                    out[query, first + row] = found[row, query - column] - OFFSET * sums[query]
