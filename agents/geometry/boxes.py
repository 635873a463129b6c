"""Arithmetic on boxes (x1, y1, x2, y2). An area is width times height, with no pixel added."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ...simulator.images.boxes import Box

Boxed = TypeVar("Boxed")


def area(box: Box) -> int:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def shared_area(a: Box, b: Box) -> int:
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def iou(a: Box, b: Box) -> float:
    shared = shared_area(a, b)
    return shared / (area(a) + area(b) - shared) if shared else 0.0


def grown(box: Box, percent: int, size: tuple[int, int]) -> Box:
    """Wider and taller by `percent` on each side, but inside the picture."""
    x, y = (box[2] - box[0]) * percent // 100, (box[3] - box[1]) * percent // 100
    return max(box[0] - x, 0), max(box[1] - y, 0), min(box[2] + x, size[0]), min(box[3] + y, size[1])


def without_overlaps(items: Iterable[Boxed], box_of: Callable[[Boxed], Box], most_iou: float) -> list[Boxed]:
    """Non-maximum suppression: of two boxes that overlap by more than `most_iou`, the earlier stays."""
    kept: list[Boxed] = []
    for item in items:
        if all(iou(box_of(item), box_of(other)) <= most_iou for other in kept):
            kept.append(item)
    return kept
