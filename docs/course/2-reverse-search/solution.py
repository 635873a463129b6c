"""Assignment 2: a reference solution."""

import numpy as np
from PIL import Image, ImageChops


def without_wall(picture: Image.Image) -> Image.Image:
    """An emblem is square. A wall is not, and has one colour."""
    if picture.width == picture.height:
        return picture
    wall = Image.new("RGB", picture.size, picture.getpixel((0, 0)))
    return picture.crop(ImageChops.difference(picture, wall).getbbox())


def describe(picture: Image.Image) -> np.ndarray:
    """A thumbnail with mean 0 and length 1, which no change of brightness or contrast alters."""
    levels = np.asarray(without_wall(picture).resize((24, 24), Image.Resampling.BOX), float).ravel()
    levels -= levels.mean()
    return levels / np.linalg.norm(levels)


def match(gallery: list[Image.Image], picture: Image.Image) -> int:
    return int(np.argmax(np.stack([describe(each) for each in gallery]) @ describe(picture)))
