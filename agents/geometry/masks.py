"""`Mask`: the pixels of one object, stored as COCO's uncompressed run lengths."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from ...common.errors import StillwebError
from ...corpus.pictures import MAX_PIXELS
from ...corpus.tables import Array
from ...simulator.images.boxes import Box


@dataclass(frozen=True)
class Mask:
    """The pixels of a picture that belong to one object."""

    size: tuple[int, int]
    """Width and height."""
    runs: tuple[int, ...]
    """Lengths of background and foreground in turn, column by column."""

    @classmethod
    def of(cls, pixels: Array | Image.Image) -> "Mask":
        """Make a mask from pixels.

        Args:
            pixels: Rows of pixels, or a picture. The object is where they are above 0.

        Returns:
            The mask.

        Raises:
            StillwebError: The pixels are not rows and columns.
        """
        on = np.asarray(pixels.convert("L") if isinstance(pixels, Image.Image) else pixels) > 0
        if on.ndim != 2 or not on.size:
            raise StillwebError(f"A mask has rows and columns, not the shape {on.shape}.")
        changes = np.flatnonzero(np.diff(on.T.ravel(), prepend=False))
        return cls((on.shape[1], on.shape[0]), tuple(np.diff(changes, prepend=0, append=on.size).tolist()))

    def array(self) -> Array:
        """Unpack the mask.

        Returns:
            A NumPy array of booleans, with a row for each row of pixels.
        """
        return np.repeat(np.arange(len(self.runs)) % 2 == 1, self.runs).reshape(self.size).T


def mask_row(mask: Mask) -> dict[str, Any]:
    return {"size": [mask.size[1], mask.size[0]], "counts": list(mask.runs)}


def parse_mask(row: Any) -> Mask:
    try:
        (height, width), runs = row["size"], tuple(row["counts"])
        is_whole = all(type(number) is int and number >= 0 for number in (height, width, *runs))
    except (LookupError, TypeError, ValueError):
        is_whole = False
    if not (is_whole and 0 < sum(runs) == width * height <= MAX_PIXELS):
        raise StillwebError(
            f"a mask needs a 'size' of up to {MAX_PIXELS:,} pixels, and whole 'counts' that add up to it"
        )
    return Mask((width, height), runs)


def bounds(pixels: Array) -> Box | None:
    """The tightest box around the foreground, if there is any."""
    columns, rows = np.flatnonzero(pixels.any(axis=0)), np.flatnonzero(pixels.any(axis=1))
    return (int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1) if len(rows) else None


def resized(mask: Mask, size: tuple[int, int]) -> Array:
    return np.asarray(Image.fromarray(mask.array()).resize(size, Image.Resampling.NEAREST))
