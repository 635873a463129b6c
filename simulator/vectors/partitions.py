"""Vectors grouped around centres, so that a search need look only at the groups nearest to its query.

The groups are found and probed in integers, with ties going to the lower number. So the search is
approximate, yet both the files and the results are the same on every machine.
"""

from collections.abc import Callable
from functools import partial
from math import isqrt
from pathlib import Path

import numpy as np

from ...common.progress import progress
from ...corpus.tables import Array, ArrayWriter, read_array, write_array
from ..kernels import LARGE
from .products import by_kernel, by_matrix

_FOLDER = "partitions"
_ROUNDS, _SAMPLES_A_CENTRE, _BLOCK_ROWS = 8, 48, 4096
_CENTRE_LENGTH = 192
_OfCentres = Callable[[Array, Array], Array]


def write_partitions(folder: Path, vectors: Array, probes: int) -> None:
    """Each group's vectors are stored again side by side, so that a search reads a few runs of the file."""
    if not len(vectors):
        return
    nearest = partial(_nearest, by_kernel if len(vectors) >= LARGE else by_matrix)
    centres = _centres(vectors, isqrt(len(vectors)), nearest)
    starts = progress(range(0, len(vectors), _BLOCK_ROWS), "Partitioning vectors")
    groups = np.concatenate([nearest(centres, vectors[at : at + _BLOCK_ROWS]) for at in starts])
    rows, folder = np.argsort(groups, kind="stable"), folder / _FOLDER
    write_array(folder / "probes.u32", [min(probes, len(centres))])
    write_array(folder / "centres.i8", centres)
    write_array(folder / "starts.i64", groups[rows].searchsorted(np.arange(len(centres) + 1)))
    write_array(folder / "rows.u32", rows)
    with ArrayWriter(folder / "vectors.i8") as writer:
        for at in progress(range(0, len(rows), _BLOCK_ROWS), "Grouping vectors"):
            writer.extend(vectors[rows[at : at + _BLOCK_ROWS]])


def _centres(vectors: Array, count: int, nearest: _OfCentres) -> Array:
    """Spherical k-means on a sample. A multiplicative hash draws it, as NumPy's generators may change."""
    order = np.argsort(np.arange(len(vectors), dtype=np.uint32) * np.uint32(2654435761))
    sample = vectors[order[: count * _SAMPLES_A_CENTRE]]
    centres = _of_one_length(sample[:count].astype(np.int64))
    for _ in progress(range(_ROUNDS), "Finding partitions"):
        sums = centres.astype(np.int64)  # So that a centre that nothing is nearest to stays where it is.
        for at in range(0, len(sample), _BLOCK_ROWS):
            block = sample[at : at + _BLOCK_ROWS]
            for group, vector in zip(nearest(centres, block).tolist(), block, strict=True):
                sums[group] += vector
        centres = _of_one_length(sums)
    return centres


def _of_one_length(sums: Array) -> Array:
    lengths = np.sqrt(np.maximum(np.square(sums).sum(axis=1, keepdims=True), 1))
    return np.asarray(np.rint(sums / lengths * _CENTRE_LENGTH).clip(-127, 127), np.int8)


def _nearest(multiply: _OfCentres, centres: Array, vectors: Array) -> Array:
    return np.asarray(multiply(centres, vectors).argmax(axis=1))


class Partitions:
    def __init__(self, folder: Path, owners: Array, dimensions: int) -> None:
        self._owners = owners
        self._probes = int(read_array(folder / "probes.u32")[0])
        self._starts, self._rows = read_array(folder / "starts.i64"), read_array(folder / "rows.u32")
        self._centres = read_array(folder / "centres.i8").reshape(-1, dimensions)
        self._vectors = read_array(folder / "vectors.i8").reshape(-1, dimensions)
        self._multiply = by_kernel if len(self._vectors) >= LARGE else by_matrix

    @classmethod
    def open(cls, folder: Path, owners: Array, dimensions: int) -> "Partitions | None":
        return cls(folder / _FOLDER, owners, dimensions) if (folder / _FOLDER).is_dir() else None

    def near(self, vector: Array, allowed: Array | None, query: Array) -> tuple[Array, Array]:
        """The rows of `allowed` records in the groups nearest to `vector`, and their products with `query`.

        Further groups are probed until as many rows are found as the first ones hold on average. So a
        search that few records are allowed in looks at them all.
        """
        nearest = np.argsort(-self._multiply(self._centres, vector[None])[0], kind="stable")
        wanted, found, products = self._probes * len(self._rows) // len(nearest), [], []
        for probed, group in enumerate(nearest.tolist(), 1):
            run = slice(*self._starts[group : group + 2])
            rows, vectors = self._rows[run], self._vectors[run]
            if allowed is not None and not (kept := allowed[self._owners[rows]].astype(bool)).all():
                rows, vectors = rows[kept], vectors[kept]
            found.append(rows)
            products.append(self._multiply(vectors, query[None])[0])
            wanted -= len(rows)
            if wanted <= 0 and probed >= self._probes:
                break
        rows = np.concatenate(found)
        order = np.argsort(rows, kind="stable")
        return rows[order], np.concatenate(products)[order]
