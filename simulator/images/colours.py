"""How well pictures fit the colours that a query names, from the histograms of the basic ranker."""

from collections.abc import Collection
from itertools import product

import numpy as np

from ...corpus.tables import Array
from ..vectors.index import VectorIndex

_LEVELS = 4
_SAME = {"gray": "grey", "gold": "yellow", "golden": "yellow", "violet": "purpl"}
"""Colours go by their stems."""


def _name(red: int, green: int, blue: int) -> str:
    """Of one bin of the histogram, whose channels run from 0 to 3."""
    high, low = max(red, green, blue), min(red, green, blue)
    if high == low:
        return ("black", "grey", "grey", "white")[high]
    if blue == high:
        return "blue" if red < high - (green < red) and red <= green + 1 else "pink" if low > 1 else "purpl"
    if red < high:
        return "green"
    if green == high or (high == 3 and green == 2 and blue == 1):
        return "yellow" if high > 1 else "brown"
    if green > blue:
        return "brown" if high < 3 else "orang"
    return "pink" if low > 1 else "red"


_BINS = [_name(*channels) for channels in product(range(_LEVELS), repeat=3)]
_NAMES = sorted(set(_BINS))


def colour_scores(vectors: VectorIndex, terms: Collection[str]) -> Array:
    """Highest for a picture that has every named colour, and no other. All 0 if no colour is named."""
    named = np.isin(_NAMES, [_SAME.get(term, term) for term in terms])
    roots = vectors.vectors[:, -len(_BINS) :].astype(np.int64)
    shares = np.square(roots).reshape(-1, len(_BINS)) @ np.equal.outer(_BINS, _NAMES)[:, named].astype(
        np.int64
    )
    return vectors.best_by_record(np.sqrt(shares).astype(np.int64).sum(axis=1))
