"""A picture's rim: the strip outside the zone in which an edge's colour is measured.

A thin border lies there, and people name an edge by it. Stored runs replay the measurement in the zones, so
that stays as it is, and the generator keeps no task that the rim puts in doubt.
"""

import numpy as np
from PIL import Image

from ...corpus.colours import COLOURS, ZONES, name_pixels

_TURNS_TO_THE_TOP = {"top edge": 0, "right edge": 1, "bottom edge": 2, "left edge": 3}
EDGES = tuple(_TURNS_TO_THE_TOP)
_NOTICED = 25
"""The percentage of a line of pixels that a colour must cover."""
_HAIRLINE = 200
"""A hairline is at most this part of the shorter side."""


def rim_colours(picture: Image.Image, edge: str) -> frozenset[str]:
    """Each colour that runs along that edge, in any line of pixels from the outermost to the zone's first."""
    left, top, right, bottom = ZONES[edge]
    depth = {"top edge": top, "bottom edge": 100 - bottom, "left edge": left, "right edge": 100 - right}[edge]
    start, end = (left, right) if edge in ("top edge", "bottom edge") else (top, bottom)
    # At full size, since a smaller copy can miss a hairline.
    turned = np.rot90(np.asarray(picture.convert("RGB")), _TURNS_TO_THE_TOP[edge])
    height, width = turned.shape[:2]
    strip = turned[: height * depth // 100 + 1, width * start // 100 : width * end // 100 + 1]
    names, agreed = name_pixels(Image.fromarray(strip))
    # Scans and JPEG files often end in a hairline of paper or of blurred colour, which nobody sees.
    is_hairline = np.arange(len(strip))[:, None] < min(height, width) // _HAIRLINE
    is_seen = ~is_hairline | (agreed & (names != COLOURS.index("white")))
    return frozenset(
        name
        for place, name in enumerate(COLOURS)
        if 100 * (is_seen & (names == place)).sum(axis=1).max() >= _NOTICED * names.shape[1]
    )
