"""Read a file of another program's predictions as episodes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ...common.errors import StillwebError
from ...corpus.readers.rows import Row, text_field
from ...runs.records import Episode
from ...simulator.images.handles import HANDLE
from ...tasks.formats.browsecomp import last_name
from ...tasks.formats.cells import failure, texts
from ...tasks.formats.reading import question_of
from ...tasks.formats.rows import read_rows
from ...tasks.formats.webeyes import kind_of
from ...tasks.task import Task
from ..webeyes import predictions as webeyes
from .columns import COLUMNS, choose_columns

_NEEDS = "needs an 'id' and a 'prediction'"
_PICTURE_FIELDS = ("file_path", "image_path", "image", "images")
_WEBWATCHER_TIMEOUT = "Timeout/Error"


def read_predictions(path: Path, tasks: Mapping[str, Task]) -> dict[str, Episode]:
    """A row that cannot be read scores 0, and its episode has a "note". One with no id goes by its place."""
    try:
        rows = dict(read_rows(path, (*COLUMNS, *webeyes.FIELDS), ("answers", "images")))
        owners = _Owners(tasks)
        names = {place: owners.of(place, row) for place, row in rows.items()}
        if rows and not any(names.values()):
            raise StillwebError(f"{next(iter(rows))} {_NEEDS}")
        in_words: list[tuple[str, str, Row]] = []
        in_scenes: dict[str, Row] = {}
        nameless: dict[str, Episode] = {}
        for place, name in names.items():
            if not name:
                nameless[f"({place})"] = {"answer": "", "note": "it has no id"}
            elif tasks[name].scene if name in tasks else owners.has_scenes:
                # WebEyes' runners append to their files, so the last row of an id counts.
                in_scenes[name] = rows[place]
            else:
                in_words.append((place, name, rows[place]))
        return _in_words(in_words, tasks) | webeyes.from_rows(in_scenes, tasks, path.parent) | nameless
    except StillwebError as error:
        raise StillwebError(f"Cannot read the predictions in {path}: {error}") from error


def _in_words(rows: Sequence[tuple[str, str, Row]], tasks: Mapping[str, Task]) -> dict[str, Episode]:
    columns = choose_columns([(row, tasks.get(name)) for _, name, row in rows])
    episodes: dict[str, Episode] = {}
    answered: set[str] = set()
    for place, name, row in rows:
        if not (columns or failure(row)):
            raise StillwebError(f"{place} {_NEEDS}, and has {', '.join(map(repr, row))}")
        # A runner that resumes tries its failed rows again.
        if name in answered:
            raise StillwebError(f"{place} repeats the id {name!r}")
        if not _failure(row):
            answered.add(name)
        episodes[name] = _episode(row, next((each for each in columns if each in row), None))
    return episodes


def _failure(row: Row) -> str | None:
    return _WEBWATCHER_TIMEOUT if row.get("gen") == _WEBWATCHER_TIMEOUT else failure(row)


def _episode(row: Row, column: str | None) -> Episode:
    if cause := _failure(row):
        return {"answer": "", "error": cause}
    if column is None:
        return {"answer": "", "note": "it has no prediction"}
    with suppress(StillwebError):
        if len(given := texts(row, column)) < 2:
            return {"answer": "".join(given)}
    return {"answer": "", "note": "its prediction is not one text"}


class _Owners:
    """Finds the task that a row answers."""

    def __init__(self, tasks: Mapping[str, Task]) -> None:
        self._tasks = tasks
        self.has_scenes = any(task.scene for task in tasks.values())
        self._asking: defaultdict[str, list[Task]] = defaultdict(list)
        for task in (each for each in tasks.values() if not each.scene):
            self._asking[task.question].append(task)
        self._answered: Counter[str] = Counter()

    def of(self, place: str, row: Row) -> str:
        """Its id; what it asks, if no task does; or "" if it says neither."""
        try:
            if (name := self._stated(row)) or not (self._asking and (question := question_of(row))):
                return name
            pictures = {last_name(each) for field in _PICTURE_FIELDS for each in texts(row, field)}
            answers = texts(row, "answers")
        except StillwebError:
            return ""
        fitting = [task for task in self._asking.get(question, []) if _may_show(task, pictures)]
        fitting = [task for task in fitting if (task.answer,) == answers[:1]] or fitting
        if len({task.accepted for task in fitting}) > 1:
            raise StillwebError(f"{place} needs an 'id': {len(fitting)} tasks ask its question")
        if not fitting:
            return f"{question[:60]} ({place})"
        # Tasks that are alike in all this take the rows in turn.
        name = min((task.id for task in fitting), key=self._answered.__getitem__)
        self._answered[name] += 1
        return name

    def _stated(self, row: Row) -> str:
        # In WebWatcher's files, "task" is a subject.
        fields = ("id", "task_id", "qa_id", *["task"] * row.keys().isdisjoint(("gen", "file_path")))
        name = webeyes.task_id(row, self._tasks) if self.has_scenes else ""
        name = name or ("" if kind_of(row) else text_field(row, *fields))
        # A data frame with a missing id writes the others as floats.
        whole = name.removesuffix(".0")
        return whole if name not in self._tasks and whole in self._tasks else name


def _may_show(task: Task, pictures: set[str]) -> bool:
    """A handle does not tell which file it came from."""
    known = {last_name(each) for each in task.images if not HANDLE.fullmatch(each)}
    return not (pictures and known) or not known.isdisjoint(pictures)
