"""`score`: mark a file of predictions, or a stored run, against tasks."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...agents.models.hosted.vendors import find_server
from ...agents.models.opening import load_backend
from ...agents.models.options import ModelOptions
from ...agents.models.tape import Tape
from ...common.errors import StillwebError, check_count
from ...runs.folder import RunFolder, scored_as
from ...runs.scoring.judge import Judge, has_judge, strict
from ...runs.scoring.scores import Scores, score_episodes
from ...tasks.formats.reading import read_tasks
from ..webeyes import predictions as webeyes
from .files import read_predictions


def score(
    tasks: str | os.PathLike[str],
    predictions: str | os.PathLike[str],
    *,
    judge: str | None = None,
    judge_endpoint: str | None = None,
    strict_judge: bool = False,
    judge_options: Mapping[str, object] | None = None,
    workers: int = 1,
) -> Scores:
    """Mark predictions against tasks.

    Args:
        tasks: A task file.
        predictions: A run's folder, a file of rows, or a folder of masks.
        judge: A model that marks the answers, in place of the normalised match. Its tape is stored beside the
            predictions.
        judge_endpoint: The address of the judge's OpenAI-compatible server.
        strict_judge: Whether to judge as BrowseComp-VL does.
        judge_options: The judge's options, as `--judge-option` takes them.
        workers: How many verdicts to ask for at once.

    Returns:
        The marks and their summaries.

    Raises:
        StillwebError: A file cannot be read, the predictions are for other tasks, or the judge cannot be
            reached.
    """
    listed, path, agent = read_tasks(Path(tasks)), Path(predictions), ""
    by_id = {task.id: task for task in listed}
    if path.is_dir() and not (path / "run.json").exists() and any(path.glob("*.png")):
        samples = [webeyes.from_mask_folder(path, by_id)]
    elif path.is_dir():
        agent, samples = scored_as(RunFolder(path).header()), RunFolder(path).samples()
    else:
        samples = [read_predictions(path, by_id)]
    episodes = {name: each for sample in samples for name, each in sample.items()}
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
    check_count("workers", workers, 1)
    marker = None
    if has_judge(judge, judge_endpoint, strict_judge, bool(judge_options)):
        tape = path / "judge.jsonl" if path.is_dir() else path.with_name(f"{path.name}.judge.jsonl")
        server = find_server(judge, judge_endpoint)
        options = ModelOptions.parse(judge_options)
        backend = load_backend("gpu", judge, server and server.as_judge_of(None), None, options)
        marker = Judge(strict(backend) if strict_judge else backend, Tape(tape), workers, was_tried=False)
    scores = score_episodes(listed, samples, marker, agent)
    strays = len(episodes.keys() - known.keys())
    return (
        replace(scores, notes=(*scores.notes, f"Predictions for no task, left out: {strays}."))
        if strays
        else scores
    )
