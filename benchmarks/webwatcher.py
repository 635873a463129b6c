"""Browse tasks with the laptop VLM in two worlds, and how fast the oracle makes trajectories."""

import shutil
import sys
import time

from shared_data import workspace

from stillweb.evaluation import RunSettings, generate_tasks, replay, run, write_trajectories

FOLDER = workspace("webwatcher")


def episodes():
    for name, world in (("two real sites", workspace("countries-world")), ("atlas", "atlas")):
        folder = FOLDER / f"{name} browse"
        generate_tasks(world, "browse", 10, folder / "tasks.jsonl", seed=1)
        oracle = run(world, folder / "tasks.jsonl", folder / "oracle", RunSettings(agent="oracle"))
        settings = RunSettings(agent="webwatcher", profile="laptop", limit=1, threads=1)
        result = run(world, folder / "tasks.jsonl", folder / "run", settings)
        calls, replays = result.scores.overall.mean_tool_calls, not replay(folder / "run").differing
        print(f"{name}, browse: oracle {oracle.metrics}, VLM {result.metrics}", end=", ")
        print(f"failed {len(result.failed)}, calls {calls}, replays {replays}", flush=True)


def trajectories():
    tasks, out = FOLDER / "many/tasks.jsonl", FOLDER / "many/taught"
    shutil.rmtree(out, ignore_errors=True)
    started = time.monotonic()
    generate_tasks("fiction:seed=1,entities=1500", "browse", 1400, tasks, seed=1)
    drawn = time.monotonic()
    settings = RunSettings(agent="webwatcher", model="oracle", profile="gpu")
    report = write_trajectories("fiction:seed=1,entities=1500", tasks, out, settings)
    print(report, f"world and tasks {drawn - started:.0f} s, trajectories {time.monotonic() - drawn:.0f} s")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("trajectories", "episodes"):
        {"episodes": episodes, "trajectories": trajectories}[part]()
