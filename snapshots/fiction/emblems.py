"""Emblems, drawn in integer arithmetic, so that what they show is known exactly."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np
from PIL import Image

from ...corpus.pictures import to_bmp
from ...corpus.tables import Array

PAINTS = {
    "red": (208, 32, 32),
    "orange": (240, 116, 16),
    "yellow": (244, 212, 32),
    "green": (28, 150, 56),
    "blue": (32, 84, 200),
    "black": (20, 20, 20),
}
SHAPES = ("circle", "square", "diamond", "triangle", "cross")
BANDS = ("top", "bottom", "left", "right", "top bottom", "left right", "top bottom left right")
_SIDE, _PRINTED_SIDE = 96, 112
_STUDS = 10


@dataclass(frozen=True)
class Emblem:
    field: str
    bands: str
    band_colour: str
    shape: str
    shape_colour: str
    studs: int
    """A row of dots in binary, which sets emblems apart once all the designs are taken."""

    def _layers(self, side: int) -> Array:
        """For each pixel: 0 for the field, 1 for a band or stud, 2 for the shape."""
        # In thousandths of the side, from the centre.
        x, y = np.meshgrid(*[(2 * np.arange(side) + 1 - side) * 500 // side] * 2)
        depth = 390 if self.bands == BANDS[-1] else 350
        edges = {"top": -y, "bottom": y, "left": -x, "right": x}
        layers = np.any([edges[edge] > depth for edge in self.bands.split()], axis=0).astype(np.uint8)
        place = (x + 300) // 60
        is_stud = (self.studs >> place.clip(0, _STUDS)) & 1 & ((x + 300) % 60 < 40) & (x >= -300)
        layers[(is_stud == 1) & (abs(y - 310) < 20)] = 1
        inside = {
            "circle": x * x + y * y < 215**2,
            "square": np.maximum(abs(x), abs(y)) < 225,
            "diamond": abs(x) + abs(y) < 270,
            "triangle": (y < 200) & (2 * abs(x) < y + 280),
            "cross": (np.maximum(abs(x), abs(y)) < 275) & (np.minimum(abs(x), abs(y)) < 85),
        }
        layers[inside[self.shape]] = 2
        return np.asarray(layers)

    def _paints(self) -> Array:
        return np.array([PAINTS[name] for name in (self.field, self.band_colour, self.shape_colour)])

    def on_web(self) -> bytes:
        picture = Image.frombytes("P", (_SIDE, _SIDE), self._layers(_SIDE).tobytes())
        picture.putpalette(self._paints().astype(np.uint8).tobytes())
        return to_bmp(picture)

    def printed(self, chance: Random) -> bytes:
        """For questions: larger, in slightly other inks, on grainy paper."""
        inks = self._paints() + np.array([[chance.randint(-8, 8) for _ in range(3)] for _ in range(3)])
        grain = np.frombuffer(chance.randbytes(_PRINTED_SIDE**2), np.uint8).astype(np.int64) // 24 - 5
        pixels = inks[self._layers(_PRINTED_SIDE)] + grain.reshape(_PRINTED_SIDE, _PRINTED_SIDE, 1)
        return to_bmp(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)))


def distinct_emblems(chance: Random) -> Iterator[Emblem]:
    designs = [
        (field, bands, band_colour, shape, shape_colour)
        for field in PAINTS
        for bands in BANDS
        for band_colour in PAINTS
        for shape in SHAPES
        for shape_colour in PAINTS
        if field not in (band_colour, shape_colour)
    ]
    for studs in range(2**_STUDS):
        chance.shuffle(designs)
        yield from (Emblem(*design, studs) for design in designs)
