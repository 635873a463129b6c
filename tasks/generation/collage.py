"""Compose a scene from pictures, with an exact mask for each. It is integer arithmetic throughout."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from PIL import Image, ImageOps

from ...agents.geometry.boxes import area, shared_area
from ...corpus.pictures import as_seen, opened
from ...corpus.tables import Array
from ...simulator.images.boxes import Box

SIZE = WIDTH, HEIGHT = 640, 480
_LONG_SIDES = (90, 190)
_MOST_TILT = 22
"""In hundredths of the tangent of half the angle, which keeps sine and cosine rational. About 25 degrees."""
_MOST_HIDDEN_PERCENT = 25
_PLACING_TRIES = 200
_SUPERSAMPLING = 2


@dataclass(frozen=True)
class Placement:
    size: tuple[int, int]
    tilt: int
    box: Box


def cut_out(original: bytes) -> Image.Image:
    """The picture as it is seen, with its own transparency as the alpha channel."""
    with opened(original) as stored:
        if not stored.has_transparency_data or stored.mode.startswith("I"):
            return as_seen(stored).convert("RGBA")
        picture = ImageOps.exif_transpose(stored).convert("RGBA")
    # A picture that shows nothing would have no mask.
    shown = picture.getchannel("A").point(lambda alpha: alpha // 128).getbbox()
    return picture.crop(shown) if shown else as_seen(picture).convert("RGBA")


def _rotation(tilt: int) -> tuple[int, int, int]:
    """The cosine and the sine, and their denominator."""
    return 100**2 - tilt**2, 200 * tilt, 100**2 + tilt**2


def lay_out(sizes: Sequence[tuple[int, int]], chance: Random) -> list[Placement] | None:
    """Later pictures lie on top, and hide a quarter of an earlier one's box at most."""
    placed: list[Placement] = []
    for original in sizes:
        for _ in range(_PLACING_TRIES):
            placement = _placement(original, chance)
            boxes = [each.box for each in (*placed, placement)]
            if all(
                100 * sum(shared_area(box, above) for above in boxes[level + 1 :])
                <= _MOST_HIDDEN_PERCENT * area(box)
                for level, box in enumerate(boxes)
            ):
                placed.append(placement)
                break
        else:
            return None
    return placed


def _placement(original: tuple[int, int], chance: Random) -> Placement:
    long_side, tilt = chance.randint(*_LONG_SIDES), chance.randint(-_MOST_TILT, _MOST_TILT)
    width, height = (max(side * long_side // max(original), 1) for side in original)
    cosine, sine, unit = _rotation(abs(tilt))
    across, down = (width * cosine + height * sine) // unit + 2, (width * sine + height * cosine) // unit + 2
    left, top = chance.randint(0, WIDTH - across), chance.randint(0, HEIGHT - down)
    return Placement((width, height), tilt, (left, top, left + across, top + down))


def compose(
    pictures: Sequence[Image.Image], placements: Sequence[Placement], chance: Random
) -> tuple[Image.Image, list[Array]]:
    """The scene, and for each picture the pixels in which it has the larger part."""
    canvas = _background(chance)
    owners = np.full((HEIGHT, WIDTH), -1)
    for number, (picture, placement) in enumerate(zip(pictures, placements, strict=True)):
        left, top, right, bottom = placement.box
        colour, alpha = _turned(picture, placement)
        canvas[top:bottom, left:right] = (canvas[top:bottom, left:right] * (255 - alpha) + colour) // 255
        owners[top:bottom, left:right][alpha[..., 0] > 127] = number
    scene = Image.fromarray(canvas.clip(0, 255).astype(np.uint8))
    return scene, [owners == number for number in range(len(pictures))]


def _turned(picture: Image.Image, placement: Placement) -> tuple[Array, Array]:
    """Colour times alpha, and alpha. Pillow's own rotation works in floats, which CPUs round differently."""
    fine, (left, top, right, bottom) = _SUPERSAMPLING, placement.box
    width, height = (fine * side for side in placement.size)
    bands = [np.asarray(band.resize((width, height), Image.Resampling.BICUBIC)) for band in picture.split()]
    source = np.pad(np.stack(bands, axis=2).astype(np.int64), ((1, 1), (1, 1), (0, 0)))
    source[..., :3] *= source[..., 3:]
    across, down = fine * (right - left), fine * (bottom - top)
    # Twice each pixel's distance from the centre, so that it is whole.
    x, y = np.meshgrid(2 * np.arange(across) + 1 - across, 2 * np.arange(down) + 1 - down)
    cosine, sine, unit = _rotation(placement.tilt)
    columns = (x * cosine + y * sine + width * unit) // (2 * unit)
    rows = (y * cosine - x * sine + height * unit) // (2 * unit)
    sampled = source[rows.clip(-1, height) + 1, columns.clip(-1, width) + 1]
    mean = sampled.reshape(down // fine, fine, across // fine, fine, 4).sum(axis=(1, 3)) // fine**2
    return mean[..., :3], mean[..., 3:]


def _background(chance: Random) -> Array:
    """Two colours, mixed as a gradient, clouds, planks or tiles, with clouds of shade over them."""
    first, second = (np.array([chance.randint(50, 230) for _ in range(3)]) for _ in range(2))
    x, y = np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))
    period = chance.randint(24, 90)
    mixtures = (
        lambda: 255 * (x + y) // (WIDTH + HEIGHT),
        lambda: _clouds(chance, period),
        lambda: y // period % 2 * 90,
        lambda: (x // period + y // period) % 2 * 90,
    )
    mixture = chance.choice(mixtures)()[..., None]
    shade = _clouds(chance, chance.randint(8, 40))[..., None] // 10 - 12
    return np.asarray((first * (255 - mixture) + second * mixture) // 255 + shade)


def _clouds(chance: Random, cell: int) -> Array:
    cells = WIDTH // cell, HEIGHT // cell
    noise = Image.frombytes("L", cells, chance.randbytes(cells[0] * cells[1]))
    return np.asarray(noise.resize(SIZE, Image.Resampling.BICUBIC)).astype(np.int64)
