"""A picture's colours and layout as integers, for search without a model."""

import math

import numpy as np
from PIL import Image

from ...corpus.tables import Array

BASIC = "basic"
"""An image ranker of every snapshot. As an image encoder, it makes that ranker the snapshot's own."""
_GRID, _SAMPLE = 8, 32
CEILING = (3 * _GRID * _GRID + 64) * 127**2 + 1
"""More than any squared distance between two vectors."""


def colour_and_layout(picture: Image.Image) -> Array:
    """The mean colour of each cell of a grid, then the square roots of a 64-bin colour histogram."""
    sample = np.asarray(picture.resize((_SAMPLE, _SAMPLE), Image.Resampling.BOX)).astype(np.int64)
    cell = _SAMPLE // _GRID
    layout = sample.reshape(_GRID, cell, _GRID, cell, 3).sum(axis=(1, 3)) // (2 * cell * cell)
    counts = np.bincount(((sample >> 6) @ np.array([16, 4, 1])).ravel(), minlength=64)
    histogram = [math.isqrt(127**2 * count // _SAMPLE**2) for count in counts.tolist()]
    return np.concatenate((layout.ravel(), histogram)).astype(np.int8)
