"""A request's pictures, encoded within a server's limits."""

import base64
import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from ....corpus.pictures import pixel_hash, saved, to_png
from ..base import Turn
from .vendors import Vendor

_MOST_BYTES = 4 * 10**6
"""For one picture in base64. The lowest limit that we know is 5 MB."""
_MOST_PNG_BYTES, _FLAT_COLOURS, _SMALL_PIXELS = 500_000, 4096, 256 * 256
_REMEMBERED_BYTES = 64 * 2**20


class Attachment(NamedTuple):
    media_type: str
    data: str
    """In base64."""


class Attachments:
    """Agents send the same pictures turn after turn, so the newest encodings are kept."""

    def __init__(self, vendor: Vendor) -> None:
        self._vendor = vendor
        self._kept: OrderedDict[str, Attachment] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def of(self, turns: Sequence[Turn]) -> list[list[Attachment]]:
        """For each turn. Only if they are too large together does each get an equal share."""
        encoded = [[self._remembered(image) for image in turn.images] for turn in turns]
        sizes = [len(each.data) for row in encoded for each in row]
        if sum(sizes) <= self._vendor.picture_bytes:
            return encoded
        share = self._vendor.picture_bytes // len(sizes)
        return [
            [_encoded(image, self._vendor.longest_side, share) for image in turn.images] for turn in turns
        ]

    def _remembered(self, image: Image.Image) -> Attachment:
        key = pixel_hash(image)
        attachment = self._kept.get(key) or _encoded(image, self._vendor.longest_side, _MOST_BYTES)
        with self._lock:
            self._size += 0 if key in self._kept else len(attachment.data)
            self._kept[key] = attachment
            self._kept.move_to_end(key)
            while self._size > _REMEMBERED_BYTES:
                self._size -= len(self._kept.popitem(last=False)[1].data)
        return attachment


def _encoded(image: Image.Image, longest_side: int, most_bytes: int) -> Attachment:
    """Drawings and small crops keep every pixel. Photographs lose quality first, and size only then."""
    image, room = image.copy(), most_bytes * 3 // 4
    image.thumbnail((longest_side, longest_side), Image.Resampling.BICUBIC)
    is_simple = image.width * image.height <= _SMALL_PIXELS or image.getcolors(_FLAT_COLOURS)
    if is_simple and len(png := to_png(image)) <= min(room, _MOST_PNG_BYTES):
        return Attachment("image/png", base64.b64encode(png).decode())
    for quality in (90, 75, 60):
        if len(jpeg := saved(image, "JPEG", quality=quality)) <= room or max(image.size) <= 32:
            return Attachment("image/jpeg", base64.b64encode(jpeg).decode())
    return _encoded(image, max(image.size) * 3 // 4, most_bytes)
