"""Predicted boxes, masks and choices, in the fields that WebEyes' scorer reads."""

import base64
import binascii
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...agents.episode import GROUND, SEGMENT, VQA
from ...agents.masks import mask_row, parse_mask
from ...corpus.errors import StillwebError
from ...corpus.readers.rows import Row, text_field, unwrapped
from ..episodes import Episode
from ..scenes import decode_mask, read_mask, whole_box, whole_number
from ..tasks import Task
from .reading import kind_of

_BOXES = ("predicted_bbox", "bbox_xyxy", "bbox", "box")
_MASK_PATHS = ("predicted_mask_path", "mask_path", "prediction_mask_path")
_CHOICES = ("selected_index", "choice_index", "predicted_id", "prediction", "choice")
FIELDS = (*_BOXES, *_MASK_PATHS, *_CHOICES, "mask_png_b64", "answer_index")


def task_id(row: Row, tasks: Mapping[str, Task]) -> str:
    """Where a file has several kinds under one `qa_id`, a task's id ends with its kind."""
    name = text_field(row, "qa_id", "id", "task")
    has_mask = not row.keys().isdisjoint((*_MASK_PATHS, "mask_png_b64", "mask"))
    has_choice = not row.keys().isdisjoint((*_CHOICES, "answer_index"))
    kind = kind_of(row) or (SEGMENT if has_mask else VQA if has_choice else GROUND)
    return f"{name}:{kind}" if name not in tasks and f"{name}:{kind}" in tasks else name


def predicted(row: Row, kind: str, folder: Path) -> Episode:
    entity = unwrapped(row.get("resolved_entity"))
    name = entity.get("entity_name") if isinstance(entity, dict) else entity
    episode: Episode = {"answer": name if isinstance(name, str) else ""}
    if kind == VQA:
        return episode | {"choice": _choice(row)}
    episode["box"] = next(filter(None, (whole_box(row.get(field)) for field in _BOXES)), None)
    return episode | {"mask": _mask(row, folder) if kind == SEGMENT else None}


def _choice(row: Row) -> int | None:
    # The released runners copy the gold index into each row, so a null choice must not fall through to it.
    fields = [name for name in _CHOICES if name in row] or ["answer_index"] * (not row.get("error"))
    given = next((row[name] for name in fields if row.get(name) not in (None, "")), None)
    if isinstance(given, str) and (number := re.search("-?[0-9]{1,9}", given)):
        return int(number[0])
    return whole_number(given)


def _mask(row: Row, folder: Path) -> dict[str, Any] | None:
    if encoded := text_field(row, "mask_png_b64"):
        try:
            return mask_row(decode_mask(base64.b64decode(encoded.rpartition("base64,")[2])))
        except binascii.Error as error:
            raise StillwebError(f"its 'mask_png_b64' is not base64: {error}") from error
    if name := text_field(row, *_MASK_PATHS).replace("\\", "/"):
        found = [path for path in (folder / name, Path(name)) if path.is_file()]
        return mask_row(read_mask(found[0])) if found else None
    return mask_row(parse_mask(unwrapped(row["mask"]))) if row.get("mask") else None


def from_mask_folder(folder: Path, tasks: Mapping[str, Task]) -> dict[str, Episode]:
    rows = ({"qa_id": path.stem, "mask_path": path.name} for path in sorted(folder.glob("*.png")))
    return {task_id(row, tasks): predicted(row, SEGMENT, folder) for row in rows}
