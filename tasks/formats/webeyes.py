"""WebEyes' task files and its file of annotations, as rows of our own."""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from ...agents.episode import GROUND, SCENE_KINDS, SEGMENT, VQA
from ...common.errors import StillwebError
from ...corpus.readers.rows import Row, text_field, unwrapped

TASK_NAMES = {
    GROUND: "Search-based Grounding",
    SEGMENT: "Search-based Segmentation",
    VQA: "Search-based VQA",
}
KINDS_BY_NAME = {name.lower(): kind for kind, name in TASK_NAMES.items()}
VQA_QUESTION = "Which description fits the object in the box?"
Placed = tuple[str, Row]


def kind_of(row: Row) -> str | None:
    return KINDS_BY_NAME.get(str(row.get("task")).strip().lower())


def translated(rows: Iterator[Placed], folder: Path) -> Iterable[Placed]:
    """Rows of any other kind of file pass through."""
    first = next(rows, None)
    if first is None:
        return ()
    is_annotation = {"object", "qa_pairs"} <= first[1].keys()
    if not (is_annotation or (kind_of(first[1]) and "qa_id" in first[1])):
        return chain([first], rows)
    tasks: dict[tuple[str, str] | str, Placed] = {}
    for place, row in chain([first], rows):
        try:
            if is_annotation:
                _add_annotation(tasks, place, row, folder)
            else:
                tasks[place] = place, _from_task_row(row, folder)
        except (LookupError, TypeError, AttributeError, StillwebError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise StillwebError(f"{place} is not a row of WebEyes: {cause}") from error
    # The three kinds share their ids.
    if len({row["kind"] for _, row in tasks.values()}) > 1:
        return [(place, row | {"id": f"{row['id']}:{row['kind']}"}) for place, row in tasks.values()]
    return tasks.values()


def _located(name: str, folder: Path) -> str:
    """Paths start at the data set's root, and its files lie in a folder below that."""
    name = name.strip().replace("\\", "/")
    is_above = not (folder / name).exists() and (folder / ".." / name).exists()
    return f"../{name}" if is_above else name


def _target(kind: str, box: Any, name: Any, mask: Any, folder: Path) -> Row:
    return {"box": box, "label": name, "mask": _located(mask, folder) if mask and kind == SEGMENT else None}


def _task(kind: str, qa: Row, picture: str, folder: Path) -> Row:
    return {
        "id": qa["qa_id"],
        "kind": kind,
        "source": "webeyes",
        "question": text_field(qa, "question", "question_en") or VQA_QUESTION * (kind == VQA),
        "image": _located(picture, folder),
        "targets": [],
    }


def _from_task_row(row: Row, folder: Path) -> Row:
    kind = kind_of(row)
    if kind is None:
        raise StillwebError(f"its 'task' is {row.get('task')!r}")
    boxes, names, masks, categories = (
        unwrapped(row.get(name)) or []
        for name in ("target_boxes", "object_names", "target_masks", "categories")
    )
    boxes = [row["bbox_xyxy"]] if kind == VQA else boxes
    # A mask is scored without its box.
    targets = zip_longest(boxes or [[0, 0, 0, 0]] * len(masks), names, masks)
    return _task(kind, row, row["image"], folder) | {
        "answer": names,
        "category": categories[0] if categories else "",
        "targets": [_target(kind, box, name, mask, folder) for box, name, mask in targets if box],
        "options": row.get("options"),
        "answer_index": row.get("answer_index"),
    }


def _add_annotation(tasks: dict[tuple[str, str] | str, Placed], place: str, row: Row, folder: Path) -> None:
    """One object with its questions. Objects that share a question are all its targets."""
    thing = row["object"]
    for qa in row["qa_pairs"] or []:
        choice = qa.get("choice") or {}
        for kind in SCENE_KINDS:
            if kind == VQA and not choice.get("options"):
                continue
            fresh = _task(kind, qa, row["image"]["rel_path"], folder) | choice
            fresh |= {
                "answer": [thing.get("name_en"), qa.get("answer_en")],
                "category": thing.get("category"),
            }
            # The grounding question describes the right option, and would give it away.
            fresh |= {"question": VQA_QUESTION} if kind == VQA else {}
            mask = (thing.get("mask") or {}).get("rel_path")
            target = _target(kind, thing["bbox_xyxy"], thing.get("name_en"), mask, folder)
            tasks.setdefault((qa["qa_id"], kind), (place, fresh))[1]["targets"].append(target)
