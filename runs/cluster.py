"""Play a run's episodes on a Ray cluster. Each worker opens the snapshot and loads the models once."""

import pickle
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from ..agents import Web
from ..agents.models.budget import Stopped
from ..agents.models.local.profiles import thread_count
from ..agents.models.relay import relay_folder
from ..agents.models.reuse import Entry, Reusable
from ..agents.models.tape import Tape
from ..common.errors import StillwebError
from ..common.files import write_atomically
from ..common.workers import Cluster
from ..simulator.encoders.hub import model_name
from ..simulator.storage.snapshot import is_built_in
from ..tasks.task import Task
from .episodes import Play
from .models import Cast, Shared, backend_of, load_cast
from .player import Player
from .records import Episode, RunHeader
from .settings import PathLike, RunSettings

Store = Callable[[Episode], None]
Pictures = dict[str, bytes]


@dataclass(frozen=True)
class _Job:
    """Sent as bytes, which a worker reads once."""

    snapshot: str
    settings: RunSettings
    tasks: Sequence[Task]
    header: RunHeader
    responses: Reusable


class _Worker:
    """One for each process."""

    def __init__(self) -> None:
        self._shared, self._name = Shared(), ""
        self._scratch = tempfile.TemporaryDirectory(prefix="stillweb-")
        self.uploads = Path(self._scratch.name)
        self._opened: tuple[_Job, Web, Cast]

    def opened(self, name: str, packed: bytes) -> tuple[_Job, Web, Cast]:
        if name != self._name:
            job: _Job = pickle.loads(packed)
            options: dict[str, Any] = {
                each: job.header[each] for each in ("ranker", "image_ranker", "conditions")
            }
            web = Web.open(job.snapshot, id=job.header["snapshot_id"], uploads=self.uploads, **options)
            cast = load_cast(job.settings, job.tasks, web, self._shared, job.header["prompt_versions"])
            self._opened, self._name = (job, web, cast), name
        return self._opened


_worker = cache(_Worker)


def _described(name: str, packed: bytes, _: None) -> RunHeader:
    return _worker().opened(name, packed)[2].header


def _played(
    name: str, packed: bytes, given: tuple[int, int, Pictures]
) -> tuple[Episode, list[Entry], Pictures]:
    (place, repeat, pictures), uploads = given, _worker().uploads
    job, web, cast = _worker().opened(name, packed)
    if cast.backend.identity != job.header.get("full_model", job.header["model"]):
        raise StillwebError(f"A worker has another revision of the model {job.header['model']['name']}.")
    for each in uploads.iterdir():
        each.unlink()
    for handle, original in pictures.items():
        (uploads / handle).write_bytes(original)
    tape = Tape(reuse=job.responses)
    player = Player(cast.agent, web, cast.backend, tape, job.header, None, cast.segmenter)
    episode = player.play(job.tasks[place], repeat=repeat)
    return (
        episode,
        tape.entries(),
        {e.name: e.read_bytes() for e in uploads.iterdir() if e.name not in pictures},
    )


class RemoteRun:
    def __init__(
        self, snapshot: PathLike | None, settings: RunSettings, tasks: Sequence[Task], header: RunHeader
    ) -> None:
        if snapshot is None:
            raise StillwebError("A run on the live web cannot use a cluster.")
        if relay_folder(settings.model):
            raise StillwebError("A run through a relay cannot use a cluster. Give --workers instead.")
        is_local = backend_of(settings) == "local"
        # Episodes repeat under the same number of threads, so every node takes this machine's.
        threads = thread_count(settings.threads)
        self._cluster = Cluster(threads if is_local else 1, uses_model=is_local)
        model, segmenter = (name and model_name(name) for name in (settings.model, settings.segmenter))
        self._job = _Job(
            str(snapshot if is_built_in(snapshot) else Path(snapshot).expanduser().resolve()),
            replace(
                settings, threads=threads, model=model if is_local else settings.model, segmenter=segmenter
            ),
            tasks,
            header,
            Reusable(),
        )
        self.header: RunHeader
        (self.header,) = self._spread(_described, self._job, [None])

    def _spread(self, work: Callable[..., Any], job: _Job, items: Iterable[Any]) -> Iterator[Any]:
        return self._cluster(partial(work, uuid.uuid4().hex, pickle.dumps(job)), items)

    def play(self, plays: Sequence[Play], store: Store, *, tape: Tape, pictures: Path) -> Iterator[None]:
        def carried(task: Task) -> Pictures:
            roots = (pictures / handle.partition("@")[0] for handle in task.images)
            return {each.name: each.read_bytes() for each in roots if each.is_file()}

        places = {task.id: place for place, task in enumerate(self._job.tasks)}
        job = replace(self._job, responses=tape.known_responses())
        # Workers do not know what the others spend, so a limit is kept between episodes.
        allowed = takewhile(lambda _: not tape.budget.reached(), plays)
        given = ((places[task.id], repeat, carried(task)) for task, repeat in allowed)
        finished = 0
        for episode, entries, uploads in self._spread(_played, job, given):
            finished += 1
            tape.take(entries)
            for handle, original in uploads.items():
                write_atomically(pictures / handle, original)
            store(episode)
            yield
        if finished < len(plays):
            raise Stopped
