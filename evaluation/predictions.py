"""`score`: mark a file of predictions, or a stored run, against tasks."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..agents.models.profiles import load_backend
from ..agents.tape import Tape
from ..corpus.errors import StillwebError
from ..corpus.readers.rows import Row, text_field
from .episodes import Episode
from .matching import StrictJudge, has_judge
from .rows import read_rows
from .run_folder import RunFolder, scored_as
from .scoring import Scores, score_episodes
from .tasks import Task, read_tasks
from .webeyes import predictions as webeyes

_PREDICTION_FIELDS = ("prediction", "final_answer", "answer")


def score(
    tasks: str | os.PathLike[str],
    predictions: str | os.PathLike[str],
    *,
    judge: str | None = None,
    judge_endpoint: str | None = None,
    strict_judge: bool = False,
) -> Scores:
    """`predictions` is a run, a file of rows, or a folder of masks. A judge's tape is stored beside them."""
    listed, path, agent = read_tasks(Path(tasks)), Path(predictions), ""
    by_id = {task.id: task for task in listed}
    if path.is_dir() and not (path / "run.json").exists() and any(path.glob("*.png")):
        episodes = webeyes.from_mask_folder(path, by_id)
    elif path.is_dir():
        agent, episodes = scored_as(RunFolder(path).header()), RunFolder(path).episodes()
    else:
        episodes = _read_predictions(path, by_id)
    known = {task.id: task.question for task in listed}
    if changed := [
        name
        for name, each in episodes.items()
        if "question" in each and known.get(name, each["question"]) != each["question"]
    ]:
        raise StillwebError(
            f"The run answered another question under the id {changed[0]!r}. Is {tasks} its task file?"
        )
    if episodes and known.keys().isdisjoint(episodes):
        raise StillwebError(
            f"No id in {path} is a task's id: {next(iter(episodes))!r} is not like {listed[0].id!r}."
        )
    if not has_judge(judge, judge_endpoint, strict_judge):
        scores = score_episodes(listed, episodes, agent=agent)
    else:
        tape = path / "judge.jsonl" if path.is_dir() else path.with_name(f"{path.name}.judge.jsonl")
        backend = load_backend("gpu", judge, judge_endpoint, None)
        scores = score_episodes(
            listed, episodes, StrictJudge(backend) if strict_judge else backend, Tape(tape), agent
        )
    strays = len(episodes.keys() - known.keys())
    return (
        replace(scores, notes=(*scores.notes, f"Predictions for no task, left out: {strays}."))
        if strays
        else scores
    )


def _read_predictions(path: Path, tasks: Mapping[str, Task]) -> dict[str, Episode]:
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
