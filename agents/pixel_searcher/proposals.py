"""Boxes around a scene's objects, and the shortlist of them that is worth scoring."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, product
from typing import NamedTuple

import numpy as np
from PIL import Image

from ...simulator.images.basic import colour_and_layout
from ...simulator.images.boxes import Box
from ..geometry.boxes import area, iou, without_overlaps
from . import prompts
from .candidates import Candidate
from .inquiry import Inquiry
from .references import Target


class Sweep(NamedTuple):
    tiles: int
    """Along each side."""
    percent_of_boxes: int
    least_share: float
    most_share: float


FIRST_SWEEP, FINER_SWEEP = Sweep(2, 100, 0.002, 0.98), Sweep(3, 150, 0.001, 0.99)
_AGREEING_IOU, _FRAGMENT_IOU = 0.8, 0.5
_RATED_AT_ONCE = 20
"""The saliency stage's 512 tokens hold the scores of 24."""


def propose(inquiry: Inquiry, scene: Image.Image, sweep: Sweep = FIRST_SWEEP) -> list[Candidate]:
    """The most salient first. It knows nothing of the target."""
    settings = inquiry.settings
    if settings.proposals == "sam":
        objects = inquiry.model.objects(scene, settings.sam_grid * sweep.tiles // 2)
        found = [Candidate("", box) for box, _ in sorted(objects, key=lambda each: -_votes(each[0], objects))]
    else:
        found = sorted(_detect(inquiry, scene, sweep), key=lambda each: -area(each.box))
    sized = (each for each in found if sweep.least_share <= each.share_of(scene) <= sweep.most_share)
    kept = without_overlaps(sized, lambda each: each.box, settings.nms_iou)
    named = [Candidate(f"candidate_{place}", each.box, each.label) for place, each in enumerate(kept, 1)]
    if settings.proposals == "vlm" and named:
        named = _by_saliency(inquiry, scene, named)
    return named


def shortlist(
    inquiry: Inquiry, scene: Image.Image, target: Target, proposed: list[Candidate]
) -> list[Candidate]:
    """SAM also proposes every part of an object, so half the places go to the references' colours."""
    if inquiry.settings.proposals == "sam" and target.references:
        wanted = np.array([colour_and_layout(each) for each in target.references.values()], np.int64)

        def distance(candidate: Candidate) -> int:
            return int(np.square(wanted - colour_and_layout(scene.crop(candidate.box))).sum(axis=1).min())

        proposed = list(dict.fromkeys(chain(*zip(sorted(proposed, key=distance), proposed, strict=True))))
    return proposed[: inquiry.settings.candidates]


def _votes(box: Box, objects: list[tuple[Box, int]]) -> int:
    """A whole object comes back from several points, and a stripe of it from one."""
    return sum(quality for other, quality in objects if iou(box, other) > _AGREEING_IOU)


def _tiles(size: tuple[int, int], count: int) -> Iterator[Box]:
    yield 0, 0, *size
    columns, rows = (pairwise([side * step // count for step in range(count + 1)]) for side in size)
    for (top, bottom), (left, right) in product(rows, columns):
        if left < right and top < bottom:
            yield left, top, right, bottom


def _detect(inquiry: Inquiry, scene: Image.Image, sweep: Sweep) -> list[Candidate]:
    most = inquiry.settings.max_boxes * sweep.percent_of_boxes // 100
    tiles = list(_tiles(scene.size, sweep.tiles))
    frames = [inquiry.model.frame(scene.crop(tile)) for tile in tiles]
    replies = inquiry.ask_at_once([inquiry.call(prompts.DETECT, frame=each, most=most) for each in frames])
    found = [
        (Candidate("", (box[0] + x, box[1] + y, box[2] + x, box[3] + y), item.text("label")), (x, y, *end))
        for (x, y, *end), frame, reply in zip(tiles, frames, replies, strict=True)
        for item in reply.items("detections")[:most]
        if (box := frame.read(item.get("bbox") or item.get("bbox_2d")))
    ]
    wholes = [each.box for each, tile in found if tile == tiles[0] and inquiry.settings.drop_fragments]
    return [each for each, tile in found if not any(_is_cut_from(each.box, whole, tile) for whole in wholes)]


def _is_cut_from(part: Box, whole: Box, tile: Sequence[int]) -> bool:
    """Is it what the tile shows of an object that reaches past the tile's edge?"""
    shown = max(whole[0], tile[0]), max(whole[1], tile[1]), min(whole[2], tile[2]), min(whole[3], tile[3])
    return shown != whole and iou(part, shown) >= _FRAGMENT_IOU


def _by_saliency(inquiry: Inquiry, scene: Image.Image, candidates: list[Candidate]) -> list[Candidate]:
    """They come largest first, and stay so if the reply rates none."""
    frame = inquiry.model.frame(scene)
    lines = [f"{each.id}: {each.label} {frame.write(each.box)}" for each in candidates]
    count = 1 if inquiry.version == 1 else -(-len(lines) // _RATED_AT_ONCE)
    groups = ("\n".join(lines[start::count]) for start in range(count))
    replies = inquiry.ask_at_once(
        [inquiry.call(prompts.SALIENCY, frame=frame, listed=each) for each in groups]
    )
    rated = (item for reply in replies for item in reply.items("scores"))
    saliency = {item.text("id"): item.number("saliency_score", 1, 0.5) for item in rated}
    return sorted(candidates, key=lambda each: -saliency.get(each.id, 0.5))
