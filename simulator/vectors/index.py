"""Exact search over int8 vectors.

Every partial sum is an integer below 2**24, which float32 holds exactly. So the order of the
additions, which differs between CPUs, GPUs and thread counts, cannot change a score.
"""

import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...common.workers import in_threads
from ...corpus.tables import Array, ArrayWriter, read_array, write_array
from ..kernels import LARGE
from .batching import Batcher

_BLOCK_ROWS, _ROWS_A_THREAD, _GPU_BLOCK_ROWS = 1024, 2**16, 2**16
_MOST_QUERIES, _FEW_QUERIES = 64, 12


def write_vectors(folder: Path, owners: Iterable[int], vectors: Iterable[Array]) -> None:
    """`owners` gives the record of each vector, in order. A record may have several, or none."""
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
        self._batcher: Batcher[Array, Array] = Batcher(_MOST_QUERIES)

    def products(self, query: Array) -> Array:
        """Threads that ask at the same time share one pass over a large index."""
        if len(self.vectors) < LARGE:
            return np.asarray(by_matrix(self.vectors, query[None])[0], np.int64)
        return self._batcher(query, self.products_of)

    def products_of(self, queries: Sequence[Array]) -> Array:
        stacked = np.stack(queries).reshape(len(queries), self.vectors.shape[1])
        if self._on_gpu is not None:
            return by_torch(self._on_gpu, stacked)
        return (by_kernel if len(queries) < _FEW_QUERIES else by_matrix)(self.vectors, stacked)

    def similarity(self, query: Array) -> Array:
        """For each record, its highest dot product, or 0 if none is positive."""
        return self.best_by_record(self.products(query))

    def closeness(self, query: Array, ceiling: int) -> Array:
        """For each record, `ceiling` less its least squared distance."""
        own = int(np.square(query, dtype=np.int64).sum())
        return self.best_by_record(ceiling - own - self._squares + 2 * self.products(query))

    def best_by_record(self, scores: Array) -> Array:
        if self._has_one_each:
            return np.asarray(np.maximum(scores, 0))
        best = np.zeros(self._record_count, scores.dtype)
        np.maximum.at(best, self.owners, scores)
        return best

    def vector_of(self, record: int) -> Array:
        return np.asarray(self.vectors[self.owners.searchsorted(np.uint32(record))])

    @cached_property
    def _has_one_each(self) -> bool:
        return np.array_equal(self.owners, np.arange(self._record_count))

    @cached_property
    def _squares(self) -> Array:
        return np.asarray(np.einsum("ij,ij->i", self.vectors, self.vectors, dtype=np.int64))

    @cached_property
    def _on_gpu(self) -> Any:
        """Only where an encoder has loaded torch, and the vectors fit in half the free memory."""
        torch = sys.modules.get("torch")
        if not (torch and torch.cuda.is_available() and 2 * self.vectors.size < torch.cuda.mem_get_info()[0]):
            return None
        return torch.tensor(self.vectors, device="cuda")


class PictureVectors(NamedTuple):
    whole: VectorIndex
    regions: VectorIndex

    @classmethod
    def open(cls, folder: Path, count: int) -> "PictureVectors":
        return cls(VectorIndex(folder / "whole", count), VectorIndex(folder / "regions", count))


def by_matrix(vectors: Array, queries: Array) -> Array:
    """Converting a block at a time leaves the index in the page cache, shared between processes."""
    wide, out = queries.astype(np.float32), np.empty((len(queries), len(vectors)), np.int32)
    block = np.empty((min(_BLOCK_ROWS, len(vectors)), vectors.shape[1]), np.float32)
    for start in range(0, len(vectors), _BLOCK_ROWS):
        rows = vectors[start : start + _BLOCK_ROWS]
        block[: len(rows)] = rows
        out[:, start : start + len(rows)] = wide @ block[: len(rows)].T
    return out


def by_kernel(vectors: Array, queries: Array) -> Array:
    from ..kernels.products import products

    narrow, out = queries.astype(np.int16), np.empty((len(queries), len(vectors)), np.int32)

    def fill(start: int) -> None:
        products(vectors, narrow, out, start, min(start + _ROWS_A_THREAD, len(vectors)))

    list(in_threads(fill, range(0, len(vectors), _ROWS_A_THREAD)))
    return out


def by_torch(vectors: Any, queries: Array) -> Array:
    """TF32 would be exact too: its 11 bits hold any of these numbers, and it adds in float32."""
    import torch

    wide = torch.tensor(queries, dtype=torch.float32, device=vectors.device)
    blocks = [(wide @ block.float().T).int() for block in vectors.split(_GPU_BLOCK_ROWS)]
    return np.asarray(torch.cat(blocks, dim=1).cpu())
