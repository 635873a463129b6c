"""Compare pictures by what sets them apart from the rest of the snapshot.

An encoder's vectors share a large common part, which lets bland pictures come near everything. So
reverse search takes the cosine after subtracting the mean vector, much as BM25 discounts common words.
"""

from pathlib import Path

import numpy as np

from ...corpus.tables import Array, ArrayWriter, read_array, write_array
from ..vectors.index import PictureVectors

IDENTICAL = 1_000_000
"""The score of a cosine of 1. A cosine of 0 scores half of it."""
_PRIOR = 10
"""The mean is taken as if there were this many zero vectors too, or a lone picture would cancel itself."""
_LENGTH_UNIT = 256
_BLOCK_ROWS = 4096


def _lengths(differences: Array) -> Array:
    # IEEE 754 rounds square roots correctly, so these are the same everywhere.
    squares = np.square(differences).sum(axis=-1) * _LENGTH_UNIT**2
    return np.asarray(np.maximum(np.sqrt(squares).astype(np.int64), 1))


def write_centring(folder: Path, vectors: PictureVectors) -> None:
    whole = vectors.whole.vectors
    centre = np.rint(whole.sum(axis=0, dtype=np.int64) / (len(whole) + _PRIOR)).astype(np.int64)
    write_array(folder / "centre.i8", centre)
    for part, index in vectors._asdict().items():
        with ArrayWriter(folder / f"{part}_lengths.u32") as lengths:
            for start in range(0, len(index.vectors), _BLOCK_ROWS):
                lengths.extend(_lengths(index.vectors[start : start + _BLOCK_ROWS] - centre))


class CentredVectors:
    def __init__(self, folder: Path, vectors: PictureVectors) -> None:
        self.plain = vectors
        self._centre = read_array(folder / "centre.i8").astype(np.int64)
        self._lengths = [read_array(folder / f"{part}_lengths.u32") for part in vectors._fields]

    def similarity(self, vector: Array, allowed: Array | None = None) -> Array:
        """For each record, the best score of the whole picture and its regions."""
        query, half = vector - self._centre, IDENTICAL // 2
        scores = []
        for index, lengths in zip(self.plain, self._lengths, strict=True):
            rows, plain = index.near(vector, allowed, query)
            products = plain.astype(np.int64) - query @ self._centre
            cosines = products * half * _LENGTH_UNIT**2 // (lengths[rows].astype(np.int64) * _lengths(query))
            scores.append(index.best_by_record((half + cosines).clip(1, IDENTICAL), rows))
        return np.asarray(np.max(scores, axis=0))
