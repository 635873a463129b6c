"""`export_webeyes`: tasks, and a run's predictions, as the files that WebEyes' runners and scorer read."""

import base64
import os
from collections import defaultdict
from pathlib import Path

from ...agents.episode import GROUND, SEGMENT, VQA
from ...agents.geometry.masks import parse_mask
from ...common.canonical import digest
from ...common.errors import StillwebError
from ...common.files import write_atomically, write_rows
from ...common.progress import progress
from ...corpus.pictures import pixel_hash, to_png
from ...corpus.readers.rows import Row
from ...runs.folder import RunFolder
from ...runs.records import Episode
from ...tasks.formats.reading import read_tasks, scene_picture
from ...tasks.formats.webeyes import TASK_NAMES
from ...tasks.scenes import Scene, mask_png
from ...tasks.task import Task

_TASK_FILES = {GROUND: "search_grounding", SEGMENT: "search_segmentation", VQA: "search_vqa"}
_PREDICTION_FILES = {GROUND: "grounding", SEGMENT: "segmentation", VQA: "choice"}


def export_webeyes(source: str | os.PathLike[str], out: str | os.PathLike[str]) -> list[Path]:
    """Write tasks with scenes, and a run's predictions, as the files of the WebEyes benchmark.

    Args:
        source: A task file, or a run's folder.
        out: A new or empty folder.

    Returns:
        The JSON Lines files, which lie beside the images and masks.

    Raises:
        StillwebError: The source has no task with a scene, or `out` is not empty.
    """
    path, root = Path(source), Path(out)
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise StillwebError(f"{root} exists and is not an empty folder. Choose another.")
    if path.is_dir():
        run = RunFolder(path)
        run.header()
        tasks, episodes, folder = run.tasks(), run.episodes(), path
    else:
        tasks, episodes, folder = read_tasks(path), {}, path.parent
    with_scenes = [(task, task.scene) for task in tasks if task.scene]
    if not with_scenes:
        raise StillwebError(f"{path} has no ground, segment or vqa task.")
    files: defaultdict[Path, list[Row]] = defaultdict(list)
    for task, scene in progress(with_scenes, "Exporting"):
        picture = scene_picture(task, folder)
        sample = f"sample_{pixel_hash(picture)[:16]}"
        if not (root / f"images/{sample}.png").exists():
            write_atomically(root / f"images/{sample}.png", to_png(picture))
        key = {
            "task": TASK_NAMES[task.kind],
            "sample_id": sample,
            "qa_id": task.id.removesuffix(f":{task.kind}"),
        }
        files[root / f"data/{_TASK_FILES[task.kind]}.jsonl"].append(
            key | _task_row(task, scene, sample, root)
        )
        if task.id in episodes:
            prediction = key | _prediction_row(task, episodes[task.id])
            files[root / f"predictions/{_PREDICTION_FILES[task.kind]}.jsonl"].append(prediction)
    for file, rows in files.items():
        write_rows(file, rows)
    return sorted(files)


def _task_row(task: Task, scene: Scene, sample: str, root: Path) -> Row:
    names = [f"{sample}_{digest(target.row())[:8]}" for target in scene.targets]
    masks = {
        f"masks/{name}.png": each.mask for name, each in zip(names, scene.targets, strict=True) if each.mask
    }
    for name, mask in masks.items():
        write_atomically(root / name, mask_png(mask))
    row = {
        "image": f"images/{sample}.png",
        "question": task.question,
        "target_object_ids": names,
        "object_names": [target.label or task.answer or "" for target in scene.targets],
        "categories": [scene.category] * len(names),
        "target_boxes": [target.box for target in scene.targets],
        "target_masks": list(masks),
    }
    choice = {"bbox_xyxy": scene.box, "options": scene.options, "answer_index": scene.answer_index}
    return row | (choice if task.kind == VQA else {})


def _prediction_row(task: Task, episode: Episode) -> Row:
    """With no gold in it: WebEyes' scorer would take a gold index in place of a null choice."""
    row = {"resolved_entity": {"entity_name": episode["answer"]}, "error": episode["error"]}
    if task.kind == VQA:
        return row | {"selected_index": episode.get("choice")}
    if episode.get("mask"):
        row["mask_png_b64"] = base64.b64encode(mask_png(parse_mask(episode["mask"]))).decode()
    return row | {"predicted_bbox": episode.get("box")}
