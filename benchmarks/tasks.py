"""Generate tasks of each kind, and check them with the oracle.

python benchmarks/tasks.py [atlas] [countries-world]

The second world is built by countries_world.py.
"""

import shutil
import sys
import time

from shared_data import workspace

from stillweb.evaluation import RunSettings, generate_tasks, run

COUNTS = {"atlas": 200, "countries-world": 50}

for world in sys.argv[1:] or COUNTS:
    snapshot, folder = "atlas" if world == "atlas" else workspace(world), workspace(f"tasks-{world}")
    shutil.rmtree(folder, ignore_errors=True)
    for kind in ("level1", "level2", "level3", "branch"):
        started, tasks = time.monotonic(), folder / f"{kind}.jsonl"
        made = generate_tasks(snapshot, kind, COUNTS[world], tasks, seed=1)
        seconds = time.monotonic() - started
        print(f"{world} {kind}: {made.tasks} tasks in {seconds:.0f} s; rejected {made.rejected}")
        for withhold in (False, True):
            settings = RunSettings(agent="oracle", agent_settings={"withhold": withhold})
            result = run(snapshot, tasks, folder / f"{kind}-{withhold}", settings)
            print(f"  oracle, withhold={withhold}: {result.metrics['accuracy']:.3f}", flush=True)
