"""Boxes in declared units, to whole pixels."""

import math
from collections.abc import Sequence
from fractions import Fraction
from numbers import Real
from typing import Literal, get_args

from ...common.errors import StillwebError, unknown

Units = Literal["pixels", "fraction", "thousandths"]
Box = tuple[int, int, int, int]


def pixel_box(box: Sequence[float], units: Units, size: tuple[int, int]) -> Box:
    """Corners are sorted, clipped to the picture and rounded, with halves going up."""
    if units not in get_args(Units):
        raise unknown("units", units, get_args(Units))
    corners = list(box) if hasattr(box, "__iter__") else []
    if len(corners) != 4 or not all(map(_is_number, corners)):
        raise StillwebError(f"A box is four finite numbers, x1, y1, x2, y2, not {str(box)[:80]}.")
    edges = []
    for corner, extent in zip(corners, size * 2, strict=True):
        whole = {"pixels": extent, "fraction": 1, "thousandths": 1000}[units]
        # Through its decimal spelling, 0.285 is the same as 285 thousandths.
        clipped = Fraction(str(min(max(corner, 0), whole)))
        edges.append(math.floor(clipped * extent / whole + Fraction(1, 2)))
    (left, right), (top, bottom) = sorted(edges[::2]), sorted(edges[1::2])
    if left == right or top == bottom:
        raise StillwebError(
            f"The box {corners} in {units} has no area inside the picture ({size[0]} x {size[1]} pixels)."
        )
    return left, top, right, bottom


def _is_number(value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    return isinstance(value, int) or math.isfinite(value)
