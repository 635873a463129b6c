"""Pictures to a model's input, with Pillow: torchvision's resize depends on the CPU's instruction set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...corpus.tables import Array


@dataclass(frozen=True)
class Preprocessing:
    size: tuple[int, int]
    resample: int
    mean: Sequence[float]
    deviation: Sequence[float]

    def batch(self, pictures: Sequence[Image.Image]) -> Array:
        """float64, channels first. The whole picture is squeezed in, so that no edge of a crop is lost."""
        resized = np.stack([np.asarray(picture.resize(self.size, self.resample)) for picture in pictures])
        normalised = (resized / 255 - np.array(self.mean)) / np.array(self.deviation)
        return np.ascontiguousarray(normalised.transpose(0, 3, 1, 2))
