"""Pictures to a model's input, with Pillow: torchvision's resize depends on the CPU's instruction set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from ...corpus.tables import Array


@dataclass(frozen=True)
class Preprocessing:
    size: tuple[int, int]
    resample: int
    mean: Sequence[float]
    deviation: Sequence[float]

    @classmethod
    def of(cls, settings: Mapping[str, Any], side: int) -> "Preprocessing":
        """From the settings of an image processor of transformers."""
        return cls((side, side), settings["resample"], settings["image_mean"], settings["image_std"])

    @classmethod
    def of_open_clip(cls, settings: Mapping[str, Any]) -> "Preprocessing":
        size, is_bilinear = settings["size"], settings.get("interpolation") == "bilinear"
        return cls(
            (size, size) if isinstance(size, int) else (size[1], size[0]),
            Image.Resampling.BILINEAR if is_bilinear else Image.Resampling.BICUBIC,
            settings["mean"],
            settings["std"],
        )

    def batch(self, pictures: Sequence[Image.Image]) -> Array:
        """float64, channels first. The whole picture is squeezed in, so that no edge of a crop is lost."""
        resized = np.stack([np.asarray(picture.resize(self.size, self.resample)) for picture in pictures])
        normalised = (resized / 255 - np.array(self.mean)) / np.array(self.deviation)
        return np.ascontiguousarray(normalised.transpose(0, 3, 1, 2))
