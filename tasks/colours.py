"""What pixels show for certain: the colour of a plain part of a flat, colourful picture."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..corpus.colours import COLOURS, MAIN_COLOUR, ZONES, name_pixels

_SIDE = 100
_CERTAIN, _MOSTLY, _HARDLY, _FLAT = 98, 58, 25, 80


@dataclass(frozen=True)
class Looks:
    certain: dict[str, str]
    """The colour of each zone that has one beyond doubt."""
    possible: dict[str, frozenset[str]]
    """The colours that someone might give for each zone."""


def looks_of(picture: Image.Image) -> Looks:
    small = picture.resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
    names, agreed = name_pixels(small)
    is_graphic = 100 * agreed.sum() >= _FLAT * agreed.size and (names[agreed] > 2).sum() * 10 >= names.size
    # Pure white may be the page behind the picture.
    agreed &= np.asarray(small).min(axis=2) < 250
    certain, possible = {}, {}
    for zone, (left, top, right, bottom) in ZONES.items():
        part, sure = names[top:bottom, left:right], agreed[top:bottom, left:right]
        shares, sure_shares = (
            100 * np.bincount(each, minlength=len(COLOURS)) // part.size
            for each in (part.ravel(), part[sure])
        )
        possible[zone] = frozenset(
            name for name, share in zip(COLOURS, shares, strict=True) if share >= _HARDLY
        )
        if is_graphic and sure_shares.max() >= (_MOSTLY if zone == MAIN_COLOUR else _CERTAIN):
            certain[zone] = COLOURS[sure_shares.argmax()]
    return Looks(certain, possible)
