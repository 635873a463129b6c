"""The numbers that define the integer encoders. Stored snapshots depend on each, so none may ever change."""

import hashlib
from functools import cache
from math import gcd, isqrt

import numpy as np

from ....corpus.tables import Array

BYTE_LEVELS = 127
"""Weights and the inputs of a linear layer are whole numbers up to this."""
FINE_LEVELS = 2**20
"""For what is summed along a row. Even the squares of 8,192 of these add up exactly in float64."""
COLOUR_LEVELS = 4096
"""For the mean colour of a patch, in each unit of its normalised pixels."""
VALUE_LEVELS, ATTENTION_TOTAL = 511, 2**14
"""Attention's weights add up to about ATTENTION_TOTAL, so their products with values stay below EXACT."""
EXACT = 2**24
"""float32 holds every whole number up to this, so sums below it are the same in any order."""
MOST_WIDTH = MOST_TOKENS = 8192
LEAST_PEAK = 2.0**-30
"""Keeps a row of zeros from dividing by zero, and its step from the subnormals that some CPUs flush."""
EXP_LIMIT, GATE_LIMIT = 20.0, 10.0
EXP_TERMS, EXP_SQUARINGS = (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0), 5

Gate = tuple[float, float, float]
_TANH: Gate = (1.5957691, 0.07135482, 0.0)
GATES: dict[str, Gate] = {
    "gelu": (1.595016, 0.07401129, -0.000703034),
    "gelu_new": _TANH,
    "gelu_pytorch_tanh": _TANH,
    "quick_gelu": (1.702, 0.0, 0.0),
}
"""Each activation is x * sigmoid(a x + b x**3 + c x**5). For `gelu` that is a fit, within 3e-5."""


def score_levels(head_width: int) -> int:
    return isqrt(EXACT // head_width)


def rotation_size(width: int) -> int:
    """How many of a row's numbers are mixed together."""
    return gcd(width, 256)


@cache
def rotation_signs(width: int) -> Array:
    """Without them, a row whose numbers are all alike would be turned into one large number."""
    bits = np.frombuffer(hashlib.shake_128(b"stillweb").digest(width), np.uint8) & 1
    return np.asarray(2 * bits.astype(np.float32) - 1)
