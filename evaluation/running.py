"""`run`."""

import logging
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from ..agents import Web
from ..agents.tape import Tape, read_tape, reusable
from ..corpus.errors import NotFound
from ..corpus.progress import progress
from ..corpus.workers import connected
from ..kg.terms import WIKIDATA
from ..simulator.conditions.settings import load_conditions
from ..simulator.conditions.web import ConditionedWeb
from .distributing import RemoteRun, Store
from .episodes import Episode
from .loading import Shared, load_cast, load_judge
from .playing import OnStep, Player, RunResult
from .previews import store_previews, store_scenes
from .run_folder import RunFolder, scored_as
from .scoring import score_episodes
from .settings import PathLike, RunSettings
from .tasks import Task, read_tasks, with_handles
from .whereabouts import LIVE, remember_snapshot

_log = logging.getLogger("stillweb")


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
    reuse, shared = shared.calls if shared else None, shared or Shared()
    if settings.reuse is not None:
        earlier = RunFolder(Path(settings.reuse))
        earlier.header()
        reuse = reusable(read_tape(earlier.tape))
    with folder.claimed(), connected(settings.ray), tempfile.TemporaryDirectory() as incoming:
        # Nothing is written to the run's folder until everything that it needs has been tried.
        trial_web = open_web(Path(incoming))
        listed = [with_handles(task, task_file.parent, trial_web) for task in listed]
        plain = open_web(folder.pictures)
        web = plain if conditions is None else ConditionedWeb(plain, conditions)
        if snapshot is not None:
            _warn_of_gaps(listed, plain)
        header: dict[str, Any] = {
            "snapshot": LIVE if snapshot is None else remember_snapshot(snapshot, web.id),
            "snapshot_id": web.id,
            "seed": settings.seed,
            "temperature": float(settings.temperature),
            "ranker": settings.ranker,
            "image_ranker": settings.image_ranker,
            "conditions": None if conditions is None else conditions.stated(),
        }
        remote = None if settings.ray is None else RemoteRun(snapshot, settings, listed, header)
        cast = remote or load_cast(settings, listed, web, shared)
        judge = load_judge(settings, shared)
        header |= cast.described() | {"judge": judge.identity if judge else None}
        folder.begin(header, listed)
        for picture in Path(incoming).iterdir():
            plain.upload(picture)
        tape = Tape(folder.tape, reuse=reuse)
        if isinstance(cast, RemoteRun):
            played = partial(cast.play, tape=tape, pictures=folder.pictures)
        else:
            player = Player(cast.agent.agent, web, cast.backend, tape, header, on_step, cast.segmenter)
            played = partial(_play_here, player, settings.workers)
        episodes = _play_the_rest(played, listed, folder, is_quiet=on_step is not None)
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


def _play_here(player: Player, workers: int, tasks: Sequence[Task], store: Store) -> Iterator[None]:
    pool = ThreadPoolExecutor(workers)
    try:
        # One worker stays on this thread, where Ctrl-C reaches it.
        yield from (pool.map if workers > 1 else map)(lambda task: store(player.play(task)), tasks)
    finally:
        pool.shutdown(cancel_futures=True)


def _play_the_rest(
    play: Callable[[Sequence[Task], Store], Iterator[None]],
    tasks: Sequence[Task],
    folder: RunFolder,
    is_quiet: bool,
) -> list[Episode]:
    done = {name: episode for name, episode in folder.episodes().items() if episode.get("error") is None}
    missing = [task for task in tasks if task.id not in done]

    def store(episode: Episode) -> None:
        done[episode["task"]] = episode
        folder.journal.append(episode)

    played = play(missing, store)
    list(played if is_quiet else progress(played, "Episodes", len(missing)))
    return [done[task.id] for task in tasks]
