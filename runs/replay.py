"""`replay`."""

from pathlib import Path

from ..agents import Web
from ..agents.models.tape import Tape, TapeMiss
from ..agents.registry import prompt_version
from ..agents.versions import check_version
from ..common.progress import progress
from ..common.removal import unmapping
from .agents import choose_agent
from .episodes import by_repeat, episodes_digest, play_name, plays_of
from .find_snapshot import find_snapshot
from .folder import RunFolder, scored_as
from .player import Absent, OnStep, Player, RunResult
from .scoring.judge import Judge
from .scoring.scores import score_episodes
from .settings import PathLike


def replayer(folder: RunFolder, snapshot: PathLike | None, on_step: OnStep | None = None) -> Player:
    header = folder.finished_header()
    name = header["agent"]
    chosen = choose_agent(name, header["agent_settings"], tasks=folder.tasks())
    check_version(name, header["prompt_version"], prompt_version(name, folder.prompt_versions()))
    web = Web.open(
        snapshot or find_snapshot(header["snapshot"], header["snapshot_id"], folder.path),
        id=header["snapshot_id"],
        ranker=header["ranker"],
        image_ranker=header["image_ranker"],
        uploads=folder.pictures,
        conditions=header.get("conditions"),
    )
    tape = Tape(folder.tape, replaying=True)
    segmenter = Absent(named) if (named := header.get("segmenter")) else None
    return Player(chosen.agent, web, Absent(header["model"]), tape, header, on_step, segmenter)


@unmapping()
def replay(run: PathLike, snapshot: PathLike | None = None, *, on_step: OnStep | None = None) -> RunResult:
    """Play a stored run again. The tools really run, and every call to a model is answered from the tape.

    Args:
        run: The run's folder.
        snapshot: Where the run's snapshot is, if it is not found by itself.
        on_step: Is called with the question and each step, as it happens.

    Returns:
        The outcome. Its `differing` is empty if the replay matches the stored run.

    Raises:
        StillwebError: The run is unfinished, damaged or too new, or its snapshot cannot be found.
    """
    folder = RunFolder(Path(run))
    header, player = folder.finished_header(), replayer(folder, snapshot, on_step)
    tasks, stored, episodes, differing = folder.tasks(), folder.samples(), [], []
    for task, repeat in progress(plays_of(tasks, len(stored)), "Replaying"):
        try:
            episodes.append(player.play(task, repeat=repeat))
        except TapeMiss as miss:
            episodes.append({"task": task.id, "repeat": repeat, "answer": "", "error": str(miss)})
        if episodes_digest(episodes[-1:]) != episodes_digest([stored[repeat - 1].get(task.id, {})]):
            cause = episodes[-1]["error"] or "its episode is not the stored one."
            differing.append(f"Task {play_name(task.id, repeat)}: {cause}")
    if not differing and episodes_digest(episodes) != header["digest"]:
        differing.append(f"The run's stored digest is {header['digest']}.")
    # The tape has the judge's verdicts on the stored answers alone.
    named = None if differing else header.get("judge")
    judge = Judge(Absent(named), player.tape, run_format=header["format"]) if named else None
    scores = score_episodes(tasks, by_repeat(episodes, len(stored)), judge, scored_as(header))
    return RunResult.of(episodes, scores, differing, header)
