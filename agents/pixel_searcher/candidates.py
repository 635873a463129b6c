"""A box that may be the target, and how it is shown to the VLM."""

from collections.abc import Iterable
from dataclasses import dataclass

from PIL import Image, ImageDraw

from ...simulator.images.boxes import Box
from ..geometry.boxes import area, grown

DIRECT_ID = "direct"
_FRAME_WIDTH, _MARGIN_PERCENT, _LEAST_SIDE = 5, 12, 192
# Digits of 3 x 5 cells. A font's pixels depend on its rasteriser, and these pictures key the tape.
_DIGITS = (0x7B6F, 0x2C97, 0x73E7, 0x73CF, 0x5BC9, 0x79CF, 0x79EF, 0x7249, 0x7BEF, 0x7BCF)


@dataclass(frozen=True)
class Candidate:
    id: str
    box: Box
    label: str = ""
    confidence: float = 0.0
    support: float = 0.0
    contradiction: float = 0.0
    match: float | None = None
    """None if there is no reference picture."""
    final: float = 0.0
    reason: str = ""

    def share_of(self, scene: Image.Image) -> float:
        return area(self.box) / (scene.width * scene.height)


def close_up(scene: Image.Image, box: Box, version: int) -> Image.Image:
    """From version 2, a small one is enlarged: a model sees a picture in patches of about 30 pixels."""
    crop = scene.crop(grown(box, _MARGIN_PERCENT, scene.size))
    times = 1 if version == 1 else -(-_LEAST_SIDE // max(crop.size))
    return (
        crop
        if times == 1
        else crop.resize((crop.width * times, crop.height * times), Image.Resampling.BICUBIC)
    )


def framed(scene: Image.Image, boxes: Iterable[Box], version: int, numbered: bool = False) -> Image.Image:
    """Numbers count from 1, and there are at most nine. From version 2, marks lie outside their box."""
    picture = scene.copy()
    pen, cell = ImageDraw.Draw(picture), max(max(scene.size) // 200, 2)
    out = 0 if version == 1 else _FRAME_WIDTH
    for number, box in enumerate(boxes, 1):
        left, top = max(box[0] - out, 0), max(box[1] - out, 0)
        right, bottom = min(box[2] + out, scene.width), min(box[3] + out, scene.height)
        pen.rectangle((left, top, right - 1, bottom - 1), outline="yellow", width=_FRAME_WIDTH)
        if numbered:
            top = max(top - 7 * cell, 0) if out else top
            picture.paste("yellow", (left, top, left + 5 * cell, top + 7 * cell))
            for place in range(15):
                x, y = left + (place % 3 + 1) * cell, top + (place // 3 + 1) * cell
                if _DIGITS[number] >> (14 - place) & 1:
                    picture.paste("black", (x, y, x + cell, y + cell))
    return picture
