"""Predicted boxes, masks and choices, in the fields that WebEyes' scorer reads."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...agents.episode import GROUND, SEGMENT, VQA
from ...agents.geometry.masks import mask_row, parse_mask
from ...common.errors import StillwebError
from ...corpus.readers.rows import Row, text_field, unwrapped
from ...runs.records import Episode
from ...tasks.formats.cells import failure
from ...tasks.formats.webeyes import kind_of
from ...tasks.scenes import decode_mask, read_mask, whole_box, whole_number
from ...tasks.task import Task
from ..predictions.columns import is_copied, refuse_beside_others

_TRUE_BOX, _INDEX = "bbox_xyxy", "answer_index"
_BOXES = ("predicted_bbox", _TRUE_BOX, "bbox", "box")
_MASK_PATHS = ("predicted_mask_path", "mask_path", "prediction_mask_path")
_CHOICES = ("selected_index", "choice_index", "predicted_id", "prediction", "choice")
FIELDS = (*_BOXES, *_MASK_PATHS, *_CHOICES, "mask_png_b64", _INDEX)


def task_id(row: Row, tasks: Mapping[str, Task]) -> str:
    """Where a file has several kinds under one `qa_id`, a task's id ends with its kind."""
    name = text_field(row, "qa_id", "id", *["task"] * (not kind_of(row)))
    has_mask = not row.keys().isdisjoint((*_MASK_PATHS, "mask_png_b64", "mask"))
    has_choice = not row.keys().isdisjoint((*_CHOICES, _INDEX))
    kind = kind_of(row) or (SEGMENT if has_mask else VQA if has_choice else GROUND)
    return f"{name}:{kind}" if name not in tasks and f"{name}:{kind}" in tasks else name


def from_rows(rows: Mapping[str, Row], tasks: Mapping[str, Task], folder: Path) -> dict[str, Episode]:
    """`rows` go by their task's id."""
    choosing = [(row, tasks[name]) for name, row in rows.items() if name in tasks and tasks[name].kind == VQA]
    columns = _choice_columns(choosing)
    return {
        name: _predicted(row, tasks[name], folder, columns) if name in tasks else {}
        for name, row in rows.items()
    }


def from_mask_folder(folder: Path, tasks: Mapping[str, Task]) -> dict[str, Episode]:
    rows = ({"qa_id": path.stem, "mask_path": path.name} for path in sorted(folder.glob("*.png")))
    return from_rows({task_id(row, tasks): row for row in rows}, tasks, folder)


def _choice_columns(pairs: Sequence[tuple[Row, Task]]) -> Sequence[str]:
    """The released runners copy the gold index into each row, so no missing choice may fall through to it."""
    present = {name for row, _ in pairs for name in row}
    if not present.isdisjoint(_CHOICES):
        return _CHOICES
    indexed = [(_choice(row, [_INDEX]), task.scene) for row, task in pairs if not failure(row)]
    if is_copied([index == scene.answer_index for index, scene in indexed if scene and index is not None]):
        refuse_beside_others(present, _INDEX, "selected_index")
    return [_INDEX]


def _predicted(row: Row, task: Task, folder: Path, choice_columns: Sequence[str]) -> Episode:
    entity = unwrapped(row.get("resolved_entity"))
    name = entity.get("entity_name") if isinstance(entity, dict) else entity
    episode: Episode = {"answer": name if isinstance(name, str) else ""}
    if cause := failure(row):
        episode["error"] = cause
    if task.kind == VQA:
        columns = [each for each in choice_columns if each != _INDEX or not cause]
        episode["choice"] = _choice(row, columns)
        return episode | _unread("choice", episode["choice"] is None and _has_any(row, columns))
    columns = [each for each in _BOXES if not _is_gold_box(row, each, task)]
    episode |= {"box": next(filter(None, (whole_box(row.get(each)) for each in columns)), None), "mask": None}
    if task.kind != SEGMENT:
        return episode | _unread("box", episode["box"] is None and _has_any(row, columns))
    try:
        return {**episode, "mask": _mask(row, folder)}
    except (StillwebError, OSError, ValueError):
        return episode | _unread("mask", True)


def _unread(part: str, is_unread: bool) -> Episode:
    return {"note": f"its {part} cannot be read"} if is_unread else {}


def _has_any(row: Row, columns: Iterable[str]) -> bool:
    """Data frames write a missing value as NaN, which is not equal to itself."""
    return any(row.get(each) not in (None, "") and row[each] == row[each] for each in columns)


def _is_gold_box(row: Row, column: str, task: Task) -> bool:
    """The data set's name for a true box, holding one, in a row whose prediction is something else."""
    return (
        column == _TRUE_BOX
        and not row.keys().isdisjoint({*_BOXES, *_CHOICES, _INDEX, "options"} - {column})
        and any(whole_box(row.get(column)) == each.box for each in (task.scene.targets if task.scene else ()))
    )


def _choice(row: Row, columns: Sequence[str]) -> int | None:
    given = next((row[name] for name in columns if _has_any(row, [name])), None)
    if isinstance(given, str) and (number := re.search("-?[0-9]{1,9}", given)):
        return int(number[0])
    return whole_number(given)


def _mask(row: Row, folder: Path) -> dict[str, Any] | None:
    if encoded := text_field(row, "mask_png_b64"):
        return mask_row(decode_mask(base64.b64decode(encoded.rpartition("base64,")[2])))
    if name := text_field(row, *_MASK_PATHS).replace("\\", "/"):
        return mask_row(read_mask(folder / name if (folder / name).is_file() else Path(name)))
    return mask_row(parse_mask(unwrapped(row["mask"]))) if _has_any(row, ["mask"]) else None
