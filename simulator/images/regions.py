"""The parts of a picture that get vectors of their own, so that a detail finds its picture."""

from .boxes import Box

MIN_SIDE = 128
"""A smaller region shows little that the level above it does not."""
# (region size, step) in twelfths of each side: nine overlapping halves, then nine thirds.
_LEVELS = ((6, 3), (4, 4))


def region_boxes(width: int, height: int) -> list[Box]:
    return [
        (width * x // 12, height * y // 12, width * (x + size) // 12, height * (y + size) // 12)
        for size, step in _LEVELS
        if min(width, height) * size // 12 >= MIN_SIDE
        for y in range(0, 13 - size, step)
        for x in range(0, 13 - size, step)
    ]
