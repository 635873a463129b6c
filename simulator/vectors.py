"""Exact search over int8 vectors.

Every partial sum is an integer below 2**24, which float32 holds exactly. So the order of the
additions, which differs between CPUs and thread counts, cannot change a score.
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..corpus.tables import Array, ArrayWriter, read_array, write_array

# faiss and torch are reported to crash in one process on macOS.
_USE_FAISS = sys.platform != "darwin"
_BLOCK_ROWS = 2048


def write_vectors(folder: Path, owners: Iterable[int], vectors: Iterable[Array]) -> None:
    """`owners` gives the record of each vector. A record may have several, or none."""
    with ArrayWriter(folder / "vectors.i8") as writer:
        for vector in vectors:
            writer.extend(vector)
    write_array(folder / "owners.u32", np.fromiter(owners, np.uint32))


class VectorIndex:
    def __init__(self, folder: Path, record_count: int) -> None:
        self.owners = read_array(folder / "owners.u32")
        values = read_array(folder / "vectors.i8")
        self.vectors = values.reshape(len(self.owners), len(values) // max(len(self.owners), 1))
        self._record_count = record_count

    def products(self, query: Array) -> Array:
        return _compare(self.vectors, query, distance=False)

    def similarity(self, query: Array) -> Array:
        """For each record, its highest dot product, or 0 if none is positive."""
        return self.best_by_record(self.products(query))

    def closeness(self, query: Array, ceiling: int) -> Array:
        """For each record, `ceiling` less its least squared distance."""
        return self.best_by_record(ceiling - _compare(self.vectors, query, distance=True))

    def best_by_record(self, scores: Array) -> Array:
        best = np.zeros(self._record_count, np.int64)
        np.maximum.at(best, self.owners, scores)
        return best


class PictureVectors(NamedTuple):
    whole: VectorIndex
    regions: VectorIndex

    @classmethod
    def open(cls, folder: Path, count: int) -> "PictureVectors":
        return cls(VectorIndex(folder / "whole", count), VectorIndex(folder / "regions", count))


def _compare(vectors: Array, query: Array, distance: bool) -> Array:
    # Converting a block at a time leaves the index in the page cache, shared between processes.
    wide_query = query.astype(np.float32)
    results = np.empty(len(vectors), np.float32)
    for start in range(0, len(vectors), _BLOCK_ROWS):
        block = vectors[start : start + _BLOCK_ROWS].astype(np.float32)
        out = results[start : start + _BLOCK_ROWS]
        if _USE_FAISS:
            import faiss

            kernel = faiss.fvec_L2sqr_ny if distance else faiss.fvec_inner_products_ny
            kernel(*map(faiss.swig_ptr, (out, wide_query, block)), len(query), len(block))
        else:
            out[:] = np.square(block - wide_query).sum(axis=1) if distance else block @ wide_query
    return results.astype(np.int64)
