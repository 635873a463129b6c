"""Assignment 2: reverse-image search."""

import numpy as np
from PIL import Image


def describe(picture: Image.Image) -> np.ndarray:
    """For now, its mean colour."""
    return np.asarray(picture).mean(axis=(0, 1))


def match(gallery: list[Image.Image], picture: Image.Image) -> int:
    wanted = describe(picture)
    return int(np.argmin([np.square(describe(each) - wanted).sum() for each in gallery]))
