"""Decode a picture as a person sees it, and name it by its content."""

import hashlib
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..common.canonical import sha256
from ..common.errors import StillwebError

MAX_PIXELS = 80_000_000
MAX_ASPECT_RATIO = 200
# Pillow knows more formats, but some of them start other programs.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "ICO", "PPM", "AVIF")
_TWELVE_BITS = 4095


def handle_of(original: bytes) -> str:
    return "img_" + sha256(original)[:20]


def pixel_hash(picture: Image.Image) -> str:
    pixels = hashlib.sha256(f"{picture.mode} {picture.width} {picture.height}\n".encode())
    pixels.update(picture.tobytes())
    return pixels.hexdigest()


def decode(original: bytes) -> Image.Image:
    """The first frame: upright, RGB, with transparency on white."""
    with opened(original) as picture:
        return as_seen(picture)


@contextmanager
def opened(original: bytes) -> Iterator[Image.Image]:
    """The picture as it is stored. Damage that shows while it is used becomes a clear error."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield _within_limit(Image.open(io.BytesIO(original), formats=_FORMATS))
    except StillwebError:
        raise
    except UnidentifiedImageError:
        raise StillwebError(f"not a picture in a known format ({', '.join(_FORMATS)})") from None
    except Image.DecompressionBombError:
        raise StillwebError(f"the picture has more than {MAX_PIXELS:,} pixels") from None
    except Exception as error:  # Pillow's decoders raise many types for damaged files.
        raise StillwebError(f"damaged picture: {error}") from error


def _within_limit(picture: Image.Image) -> Image.Image:
    if not 0 < picture.width * picture.height <= MAX_PIXELS:
        raise StillwebError(f"the picture must have 1 to {MAX_PIXELS:,} pixels, not {picture.size}")
    return picture


def as_seen(picture: Image.Image) -> Image.Image:
    picture = ImageOps.exif_transpose(_within_limit(picture))
    if picture.mode in ("I", "F") or picture.mode.startswith("I;16"):
        picture = _to_eight_bits(picture)
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    picture = picture.convert("RGB")
    picture.info = {}
    return picture


def _to_eight_bits(picture: Image.Image) -> Image.Image:
    """Pillow would clip at 255. Values that use only part of the range are stretched, as viewers do."""
    values = np.nan_to_num(np.asarray(picture).astype(np.float64), posinf=0, neginf=0)
    low, high = values.min(), values.max()
    if low == high or (low >= 0 and _TWELVE_BITS < high <= 65535):
        low, high = 0, 65535
    grey = np.rint((values - low) * 255 / (high - low)).clip(0, 255).astype(np.uint8)
    if "transparency" in picture.info:
        grey[values == picture.info["transparency"]] = 255
    return Image.fromarray(grey)


def to_ppm(picture: Image.Image) -> bytes:
    """Bytes that depend on the RGB pixels alone, which no compressed format promises."""
    return f"P6\n{picture.width} {picture.height}\n255\n".encode() + picture.tobytes()


def saved(picture: Image.Image, format_name: str, **options: object) -> bytes:
    file = io.BytesIO()
    picture.save(file, format_name, **options)
    return file.getvalue()


def to_bmp(picture: Image.Image) -> bytes:
    """Like PPM, it depends on the pixels alone, and browsers show it."""
    return saved(picture, "BMP")


def to_png(picture: Image.Image) -> bytes:
    return saved(picture, "PNG")


def within_aspect_limit(picture: Image.Image) -> Image.Image:
    """Pad a sliver with white: vision models refuse aspect ratios above 200."""
    least = -(-max(picture.size) // MAX_ASPECT_RATIO)
    if min(picture.size) >= least:
        return picture
    padded = Image.new("RGB", (max(picture.width, least), max(picture.height, least)), "white")
    padded.paste(picture)
    return padded
