"""`ablate`: make every run of a plan, then compare them."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from ...agents.tape import read_tape, reusable
from ...corpus.files import claimed, write_json
from ...corpus.workers import connected
from ..generation.generate import generate_tasks
from ..loading import Shared
from ..playing import agent_for
from ..run_folder import RunFolder
from ..running import run_sharing
from ..settings import PathLike
from .arms import ABLATION, ABLATION_FORMAT
from .comparing import Comparison, compare
from .plan import Generated, Plan, Variant, fingerprint, read_plan

RESULTS = ("results.csv", "results.md", "results.tex", "results.html", "plot.svg", "plot.png")
_log = logging.getLogger("stillweb")


def ablate(plan: PathLike, out: PathLike, *, metric: str = "accuracy", ray: str | None = None) -> Comparison:
    """Run the plan's grid into the folder `out`. Called again, it plays only what is missing or failed."""
    grid, folder = read_plan(Path(plan)), Path(out)
    for variant in grid.variants:
        agent_for(variant.settings.agent, variant.settings.agent_settings, "gpu", [])
    with claimed(folder, "ablation", ABLATION), connected(ray):
        names = [[_folder_name(variant, seed) for seed in grid.seeds] for variant in grid.variants]
        arms = [
            {"name": variant.name, "factors": list(variant.factors.items()), "runs": runs}
            for variant, runs in zip(grid.variants, names, strict=True)
        ]
        write_json(folder / ABLATION, {"format": ABLATION_FORMAT, "arms": arms})
        tasks, shared = _task_file(grid, folder), Shared()
        for run in (folder / "runs").glob("*"):
            shared.calls |= reusable(read_tape(RunFolder(run).tape))
        cells = [(variant, seed) for variant in grid.variants for seed in grid.seeds]
        for number, (variant, seed) in enumerate(cells, 1):
            _log.info("Run %d of %d: %s, seed %d", number, len(cells), variant.name, seed)
            run = folder / "runs" / _folder_name(variant, seed)
            run_sharing(grid.snapshot, tasks, run, replace(variant.seeded(seed), ray=ray), shared)
        comparison = compare(folder, metric=metric)
        for name in RESULTS:
            comparison.write(folder / name)
    return comparison


def _folder_name(variant: Variant, seed: int) -> str:
    """It follows from the settings, so a plan may grow or change and keep its finished runs."""
    agent = re.sub("[^A-Za-z0-9]+", "-", variant.settings.agent)[:30]
    return f"{agent}-{fingerprint(variant.seeded(0))[:10]}-seed{seed}"


def _task_file(grid: Plan, folder: Path) -> Path:
    wanted = grid.tasks
    if not isinstance(wanted, Generated):
        return wanted
    path = folder / f"tasks-{re.sub('[^a-z0-9]', '', wanted.kind)}-{wanted.n}-{wanted.seed}.jsonl"
    if not path.exists():
        made = generate_tasks(grid.snapshot, wanted.kind, wanted.n, path, seed=wanted.seed)
        if made.shortfall:
            _log.warning("There are fewer than %d tasks: %s", wanted.n, made.shortfall)
    return path
