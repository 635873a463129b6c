"""What a `ground`, `segment` or `vqa` task adds to a question: objects, their boxes and masks, options."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..agents.episode import GROUND, SCENE_KINDS, SEGMENT
from ..agents.geometry.masks import Mask, mask_row, parse_mask, resized
from ..common.errors import StillwebError
from ..corpus.pictures import opened, to_png
from ..corpus.readers.rows import text_field, unwrapped
from ..corpus.readers.streams import read_bytes
from ..simulator.images.boxes import Box

MAX_OPTIONS = 26


@dataclass(frozen=True)
class SceneObject:
    box: Box
    label: str = ""
    mask: Mask | None = None

    def row(self) -> dict[str, Any]:
        return {"box": self.box, "label": self.label} | ({"mask": mask_row(self.mask)} if self.mask else {})


@dataclass(frozen=True, kw_only=True)
class Scene:
    targets: tuple[SceneObject, ...] = ()
    """A box may match any of them; a mask must cover them all."""
    others: tuple[SceneObject, ...] = ()
    category: str = ""
    box: Box | None = None
    options: tuple[str, ...] = ()
    answer_index: int | None = None

    def row(self) -> dict[str, Any]:
        objects = {name: [each.row() for each in getattr(self, name)] for name in ("targets", "others")}
        return {name: value for name, value in vars(self).items() if value not in (None, "", ())} | objects

    def true_mask(self) -> Mask | None:
        masks = [each.mask for each in self.targets if each.mask]
        return Mask.of(np.any([resized(each, masks[0].size) for each in masks], axis=0)) if masks else None


def whole_box(given: object) -> Box | None:
    """As WebEyes' scorer reads a box: rounded, with its corners sorted, and not clipped."""
    given = unwrapped(given)
    if not isinstance(given, list | tuple) or len(given) != 4:
        return None
    try:
        x1, y1, x2, y2 = (round(float(each)) for each in given)
    except (TypeError, ValueError, OverflowError):
        return None
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


def whole_number(given: object) -> int | None:
    try:
        number = float(given) if isinstance(given, str | int | float) else math.nan
    except (ValueError, OverflowError):
        return None
    return int(number) if number.is_integer() and not isinstance(given, bool) else None


def decode_mask(original: bytes) -> Mask:
    """Grey levels above 0 are the foreground, whatever the transparency."""
    with opened(original) as picture:
        return Mask.of(picture)


def mask_png(mask: Mask) -> bytes:
    return to_png(Image.fromarray(mask.array()).convert("L"))


def read_mask(path: Path) -> Mask:
    try:
        return decode_mask(read_bytes(path))
    except StillwebError as error:
        raise StillwebError(f"cannot read the mask {path}: {error}") from error


def parse_scene(row: dict[str, Any], kind: str, folder: Path) -> Scene | None:
    """None for a question in words, whose kind may be any label at all."""
    if kind not in SCENE_KINDS or not ("targets" in row or {"options", "box"} <= row.keys()):
        return None
    targets, others = (_objects(row, name, folder) for name in ("targets", "others"))
    scene = Scene(targets=targets, others=others, category=text_field(row, "category"))
    if kind == SEGMENT and targets and not any(each.mask for each in targets):
        raise StillwebError("a segment task's targets need a 'mask'")
    if kind in (GROUND, SEGMENT):
        return scene
    options, index = unwrapped(row.get("options")), unwrapped(row.get("answer_index"))
    if not isinstance(options, list) or not 2 <= len(options) <= MAX_OPTIONS:
        raise StillwebError(f"a vqa task needs a list of 2 to {MAX_OPTIONS} 'options'")
    if index is not None and whole_number(index) not in range(len(options)):
        raise StillwebError(f"its 'answer_index' must be from 0 to {len(options) - 1}, not {index!r}")
    return replace(
        scene,
        box=_box(row.get("box") or (targets and targets[0].box)),
        options=tuple(text_field({"options": each}, "options") for each in options),
        answer_index=whole_number(index),
    )


def _box(given: object) -> Box:
    box = whole_box(given)
    if box is None:
        raise StillwebError(f"a box is four numbers, x1, y1, x2, y2, not {str(given)[:80]}")
    return box


def _objects(row: dict[str, Any], name: str, folder: Path) -> tuple[SceneObject, ...]:
    listed = unwrapped(row.get(name)) or []
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise StillwebError(f"its {name!r} must be a list of objects, each with a 'box'")

    def mask(given: Any) -> Mask:
        return read_mask(folder / given.replace("\\", "/")) if isinstance(given, str) else parse_mask(given)

    return tuple(
        SceneObject(
            _box(each.get("box")), text_field(each, "label"), mask(m) if (m := each.get("mask")) else None
        )
        for each in listed
    )
