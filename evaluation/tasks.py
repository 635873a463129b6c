"""Task files: our own, InterLV-Search's, and plain tables of questions and answers."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..agents import Question
from ..corpus.errors import StillwebError
from ..corpus.files import check_format
from ..corpus.readers.jsonl import text_field
from ..simulator import Web
from ..simulator.images.handles import HANDLE
from .evidence import Hop, parse_evidence
from .rows import read_rows

TASKS_FORMAT = 1
MAX_QUESTION_LENGTH = 20_000


@dataclass(frozen=True)
class Task:
    id: str
    kind: str
    question: str
    answer: str | None
    aliases: tuple[str, ...]
    images: tuple[str, ...]
    """Handles, snapshot URLs, or paths from the task file's folder. In a run, always handles."""
    evidence: tuple[Hop, ...]
    snapshot: str = ""
    """The id of the snapshot that it was generated from."""
    source: str = ""
    """The benchmark that it comes from."""

    def asked(self) -> Question:
        return Question(self.id, self.question, self.kind, self.images)

    def row(self) -> dict[str, Any]:
        return {"format": TASKS_FORMAT} | vars(self) | {"evidence": [hop.row() for hop in self.evidence]}


def read_tasks(path: Path) -> list[Task]:
    tasks: dict[str, Task] = {}
    try:
        for place, row in read_rows(path, ("question", "question_en")):
            try:
                task = _task(_from_interlv(row, path) | row, str(len(tasks) + 1))
                if tasks.setdefault(task.id, task) is not task:
                    raise StillwebError(f"the id {task.id!r} is used twice")
            except StillwebError as error:
                raise StillwebError(f"{place}: {error}") from error
    except StillwebError as error:
        raise StillwebError(f"Cannot read the tasks in {path}: {error}") from error
    if not tasks:
        raise StillwebError(f"{path} holds no task.")
    return list(tasks.values())


def _from_interlv(row: dict[str, Any], path: Path) -> dict[str, Any]:
    """What InterLV-Search's level files leave unsaid. Only its name tells level 2's file from level 1's."""
    if "chain_type" in row:
        return {
            "source": "interlv",
            "kind": "branch" if row["chain_type"] == "parallel_comparison" else "level3",
        }
    if "entity_qid" in row:
        kind = "level2" if re.search(r"level[ _-]?2", path.name.lower()) else "level1"
        return {"source": "interlv", "kind": kind, "evidence": text_field(row, "entity_qid")}
    return {}


def _task(row: dict[str, Any], default_id: str) -> Task:
    check_format(
        "The row", int(version) if str(version := row.get("format", 1)).isdecimal() else version, TASKS_FORMAT
    )
    question = text_field(row, "question_en", "question").replace("\xa0", " ")
    if not 0 < len(question) <= MAX_QUESTION_LENGTH:
        raise StillwebError(f"it needs a 'question' of 1 to {MAX_QUESTION_LENGTH:,} characters")
    answers = _texts(row, "answer_en") or _texts(row, "answer")
    return Task(
        id=text_field(row, "id") or default_id,
        kind=text_field(row, "kind").lower(),
        question=question,
        answer=answers[0] if answers else None,
        aliases=answers[1:] + _texts(row, "aliases"),
        images=_texts(row, "images") + _texts(row, "image"),
        evidence=parse_evidence(row.get("evidence")),
        snapshot=text_field(row, "snapshot"),
        source=text_field(row, "source"),
    )


def _texts(row: dict[str, Any], name: str) -> tuple[str, ...]:
    values = row[name] if isinstance(row.get(name), list) else [row.get(name)]
    return tuple(filter(None, (text_field({name: value}, name) for value in values)))


def with_handles(task: Task, folder: Path, web: Web) -> Task:
    """Upload the task's pictures, so that the run carries them."""

    def handle(name: str) -> str:
        known = HANDLE.fullmatch(name) or name.startswith(("http://", "https://"))
        carried = folder / "pictures" / name.partition("@")[0]
        if HANDLE.fullmatch(name) and carried.is_file():
            web.upload(carried)
        return web.upload(name if known else folder / name.replace("\\", "/"))

    try:
        return replace(task, images=tuple(map(handle, task.images)))
    except StillwebError as error:
        raise StillwebError(f"Task {task.id}: {error}") from error
