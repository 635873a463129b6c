"""Group near-duplicate pages: those that share 80% of their five-term shingles."""

from functools import partial

import numpy as np

from ...common.progress import progress
from ...common.workers import in_threads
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


def _hashes(terms: Array, width: int) -> Array:
    terms = terms.astype(np.uint64)
    hashes = np.zeros(max(len(terms) - width + 1, 0), np.uint64)
    for step in range(width):
        hashes = _mix(hashes + terms[step : step + len(hashes)] + _ODD)
    return hashes


def _shingles(tokens: Tokens, record: int) -> Array:
    return np.unique(_hashes(tokens.all(record), min(_SHINGLE, len(tokens.all(record)))))


def _band_keys(tokens: Tokens, block: range) -> Array:
    first = tokens.first[block.start : block.stop + 1]
    starts, lengths = first[:-1] - first[0], np.diff(first)
    hashes = np.append(_hashes(tokens.terms[first[0] : first[-1]], _SHINGLE), np.zeros(_SHINGLE, np.uint64))
    for place in np.flatnonzero(lengths < _SHINGLE).tolist():
        hashes[starts[place]] = _shingles(tokens, block[place])[0]
    # Every second stretch holds the shingles that run on into the next record.
    bounds = np.stack((starts, starts + np.maximum(lengths - _SHINGLE + 1, 1)), axis=1).ravel()
    products = np.empty_like(hashes)
    minima = [np.minimum.reduceat(np.multiply(hashes, each, products), bounds)[::2] for each in _MULTIPLIERS]
    return np.asarray(_mix(np.array(minima)).reshape(_BANDS, _ROWS, -1).sum(axis=1))


def _alike(one: Array, other: Array) -> bool:
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return 5 * shared >= 4 * (len(one) + len(other) - shared)


def duplicate_groups(tokens: Tokens) -> Array:
    """For each record, the first of its group. MinHash proposes; an exact comparison decides."""
    keys = np.empty((_BANDS, len(tokens)), np.uint64)
    blocks = tokens.blocks()
    for block, own_keys in zip(
        blocks, in_threads(partial(_band_keys, tokens), progress(blocks, "Finding duplicates")), strict=True
    ):
        keys[:, block.start : block.stop] = own_keys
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
