"""`run` and `replay`."""

import logging
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ..agents import Agent, Model, Question, Step, Web
from ..agents.models.base import Backend, Request
from ..agents.models.profiles import choose_profile, load_backend
from ..agents.registry import choose_agent
from ..agents.tape import Tape, TapedEncoder, TapeMiss
from ..corpus.errors import StillwebError, check_count
from ..corpus.progress import progress
from ..simulator.assembly import installed_versions
from ..simulator.probes import probe_picture
from .episodes import Episode, episodes_digest, metrics, play
from .run_folder import RunFolder
from .tasks import Task, read_tasks, with_handles
from .whereabouts import find_snapshot, remember_snapshot

PathLike = str | os.PathLike[str]
OnStep = Callable[[Question, Step], None]
_LIBRARIES = ("stillweb", "torch", "transformers", "llguidance", "pydantic-monty", "pillow")
_log = logging.getLogger("stillweb")


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    agent: str = "interlv"
    """`interlv`, `direct` or `module:object`."""
    agent_settings: Mapping[str, object] = field(default_factory=dict)
    profile: str | None = None
    model: str | None = None
    endpoint: str | None = None
    seed: int = 0
    temperature: float = 0.0
    ranker: str = "bm25"
    image_ranker: str = "model"
    limit: int | None = None
    workers: int = 1
    threads: int | None = None
    """Torch threads for a model in this process. Live runs repeat under the same number."""
    reuse: PathLike | None = None
    """An earlier run, whose identical calls are taken from its tape."""

    def __post_init__(self) -> None:
        for name in ("limit", "workers", "threads"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name), 1)
        if not 0 <= self.temperature <= 2:
            raise StillwebError(f"temperature must be between 0 and 2, not {self.temperature}.")


@dataclass(frozen=True)
class RunResult:
    digest: str
    """A hash of the episodes in task order, without their timings."""
    metrics: dict[str, float]
    episodes: int
    failed: dict[str, str]
    """The error of each episode that failed, by task id."""
    differing: tuple[str, ...] = ()
    """After a replay: how it departs from the stored run. Empty if it does not."""


def run(
    snapshot: PathLike,
    tasks: PathLike,
    out: PathLike,
    settings: RunSettings | None = None,
    *,
    on_step: OnStep | None = None,
) -> RunResult:
    """Play every task and store the run in `out`. Called again, it plays what is missing or failed."""
    settings = settings or RunSettings()
    folder, task_file = RunFolder(Path(out)), Path(tasks)
    listed = read_tasks(task_file)[: settings.limit]
    profile = choose_profile(settings.profile, settings.model)
    chosen = choose_agent(settings.agent, settings.agent_settings, profile)
    reused = None if settings.reuse is None else RunFolder(Path(settings.reuse))
    if reused:
        reused.header()
    open_web = partial(Web.open, snapshot, ranker=settings.ranker, image_ranker=settings.image_ranker)
    with folder.claimed(), tempfile.TemporaryDirectory() as incoming:
        # Nothing is written to the run's folder until everything that it needs has been tried.
        trial_web = open_web(uploads=incoming)
        listed = [with_handles(task, task_file.parent, trial_web) for task in listed]
        backend = load_backend(profile, settings.model, settings.endpoint, settings.threads)
        web = open_web(uploads=folder.pictures)
        _try_models(backend, web, chosen.name)
        header = {
            "snapshot": remember_snapshot(snapshot, web.id),
            "snapshot_id": web.id,
            "agent": chosen.name,
            "agent_settings": chosen.settings,
            "prompt_version": chosen.prompt_version,
            "profile": profile,
            "model": backend.identity,
            "model_details": backend.details,
            "seed": settings.seed,
            "temperature": float(settings.temperature),
            "ranker": settings.ranker,
            "image_ranker": settings.image_ranker,
            "libraries": installed_versions(_LIBRARIES),
        }
        folder.begin(header, listed)
        for picture in Path(incoming).iterdir():
            web.upload(picture)
        tape = Tape(folder.tape, reuse=reused.tape if reused else None)
        player = _Player(chosen.agent, web, backend, tape, header, on_step)
        episodes = _play_the_rest(player, listed, folder, settings.workers)
        result = _result(listed, episodes)
        tape.tidy()
        folder.finish(episodes, {"digest": result.digest, "metrics": result.metrics})
    return result


def replay(run: PathLike, snapshot: PathLike | None = None, *, on_step: OnStep | None = None) -> RunResult:
    """Play a stored run again: real tools, with every model, encoder and sandbox call from its tape."""
    folder = RunFolder(Path(run))
    header = folder.header()
    if "digest" not in header:
        raise StillwebError(f"The run {run} is not finished. Repeat its `stillweb run` command to finish it.")
    chosen = choose_agent(header["agent"], header["agent_settings"], "gpu")
    if chosen.prompt_version != header["prompt_version"]:
        raise StillwebError(
            f"The run has version {header['prompt_version']} of the prompts. Upgrade Stillweb."
        )
    web = Web.open(
        snapshot or find_snapshot(header["snapshot"], header["snapshot_id"], folder.path),
        id=header["snapshot_id"],
        ranker=header["ranker"],
        image_ranker=header["image_ranker"],
        uploads=folder.pictures,
    )
    player = _Player(
        chosen.agent, web, _Absent(header["model"]), Tape(folder.tape, replaying=True), header, on_step
    )
    tasks, stored, episodes, differing = folder.tasks(), folder.episodes(), [], []
    for task in progress(tasks, "Replaying"):
        try:
            episodes.append(player.play(task))
        except TapeMiss as miss:
            episodes.append({"task": task.id, "answer": "", "error": str(miss)})
        if episodes_digest(episodes[-1:]) != episodes_digest([stored.get(task.id, {})]):
            differing.append(
                f"Task {task.id}: {episodes[-1]['error'] or 'its episode is not the stored one.'}"
            )
    if not differing and episodes_digest(episodes) != header["digest"]:
        differing.append(f"The run's stored digest is {header['digest']}.")
    return _result(tasks, episodes, differing)


class _Absent:
    """The model of a replay."""

    def __init__(self, identity: dict[str, Any]) -> None:
        self.identity = identity
        self.details: dict[str, Any] = {}

    def generate(self, request: Request) -> str:
        raise TapeMiss("A replay has no model.")


class _Player:
    def __init__(
        self,
        agent: Agent,
        web: Web,
        backend: Backend,
        tape: Tape,
        header: dict[str, Any],
        on_step: OnStep | None,
    ) -> None:
        self._agent = agent
        self._web = web._with_encoders(partial(TapedEncoder, tape=tape))
        self._new_model = partial(Model, backend, tape, temperature=header["temperature"])
        self._seed = header["seed"]
        self.on_step = on_step

    def play(self, task: Task) -> Episode:
        on_step = partial(self.on_step, task.asked()) if self.on_step else None
        return play(task, self._agent, self._web, self._new_model([self._seed, task.id], on_step=on_step))


def _try_models(backend: Backend, web: Web, agent: str) -> None:
    """So that a missing model is one clear error, not a failure of every task."""
    details = ", ".join(f"{name}: {value}" for name, value in backend.details.items())
    _log.info("Model %s (%s)", backend.identity["name"], details)
    backend.generate(Request("Say yes.", (probe_picture().resize((64, 64)),), 2, None, 0.0, 0))
    if agent == "interlv":
        web.search("a", 1)
        web.search_images("a", 1)


def _play_the_rest(player: _Player, tasks: Sequence[Task], folder: RunFolder, workers: int) -> list[Episode]:
    done = {name: episode for name, episode in folder.episodes().items() if episode.get("error") is None}
    missing = [task for task in tasks if task.id not in done]

    def play_and_store(task: Task) -> None:
        done[task.id] = player.play(task)
        folder.journal.append(done[task.id])

    pool = ThreadPoolExecutor(workers)
    try:
        # One worker stays on this thread, where Ctrl-C reaches it.
        played = (pool.map if workers > 1 else map)(play_and_store, missing)
        list(played if player.on_step else progress(played, "Episodes", len(missing)))
    finally:
        pool.shutdown(cancel_futures=True)
    return [done[task.id] for task in tasks]


def _result(tasks: Sequence[Task], episodes: Sequence[Episode], differing: Sequence[str] = ()) -> RunResult:
    failed = {episode["task"]: episode["error"] for episode in episodes if episode["error"]}
    return RunResult(
        episodes_digest(episodes), metrics(tasks, episodes), len(episodes), failed, tuple(differing)
    )
