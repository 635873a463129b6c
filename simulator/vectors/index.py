"""Search over int8 vectors. It is exact, unless the snapshot has frozen partitions."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...common.errors import require, unknown
from ...corpus.tables import Array, ArrayWriter, read_array, write_array
from ..kernels import LARGE
from ..ordering import Ranking, best_first
from .batching import Batcher
from .partitions import Partitions
from .products import by_faiss, by_kernel, by_matrix, by_torch, faiss_index

_MOST_QUERIES = 64
_VARIABLE, _BACK_ENDS = "STILLWEB_VECTORS", ("stillweb", "faiss")
Rows = Array | slice
_EVERY_ROW = slice(None)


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
        self._partitions = Partitions.open(folder, self.owners, self.vectors.shape[1])

    @property
    def is_partitioned(self) -> bool:
        return self._partitions is not None

    def products(self, query: Array) -> Array:
        """With every vector. Threads that ask at the same time share one pass over a large index."""
        if self._in_faiss is not None:
            return np.asarray(by_faiss(self._in_faiss, query[None])[0])
        if len(self.vectors) < LARGE:
            return np.asarray(by_matrix(self.vectors, query[None])[0], np.int64)
        return self._batcher(query, self.products_of)

    def near(self, vector: Array, allowed: Array | None, query: Array) -> tuple[Rows, Array]:
        """The rows that a search around `vector` looks at, in order, and their products with `query`."""
        if self._partitions is None:
            return _EVERY_ROW, self.products(query)
        return self._partitions.near(vector, allowed, query)

    def products_of(self, queries: Sequence[Array]) -> Array:
        stacked = np.stack(queries).reshape(len(queries), self.vectors.shape[1])
        if self._on_gpu is not None:
            return by_torch(self._on_gpu, stacked)
        return by_kernel(self.vectors, stacked)

    def similarity(self, query: Array, allowed: Array | None = None) -> Array:
        """For each record, its highest dot product, or 0 if none is positive or none was looked at."""
        rows, products = self.near(query, allowed, query)
        return self.best_by_record(products, rows)

    def ranking(self, query: Array, allowed: Array) -> Ranking:
        """By `similarity`. With partitions, the work does not grow with the number of records."""
        if self._partitions is None:
            yield from best_first(self.similarity(query), allowed)
            return
        rows, products = self._partitions.near(query, allowed, query)
        seen = set()
        for place, score in best_first(products, np.ones(len(rows), bool)):
            if (record := self.owners.item(rows[place])) not in seen:
                seen.add(record)
                yield record, score

    def closeness(self, query: Array, ceiling: int) -> Array:
        """For each record, `ceiling` less its least squared distance."""
        own = int(np.square(query, dtype=np.int64).sum())
        return self.best_by_record(ceiling - own - self._squares + 2 * self.products(query))

    def best_by_record(self, scores: Array, rows: Rows = _EVERY_ROW) -> Array:
        if rows is _EVERY_ROW and self._has_one_each:
            return np.asarray(np.maximum(scores, 0))
        best = np.zeros(self._record_count, scores.dtype)
        np.maximum.at(best, self.owners[rows], scores)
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
    def _in_faiss(self) -> Any:
        if (name := os.environ.get(_VARIABLE) or _BACK_ENDS[0]) not in _BACK_ENDS:
            raise unknown(f"value of {_VARIABLE}", name, _BACK_ENDS)
        if name != "faiss" or not len(self.vectors):
            return None
        require("faiss", f"{_VARIABLE}=faiss", "faiss")
        return faiss_index(self.vectors)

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
