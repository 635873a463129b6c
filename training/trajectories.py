"""`trajectories`: a teacher's run, replayed into chat messages with pictures."""

import json
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..agents.models.base import Turn, as_messages
from ..common.errors import StillwebError, check_count, require
from ..common.files import claimed, write_json, write_rows
from ..common.progress import progress
from ..corpus.pictures import to_png
from ..runs.episodes import episodes_digest
from ..runs.folder import RunFolder
from ..runs.models import has_model
from ..runs.replay import replayer
from ..runs.run import run
from ..runs.settings import PathLike, RunSettings
from ..tasks.task import Task
from .screening import FILTERS, rejection, side_of

SUMMARY = "trajectories.json"
TRAJECTORIES_FORMAT = 1
SIDES = ("train", "test")
_ROWS_A_GROUP = 100


@dataclass(frozen=True)
class TrajectoryReport:
    trajectories: dict[str, int]
    """For `train` and `test`."""
    rows: dict[str, int]
    rejected: dict[str, int]


def write_trajectories(
    snapshot: PathLike,
    tasks: PathLike,
    out: PathLike,
    settings: RunSettings,
    *,
    least_calls: int = 3,
    test_share: float = 0.1,
) -> TrajectoryReport:
    """Make training data from a teacher's episodes. Called again, it resumes the teacher's run.

    Args:
        snapshot: A snapshot's folder, a pack, or the name of a built-in world.
        tasks: A task file.
        out: The folder for the data.
        settings: The agent whose format to write, and its model. The model is the teacher, and may be
            "oracle".
        least_calls: An episode with fewer tool calls is rejected.
        test_share: The share of the entities that is held out for testing.

    Returns:
        How many trajectories and rows were written, and what was rejected.

    Raises:
        StillwebError: An input or a setting is bad.
        MissingExtra: The `parquet` extra is not installed.
    """
    require("parquet", "Writing trajectories", "pyarrow")
    check_count("The least number of calls", least_calls)
    if not 0 <= test_share < 1:
        raise StillwebError(f"The test share must be from 0 to below 1, not {test_share}.")
    if not has_model(settings):
        raise StillwebError(
            "Name the agent whose format to write. The oracle teaches it with --model oracle."
        )
    if settings.repeats > 1 or str(settings.agent_settings.get("native_tools", False)).lower() != "false":
        raise StillwebError("Trajectories are written from one repeat, and in the agent's own tags.")
    folder = Path(out)
    with claimed(folder, "folder of trajectories", SUMMARY):
        if not (folder / SUMMARY).exists():
            write_json(folder / SUMMARY, {"format": TRAJECTORIES_FORMAT})
        result, played = run(snapshot, tasks, folder / "run", settings), RunFolder(folder / "run")
        right, stored = {mark.task for mark in result.scores.marks if mark.correct}, played.episodes()
        rejected = Counter(dict.fromkeys(FILTERS, 0))
        sides = {task.id: side_of(task, test_share, settings.seed) for task in played.tasks()}
        kept: dict[str, list[Task]] = {side: [] for side in SIDES}
        for task in played.tasks():
            cause, side = rejection(task, stored[task.id], task.id in right, least_calls), sides[task.id]
            if cause or side is None:
                rejected[cause or "crosses the split"] += 1
            else:
                kept[side].append(task)
        if not any(kept.values()):
            counts = ", ".join(f"{name} {count}" for name, count in rejected.items() if count)
            raise StillwebError(
                f"No episode passed the filters: {counts}. {next(iter(result.failed.values()), '')}"
            )
        rows = _write_data(folder / "data", played, snapshot, kept)
        _write_tasks(folder / "tasks", played, sides)
        report = TrajectoryReport({side: len(each) for side, each in kept.items()}, rows, dict(rejected))
        about = {
            name: played.header()[name] for name in ("agent", "profile", "model", "snapshot_id", "digest")
        }
        write_json(folder / SUMMARY, {"format": TRAJECTORIES_FORMAT} | about | asdict(report))
    return report


def _write_tasks(folder: Path, played: RunFolder, sides: dict[str, str | None]) -> None:
    """Whatever the teacher made of them, so that a score on the test side is fair."""
    for side in SIDES:
        write_rows(
            folder / f"{side}.jsonl", (task.row() for task in played.tasks() if sides[task.id] == side)
        )
    if played.pictures.is_dir():
        shutil.copytree(played.pictures, folder / "pictures", dirs_exist_ok=True)


def _whole_conversations(exchanges: Sequence[tuple[Turn, ...]]) -> list[tuple[Turn, ...]]:
    """Without those that a later one goes on from."""
    return [
        each
        for place, each in enumerate(exchanges)
        if each[-1].text and not any(later[: len(each)] == each for later in exchanges[place + 1 :])
    ]


def _schema() -> Any:
    import pyarrow as arrow

    text, listed = arrow.string(), arrow.list_
    message = arrow.struct({"role": text, "content": listed(arrow.struct({"type": text, "text": text}))})
    pictures = listed(arrow.struct({"bytes": arrow.binary(), "path": text}))
    # By this, `datasets` decodes the pictures.
    features = {"info": {"features": {"images": {"feature": {"_type": "Image"}, "_type": "List"}}}}
    return arrow.schema(
        {"task": text, "messages": listed(message), "images": pictures}, {"huggingface": json.dumps(features)}
    )


def _write_data(
    folder: Path, played: RunFolder, snapshot: PathLike, kept: dict[str, list[Task]]
) -> dict[str, int]:
    """Each episode is played again from its tape, and must come out the same."""
    import pyarrow as arrow
    from pyarrow.parquet import ParquetWriter

    player, stored, counts = replayer(played, snapshot), played.episodes(), dict.fromkeys(SIDES, 0)
    folder.mkdir(exist_ok=True)
    for side, tasks in kept.items():
        path, draft, rows = folder / f"{side}.parquet", folder / f".{side}", []
        if not tasks:
            path.unlink(missing_ok=True)
            continue
        with ParquetWriter(draft, _schema()) as writer:
            for task in progress(tasks, f"Writing {side}"):
                exchanges: list[tuple[Turn, ...]] = []
                if episodes_digest([player.play(task, exchanges)]) != episodes_digest([stored[task.id]]):
                    raise StillwebError(f"Task {task.id} does not replay as it was played.")
                for turns in _whole_conversations(exchanges):
                    images = [{"bytes": to_png(each), "path": None} for turn in turns for each in turn.images]
                    rows.append({"task": task.id, "messages": as_messages(turns), "images": images})
                if len(rows) >= _ROWS_A_GROUP or task is tasks[-1]:
                    writer.write_table(arrow.Table.from_pylist(rows, _schema()))
                    counts[side], rows = counts[side] + len(rows), []
        draft.replace(path)
    return counts
