"""How a model writes boxes. It is declared for each family or by the user, and never read off the numbers."""

import math
import re
from contextlib import suppress
from typing import Any

from PIL import Image

from ...common.errors import StillwebError, Unavailable, unknown
from ...simulator.images.boxes import Box, pixel_box
from .base import Backend, fitted

CONVENTIONS = ("thousandths", "fraction", "pixels", "resized")
# SmolVLM has no convention of its own, and whoever answers a relay reads the convention in the prompt.
_DECLARED = dict.fromkeys(("qwen2vl", "smolvlm", "idefics3", "oracle", "relay"), "thousandths")
_DECLARED = {"qwen3vl": "thousandths", "qwen25vl": "resized"} | _DECLARED
_PATCH, _MOST_PATCHES = 28, 1280
UNDECLARED = f"This model's box convention is not known. Declare it with --boxes: {', '.join(CONVENTIONS)}."


def box_convention(backend: Backend, declared: str | None) -> str | None:
    if declared is not None:
        if declared not in CONVENTIONS:
            raise unknown("box convention", declared, CONVENTIONS)
        return declared
    family = re.sub("[^a-z0-9]", "", backend.details.get("architecture", backend.identity["name"]).lower())
    return next((convention for name, convention in _DECLARED.items() if name in family), None)


class Frame:
    """A picture as one model is shown it, and that model's boxes on it."""

    def __init__(self, image: Image.Image, convention: str | None) -> None:
        if convention is None:
            raise Unavailable(UNDECLARED)
        self._size = image.size
        self.shown = fitted(image)
        if convention == "resized":
            self.shown = self.shown.resize(_in_whole_patches(self.shown.size), Image.Resampling.BICUBIC)
        self._extent = {"thousandths": (1000, 1000), "fraction": (1, 1)}.get(convention, self.shown.size)
        self._is_fraction = convention == "fraction"
        self.wording = (
            f"A box is [x1, y1, x2, y2], where x runs from 0 at the left to {self._extent[0]} at the right, "
            f"and y from 0 at the top to {self._extent[1]} at the bottom."
        )
        number = r"(?:0(?:\.[0-9]{1,3})?|1)" if self._is_fraction else "(?:0|[1-9][0-9]{0,3})"
        self.pattern = rf"\[{number}(?:, {number}){{3}}\]"

    def read(self, numbers: Any) -> Box | None:
        """In pixels of the original picture. None for anything but four numbers that enclose an area."""
        with suppress(StillwebError, TypeError, ValueError, OverflowError):
            shares = [float(each) / extent for each, extent in zip(numbers, self._extent * 2, strict=True)]
            return pixel_box(shares, "fraction", self._size) if isinstance(numbers, list) else None
        return None

    def write(self, box: Box) -> list[float]:
        scaled = (e * x / s for e, x, s in zip(box, self._extent * 2, self._size * 2, strict=True))
        return [round(each, 3) if self._is_fraction else round(each) for each in scaled]


def _in_whole_patches(size: tuple[int, int]) -> tuple[int, int]:
    """Qwen2.5-VL counts pixels of the picture as its processor resizes it. It leaves this size alone."""
    shrink = min(math.sqrt(_MOST_PATCHES * _PATCH**2 / (size[0] * size[1])), 1)
    width, height = (max(math.floor(side * shrink / _PATCH), 2) * _PATCH for side in size)
    return width, height
