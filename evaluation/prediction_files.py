"""Read a file of another program's predictions as episodes."""

from collections.abc import Mapping
from pathlib import Path

from ..corpus.errors import StillwebError
from ..corpus.readers.rows import Row, text_field
from .episodes import Episode
from .rows import read_rows
from .tasks import Task
from .webeyes import predictions as webeyes

_PREDICTION_FIELDS = ("prediction", "final_answer", "answer")


def read_predictions(path: Path, tasks: Mapping[str, Task]) -> dict[str, Episode]:
    episodes: dict[str, Episode] = {}
    has_scenes = any(task.scene for task in tasks.values())
    try:
        for place, row in read_rows(path, (*_PREDICTION_FIELDS, *webeyes.FIELDS)):
            task = tasks.get(name := webeyes.task_id(row, tasks)) if has_scenes else None
            if has_scenes and name and (task is None or task.scene):
                # WebEyes' runners append to their files, so the last row of an id counts.
                episodes[name] = _in_a_scene(place, row, task, path.parent)
                continue
            # A row may carry the gold answer too, so an empty prediction must not fall through to it.
            field = next((name for name in _PREDICTION_FIELDS if name in row), None)
            name = text_field(row, "id", "task")
            if not name or (field is None and not row.get("error")):
                raise StillwebError(f"{place} needs an 'id' and a 'prediction'")
            if name in episodes:
                raise StillwebError(f"{place} repeats the id {name!r}")
            episodes[name] = {"answer": "" if field is None or row.get("error") else text_field(row, field)}
    except StillwebError as error:
        raise StillwebError(f"Cannot read the predictions in {path}: {error}") from error
    return episodes


def _in_a_scene(place: str, row: Row, task: Task | None, folder: Path) -> Episode:
    try:
        return webeyes.predicted(row, task.kind, folder) if task else {}
    except StillwebError as error:
        raise StillwebError(f"{place}: {error}") from error
