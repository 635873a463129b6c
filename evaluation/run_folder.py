"""A run on disk: `run.json`, `tasks.jsonl`, `episodes.jsonl`, `tape.jsonl` and `pictures/`."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ..agents.journal import Journal
from ..corpus.canonical import to_json
from ..corpus.errors import StillwebError
from ..corpus.files import check_format, claimed, write_json, write_rows
from .episodes import Episode
from .tasks import Task, read_tasks

RUN_FORMAT = 1
_PLAN = (
    "snapshot_id",
    "agent",
    "agent_settings",
    "prompt_version",
    "model",
    "seed",
    "temperature",
    "ranker",
    "image_ranker",
)
_PLAN_FOR_SCENES = ("segmenter", "boxes")


def scored_as(header: dict[str, Any]) -> str:
    """The agent's name, unless the oracle spoke for its model."""
    return "oracle" if header["model"].get("name") == "oracle" else str(header["agent"])


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.tape = path / "tape.jsonl"
        self.pictures = path / "pictures"
        self.previews = path / "previews"
        self.journal = Journal(path / "episodes.jsonl")
        self._header = path / "run.json"
        self._tasks = path / "tasks.jsonl"

    def claimed(self) -> AbstractContextManager[None]:
        return claimed(self.path, "run", self._header.name)

    def header(self) -> dict[str, Any]:
        if not self._header.is_file():
            raise StillwebError(f"{self.path} holds no run: it has no run.json.")
        try:
            header = dict(json.loads(self._header.read_bytes()))
        except (ValueError, TypeError) as error:
            raise StillwebError(f"{self._header} is damaged: {error}") from error
        check_format(f"The run {self.path}", header.get("format"), RUN_FORMAT)
        if missing := [name for name in (*_PLAN, "snapshot") if name not in header]:
            raise StillwebError(f"{self._header} is damaged: it lacks {', '.join(missing)}.")
        return header

    def finished_header(self) -> dict[str, Any]:
        header = self.header()
        if "digest" not in header:
            raise StillwebError(f"The run {self.path} is not finished. Repeat its `stillweb run` command.")
        return header

    def tasks(self) -> list[Task]:
        return read_tasks(self._tasks)

    def episodes(self) -> dict[str, Episode]:
        """By task id. A task that was tried again has its last episode."""
        try:
            return {episode["task"]: episode for episode in self.journal.rows()}
        except KeyError:
            raise StillwebError(f"{self.journal.path} is damaged: an episode names no task.") from None

    def begin(self, header: dict[str, Any], tasks: Sequence[Task]) -> None:
        """Start a run, or go on with the same one. It may gain tasks, but not lose or change any."""
        if self._header.exists():
            before = self.header()
            changed = [
                f"{name} was {before[name]}, not {header[name]}"
                for name in (*_PLAN, *(name for name in _PLAN_FOR_SCENES if before.get(name)))
                if before[name] != header[name]
            ]
            if before.get("conditions") != header["conditions"]:
                changed.append(f"its conditions were {before.get('conditions')}")
            if self._tasks.exists() and not {to_json(t.row()) for t in self.tasks()} <= {
                to_json(t.row()) for t in tasks
            }:
                changed.append("it has tasks that this one lacks or changes")
            if changed:
                raise StillwebError(
                    f"{self.path} holds another run: {'; '.join(changed)}. Choose another folder."
                )
        write_json(self._header, header | {"format": RUN_FORMAT})
        write_rows(self._tasks, (task.row() for task in tasks))

    def finish(self, episodes: Sequence[Episode], outcome: dict[str, Any]) -> None:
        write_rows(self.journal.path, episodes)
        write_json(self._header, self.header() | outcome)
