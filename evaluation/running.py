"""`run`."""

import logging
import re
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ..agents import Web
from ..agents.models.base import Backend, Request, Segmenter
from ..agents.models.conventions import UNDECLARED, box_convention
from ..agents.models.profiles import choose_profile, load_backend, load_segmenter
from ..agents.registry import SEARCHING_AGENTS, ChosenAgent
from ..agents.tape import Tape, read_tape, reusable
from ..corpus.errors import NotFound, StillwebError
from ..corpus.progress import progress
from ..kg.terms import WIKIDATA
from ..simulator.assembly import installed_versions
from ..simulator.conditions.settings import load_conditions
from ..simulator.conditions.web import ConditionedWeb
from ..simulator.probes import probe_picture
from .episodes import Episode
from .matching import StrictJudge, has_judge
from .playing import NoModel, OnStep, Player, RunResult, agent_for
from .previews import store_previews, store_scenes
from .run_folder import RunFolder, scored_as
from .scoring import score_episodes
from .settings import PathLike, RunSettings
from .tasks import Task, read_tasks, with_handles
from .training.teacher import ORACLE, OracleTeacher, taught_settings
from .whereabouts import LIVE, remember_snapshot

_LIBRARIES = ("stillweb", "torch", "transformers", "llguidance", "pydantic-monty", "pillow")
_log = logging.getLogger("stillweb")


class Shared:
    """What the runs of one ablation have in common: loaded models, and the responses to their calls."""

    def __init__(self) -> None:
        self.calls: dict[str, Any] = {}
        self.backend = lru_cache(maxsize=1)(_tried_backend)
        self.judge = lru_cache(maxsize=1)(_tried_judge)
        self.segmenter = lru_cache(maxsize=1)(_tried_segmenter)


def run(
    snapshot: PathLike,
    tasks: PathLike,
    out: PathLike,
    settings: RunSettings | None = None,
    *,
    on_step: OnStep | None = None,
) -> RunResult:
    """Play every task and store the run in `out`. Called again, it plays what is missing or failed."""
    return run_sharing(snapshot, Path(tasks), Path(out), settings or RunSettings(), None, on_step)


def run_sharing(
    snapshot: PathLike,
    tasks: Path,
    out: Path,
    settings: RunSettings,
    shared: Shared | None,
    on_step: OnStep | None = None,
) -> RunResult:
    open_web = partial(Web.open, snapshot, ranker=settings.ranker, image_ranker=settings.image_ranker)
    return run_on(lambda uploads: open_web(uploads=uploads), snapshot, tasks, out, settings, on_step, shared)


def run_on(
    open_web: Callable[[Path], Web],
    snapshot: PathLike | None,
    task_file: Path,
    out: Path,
    settings: RunSettings,
    on_step: OnStep | None,
    shared: Shared | None = None,
) -> RunResult:
    """`open_web` takes the folder for uploads. With no `snapshot`, the web is live."""
    folder = RunFolder(out)
    conditions = None if settings.conditions is None else load_conditions(settings.conditions)
    listed = read_tasks(task_file)[: settings.limit]
    has_model = settings.agent not in ("oracle", "rule-based") and settings.model != "none"
    profile = choose_profile(settings.profile, settings.model) if has_model else "none"
    taught = taught_settings(settings.agent) if settings.model == ORACLE else {}
    chosen = agent_for(settings.agent, {**taught, **settings.agent_settings}, profile, listed)
    reuse, shared = shared.calls if shared else None, shared or Shared()
    if settings.reuse is not None:
        earlier = RunFolder(Path(settings.reuse))
        earlier.header()
        reuse = reusable(read_tape(earlier.tape))
    with folder.claimed(), tempfile.TemporaryDirectory() as incoming:
        # Nothing is written to the run's folder until everything that it needs has been tried.
        trial_web = open_web(Path(incoming))
        listed = [with_handles(task, task_file.parent, trial_web) for task in listed]
        plain = open_web(folder.pictures)
        web = plain if conditions is None else ConditionedWeb(plain, conditions)
        if snapshot is not None:
            _warn_of_gaps(listed, plain)
        backend, judge = _load_models(settings, profile, web, shared)
        segmenter, boxes = _for_scenes(settings, profile, chosen, backend, listed, shared)
        header = {
            "snapshot": LIVE if snapshot is None else remember_snapshot(snapshot, web.id),
            "snapshot_id": web.id,
            "agent": chosen.name,
            "agent_settings": chosen.settings,
            "prompt_version": chosen.prompt_version,
            "profile": profile,
            "model": backend.identity,
            "model_details": backend.details,
            "segmenter": segmenter.identity if segmenter else None,
            "boxes": boxes,
            "judge": judge.identity if judge else None,
            "seed": settings.seed,
            "temperature": float(settings.temperature),
            "ranker": settings.ranker,
            "image_ranker": settings.image_ranker,
            "conditions": None if conditions is None else conditions.stated(),
            "libraries": installed_versions(_LIBRARIES),
        }
        folder.begin(header, listed)
        for picture in Path(incoming).iterdir():
            plain.upload(picture)
        tape = Tape(folder.tape, reuse=reuse)
        player = Player(chosen.agent, web, backend, tape, header, on_step, segmenter)
        episodes = _play_the_rest(player, listed, folder, settings.workers)
        scores = score_episodes(
            listed, {each["task"]: each for each in episodes}, judge, tape, scored_as(header)
        )
        result = RunResult.of(episodes, scores)
        store_scenes(plain, listed, folder.pictures)
        store_previews(plain, listed, episodes, folder.previews)
        tape.tidy()
        folder.finish(
            episodes, {"digest": result.digest, "metrics": result.metrics, "scores": asdict(scores)}
        )
    return result


def _warn_of_gaps(tasks: Sequence[Task], web: Web) -> None:
    if any(task.snapshot not in ("", web.id) for task in tasks):
        _log.warning("These tasks were generated from another snapshot, so some may have no answer here.")

    def has_picture(qid: str) -> bool:
        try:
            return bool(web.graph.entity(WIKIDATA + qid).images)
        except NotFound:
            return False

    qids = [hop.entity for task in tasks for hop in task.evidence[-1:] if re.fullmatch("Q[0-9]+", hop.entity)]
    if lacking := sum(not has_picture(qid) for qid in qids):
        _log.warning("The entities of %d of %d tasks have no picture in this snapshot.", lacking, len(tasks))


def _tried_backend(profile: str, model: str | None, endpoint: str | None, threads: int | None) -> Backend:
    backend = load_backend(profile, model, endpoint, threads)
    details = ", ".join(f"{name}: {value}" for name, value in backend.details.items())
    _log.info("Model %s (%s)", backend.identity["name"], details)
    backend.generate(Request("Say yes.", (probe_picture().resize((64, 64)),), 2, None, 0.0, 0))
    return backend


def _tried_judge(model: str | None, endpoint: str | None, threads: int | None) -> Backend:
    judge = load_backend("gpu", model, endpoint, threads)
    _log.info("Judge %s", judge.identity["name"])
    judge.generate(Request("Say yes.", (), 2, None, 0.0, 0))
    return judge


def _tried_segmenter(profile: str, name: str | None, threads: int | None) -> Segmenter:
    segmenter = load_segmenter(profile, name, threads)
    _log.info("Segmenter %s", segmenter.identity["name"])
    segmenter.mask(probe_picture(), (0, 0, 8, 8))
    return segmenter


def _load_models(
    settings: RunSettings, profile: str, web: Web, shared: Shared
) -> tuple[Backend, Backend | None]:
    """Each is tried once, so that a missing model is one clear error and not a failure of every task."""
    backend: Backend = NoModel()
    if settings.model == ORACLE:
        backend = OracleTeacher(settings.agent, web)
    elif profile != "none":
        backend = shared.backend(profile, settings.model, settings.endpoint, settings.threads)
    if settings.agent in SEARCHING_AGENTS:
        web._try_rankers()
    if not has_judge(settings.judge, settings.judge_endpoint, settings.strict_judge):
        return backend, None
    judge = shared.judge(settings.judge, settings.judge_endpoint or settings.endpoint, settings.threads)
    return backend, StrictJudge(judge) if settings.strict_judge else judge


def _for_scenes(
    settings: RunSettings,
    profile: str,
    agent: ChosenAgent,
    backend: Backend,
    tasks: Sequence[Task],
    shared: Shared,
) -> tuple[Segmenter | None, str | None]:
    """The segmenter, tried once, and the VLM's box convention."""
    wanted, boxes = {task.asked().wants for task in tasks}, box_convention(backend, settings.boxes)
    if boxes is None and agent.needs_boxes(wanted):
        raise StillwebError(UNDECLARED)
    if settings.segmenter is None and not agent.needs_segmenter(wanted):
        return None, boxes
    return shared.segmenter(profile, settings.segmenter, settings.threads), boxes


def _play_the_rest(player: Player, tasks: Sequence[Task], folder: RunFolder, workers: int) -> list[Episode]:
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
