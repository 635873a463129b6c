"""Group near-duplicate pages: those that share 80% of their five-term shingles."""

import numpy as np

from ...corpus.progress import progress
from ...corpus.tables import Array
from .index import Tokens

_SHINGLE = 5
_BANDS, _ROWS = 24, 4
_ODD = np.uint64(0x9E3779B97F4A7C15)


def _mix(values: Array) -> Array:
    """SplitMix64's finaliser."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.bitwise_xor(values, values >> np.uint64(31))  # type: ignore[no-any-return]


_MULTIPLIERS = _mix(np.arange(1, _BANDS * _ROWS + 1, dtype=np.uint64) * _ODD) | np.uint64(1)


def _shingles(tokens: Tokens, record: int) -> Array:
    terms = tokens.all(record).astype(np.uint64)
    width = min(_SHINGLE, len(terms))
    hashes = np.zeros(len(terms) - width + 1, np.uint64)
    for step in range(width):
        hashes = _mix(hashes + terms[step : step + len(hashes)] + _ODD)
    return np.unique(hashes)


def _band_keys(shingles: Array) -> Array:
    blocks = np.array_split(shingles, len(shingles) // 4096 + 1)
    minima = np.min([(block[:, None] * _MULTIPLIERS).min(axis=0) for block in blocks], axis=0)
    return np.asarray(_mix(minima).reshape(_BANDS, _ROWS).sum(axis=1))


def _alike(one: Array, other: Array) -> bool:
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return 5 * shared >= 4 * (len(one) + len(other) - shared)


def duplicate_groups(tokens: Tokens) -> Array:
    """For each record, the first of its group. MinHash proposes; an exact comparison decides."""
    keys = np.empty((_BANDS, len(tokens)), np.uint64)
    for record in progress(range(len(tokens)), "Finding duplicates"):
        keys[:, record] = _band_keys(_shingles(tokens, record))
    earliest = np.empty(keys.shape, np.uint32)
    for band in range(_BANDS):
        _, first, inverse = np.unique(keys[band], return_index=True, return_inverse=True)
        earliest[band] = first[inverse]
    groups = np.arange(len(tokens))
    for record in np.flatnonzero((earliest != groups).any(axis=0)).tolist():
        own = _shingles(tokens, record)
        # Comparing with a group's first record keeps a chain of small edits from joining unlike pages.
        leaders = sorted(set(groups[earliest[:, record]].tolist()) - {record})
        groups[record] = next((each for each in leaders if _alike(own, _shingles(tokens, each))), record)
    return groups
