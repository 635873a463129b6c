"""A run on disk: `run.json`, `tasks.jsonl`, `episodes.jsonl`, `tape.jsonl` and `pictures/`."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, cast

from ..agents.versions import FIRST, NEWEST, Versions, check_version
from ..common.errors import StillwebError
from ..common.files import check_format, claimed, write_json, write_rows
from ..common.journal import Journal
from ..tasks.formats.reading import read_tasks
from ..tasks.task import Task
from .episodes import by_repeat
from .records import Episode, RunHeader

RUN_FORMAT = 2
"""Format 2 adds repeats, usage, every agent's prompt version, and the source of a user's agent."""
PLAN = "snapshot_id agent agent_settings prompt_version model seed temperature ranker image_ranker".split()


def scored_as(header: RunHeader) -> str:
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

    def header(self) -> RunHeader:
        if not self._header.is_file():
            raise StillwebError(f"{self.path} holds no run: it has no run.json.")
        try:
            header = dict(json.loads(self._header.read_bytes()))
        except (ValueError, TypeError) as error:
            raise StillwebError(f"{self._header} is damaged: {error}") from error
        check_format(f"The run {self.path}", header.get("format"), RUN_FORMAT)
        if missing := [name for name in (*PLAN, "snapshot") if name not in header]:
            raise StillwebError(f"{self._header} is damaged: it lacks {', '.join(missing)}.")
        return cast(RunHeader, header)

    def finished_header(self) -> RunHeader:
        header = self.header()
        if "digest" not in header:
            raise StillwebError(f"The run {self.path} is not finished. Repeat its `stillweb run` command.")
        return header

    def tasks(self) -> list[Task]:
        return read_tasks(self._tasks)

    def has_begun(self) -> bool:
        return self._header.exists()

    def has_tasks(self) -> bool:
        return self._tasks.exists()

    def prompt_versions(self) -> Versions:
        """Those at which the run was begun, or the newest for a new one."""
        versions = self.header().get("prompt_versions", FIRST) if self.has_begun() else NEWEST
        for agent, version in versions.items():
            check_version(agent, version, NEWEST.get(agent))
        return {**FIRST, **versions}

    def samples(self) -> list[dict[str, Episode]]:
        """For each repeat, the episodes by task id."""
        try:
            return by_repeat(self.journal.rows(), self.header().get("repeats", 1))
        except (LookupError, TypeError):
            raise StillwebError(
                f"{self.journal.path} is damaged: an episode names no task of the run."
            ) from None

    def episodes(self) -> dict[str, Episode]:
        """Of the first repeat, by task id."""
        return self.samples()[0]

    def begin(self, header: RunHeader, tasks: Sequence[Task]) -> None:
        write_json(self._header, header | {"format": RUN_FORMAT})
        write_rows(self._tasks, (task.row() for task in tasks))

    def note(self, facts: dict[str, Any]) -> None:
        write_json(self._header, self.header() | facts)

    def finish(self, episodes: Sequence[Episode], outcome: dict[str, Any]) -> None:
        write_rows(self.journal.path, episodes)
        self.note(outcome)
