"""Task files: our own, InterLV-Search's, WebEyes', and plain tables of questions and answers."""

import glob
import re
import tarfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from PIL import Image

from ..agents import Question
from ..agents.episode import VQA, WANTED
from ..common.errors import StillwebError
from ..common.files import check_format
from ..corpus.pictures import decode
from ..corpus.readers.rows import text_field, unwrapped
from ..corpus.readers.streams import MAX_RECORD_BYTES, read_bytes
from ..simulator import Web
from ..simulator.images.handles import HANDLE
from .evidence import Hop, parse_evidence
from .formats.cells import texts
from .formats.rows import read_rows
from .formats.webeyes import translated
from .scenes import Scene, parse_scene, whole_box

TASKS_FORMAT = 3
"""Format 2 adds scenes, and 3 the hops of browse tasks. A row is written in the lowest that holds it."""
BROWSE_KINDS = ("browse", "browse-hard")
BROWSECOMP = "browsecomp-vl"
MAX_QUESTION_LENGTH = 20_000
_QUESTION_FIELDS = ("question", "question_en", "prompt")
_LIST_FIELDS = ("answer", "answer_en", "answers", "aliases", "image", "images", "evidence", "options")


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
    scene: Scene | None = None

    @property
    def has_gold(self) -> bool:
        if self.scene is None:
            return self.answer is not None
        return self.scene.answer_index is not None if self.kind == VQA else bool(self.scene.targets)

    @property
    def accepted(self) -> tuple[str, ...]:
        return (self.answer or "", *self.aliases)

    def asked(self) -> Question:
        question = Question(self.id, self.question, self.kind, self.images)
        if self.scene is None:
            return question
        return replace(question, wants=WANTED[self.kind], box=self.scene.box, options=self.scene.options)

    def row(self) -> dict[str, Any]:
        row = vars(self) | {"evidence": [hop.row() for hop in self.evidence]}
        del row["scene"]
        browses = any(hop.step in ("identify", "sift") for hop in self.evidence)
        return (
            row
            | {"format": 3 if browses else 2 if self.scene else 1}
            | (self.scene.row() if self.scene else {})
        )


def read_tasks(path: Path) -> list[Task]:
    tasks: dict[str, Task] = {}
    try:
        for place, row in translated(read_rows(path, _QUESTION_FIELDS, _LIST_FIELDS), path.parent):
            try:
                implied = _from_interlv(row, path) | _from_browsecomp(row, path)
                # A benchmark's own "source" says where a question came from, not how to read the row.
                source = {"source": implied["source"]} if implied else {}
                task = _task(implied | row | source, str(len(tasks) + 1), path.parent)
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


def _from_browsecomp(row: dict[str, Any], path: Path) -> dict[str, Any]:
    """Its level files, and those that WebWatcher's runner takes."""
    if "answers" not in row or not {"image_path", "file_path"} & row.keys():
        return {}
    answers = texts({"answers": unwrapped(row["answers"])}, "answers")
    # SimpleVQA's file joins the right answers in one text.
    either = [part for each in answers if "<OR>" in each for part in each.split("<OR>")]
    return {
        "source": BROWSECOMP,
        "kind": BROWSE_KINDS[bool(re.search(r"(level|_v)[ _-]?2", path.name.lower()))],
        "answer": [*answers, *either],
        "image": text_field(row, "image_path", "file_path"),
    }


def last_name(path_or_url: str) -> str:
    return path_or_url.replace("\\", "/").rpartition("/")[2]


def question_of(row: dict[str, Any]) -> str:
    return text_field(row, "question_en", "question", "prompt").replace("\xa0", " ")


def _packed_picture(name: str, folder: Path) -> Path | bytes:
    """BrowseComp-VL's pictures go by their last name, in `images/` or in the archives there."""
    last = last_name(name)
    # In some of its addresses the slashes are escaped, so a download may have either name.
    names = dict.fromkeys((last, last_name(unquote(last))))
    found = (path for each in names for path in sorted(folder.glob(f"images/**/{glob.escape(each)}")))
    for path in (folder / name, *found):
        if path.is_file():
            return path
    for archive in sorted(folder.glob("images/*.tar")):
        try:
            with tarfile.open(archive) as members:
                for member in (each for each in members if last_name(each.name) in names):
                    if member.isfile() and (file := members.extractfile(member)):
                        return file.read(MAX_RECORD_BYTES)
        except (tarfile.TarError, OSError) as error:
            raise StillwebError(f"cannot read {archive}: {error}") from error
    raise StillwebError(f"its picture {last} is not in {folder / 'images'}, or in a .tar file there.")


def _task(row: dict[str, Any], default_id: str, folder: Path) -> Task:
    check_format(
        "The row", int(version) if str(version := row.get("format", 1)).isdecimal() else version, TASKS_FORMAT
    )
    question = question_of(row)
    if not 0 < len(question) <= MAX_QUESTION_LENGTH:
        raise StillwebError(f"it needs a 'question' of 1 to {MAX_QUESTION_LENGTH:,} characters")
    answers = texts(row, "answer_en") or texts(row, "answer") or texts(row, "answers")
    kind, images = text_field(row, "kind").lower(), texts(row, "images") + texts(row, "image")
    scene = parse_scene(row, kind, folder)
    if scene and not images:
        raise StillwebError(f"a {kind} task needs an 'image'")
    return Task(
        id=text_field(row, "id") or default_id,
        kind=kind,
        question=question,
        answer=answers[0] if answers else None,
        aliases=answers[1:] + texts(row, "aliases"),
        images=images,
        evidence=parse_evidence(row.get("evidence")),
        snapshot=text_field(row, "snapshot"),
        source=text_field(row, "source"),
        scene=scene,
    )


def with_handles(task: Task, folder: Path, web: Web) -> Task:
    """Upload the task's pictures, so that the run carries them."""

    def handle(name: str) -> str:
        if task.source == BROWSECOMP and not HANDLE.fullmatch(name):
            return web.upload(_packed_picture(name, folder))
        known = HANDLE.fullmatch(name) or name.startswith(("http://", "https://"))
        carried = folder / "pictures" / name.partition("@")[0]
        if HANDLE.fullmatch(name) and carried.is_file():
            web.upload(carried)
        return web.upload(name if known else folder / name.replace("\\", "/"))

    try:
        task = replace(task, images=tuple(map(handle, task.images)))
        if task.scene and task.scene.box:
            web.crop(task.images[0], task.scene.box)
        return task
    except StillwebError as error:
        raise StillwebError(f"Task {task.id}: {error}") from error


def scene_picture(task: Task, folder: Path) -> Image.Image:
    """From beside a task file or from a run, without the snapshot."""
    name = task.images[0]
    handle = HANDLE.fullmatch(name)
    try:
        picture = decode(
            read_bytes(folder / "pictures" / handle[1] if handle else folder / name.replace("\\", "/"))
        )
        box = whole_box(handle.groups()[1:]) if handle else None
        return picture.crop(box) if box else picture
    except StillwebError as error:
        raise StillwebError(f"Task {task.id}: cannot read its picture {name}: {error}") from error
