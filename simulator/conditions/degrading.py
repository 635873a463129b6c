"""The snapshot's pictures at a lower resolution. Pictures from outside stay as they are."""

from pathlib import Path

from PIL import Image

from ...corpus.pictures import decode, to_bmp
from ...corpus.store import Pictures
from ..images.handles import Handles, ImageLike

_LEAST_SIDE = 2


class DegradingHandles(Handles):
    def __init__(self, pictures: Pictures, uploads: Path | None, strength: float) -> None:
        super().__init__(pictures, uploads)
        self._kept = (1000 - round(1000 * strength)) ** 2

    def record_of(self, image: ImageLike) -> int | None:
        return super().record_of(image) if self._kept == 1000**2 else None

    def original(self, handle: str) -> bytes:
        """Of the same size, so that boxes hold. Half strength keeps a quarter of each side's pixels."""
        original = super().original(handle)
        if self._kept == 1000**2 or self._pictures.with_handle(handle) is None:
            return original
        picture = decode(original)
        width, height = (min(max(side * self._kept // 1000**2, _LEAST_SIDE), side) for side in picture.size)
        return to_bmp(
            picture.resize((width, height), Image.Resampling.BOX).resize(
                picture.size, Image.Resampling.BILINEAR
            )
        )
