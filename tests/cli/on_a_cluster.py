"""Run in a network namespace by test_cluster.py: each command in one process, and then on two Ray nodes.

Give it an image encoder's name to use a real one in place of the colours that stand in for it.
"""

import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from stillweb.simulator.encoders import lazy, remote
from stillweb.simulator.images.basic import colour_and_layout


class Colours:
    revision = "1"

    def embed(self, inputs, role):
        return np.stack([colour_and_layout(each) if role == "image" else np.ones(256) for each in inputs])


def encoded(*job, encode=remote._encoded):
    """A worker imports this module to find it, and so gets the stand-in too."""
    return encode(*job)


load = lazy._load
lazy._load = lambda name, *rest: Colours() if name == "colours" else load(name, *rest)


def agent(question, web, model):
    """Its third episode kills its worker, once."""
    if "ray" in sys.modules and question.id == "3" and not Path(os.environ["KILLED"]).exists():
        Path(os.environ["KILLED"]).touch()
        os._exit(9)
    seen = web.reverse_search(web.crop(question.images[0], (0, 0, 40, 30)))[0]
    return f"{seen.title} {model.run_python(f'{question.id} * 2')['value']}"


def kill_a_busy_worker(killed):
    while not killed:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if not killed and "ray::_apply" in " ".join(process.cmdline()):
                    process.kill()
                    killed.append(process.pid)
        threading.Event().wait(0.1)


def outcomes(name, address):
    from stillweb.evaluation import RunSettings, ablate, replay, run
    from stillweb.simulator import build

    os.environ["STILLWEB_CACHE"] = str(Path(f"{name}-cache").resolve())
    built = build(
        "in/recipe.toml",
        f"{name}-world",
        image_encoder=[*sys.argv[1:], "colours"][0],
        batch_size=1,
        ray=address,
    )
    settings = RunSettings(agent="on_a_cluster:agent", model="none", conditions={"drift": 0.2}, ray=address)
    result = run(f"{name}-world", "tasks.jsonl", f"{name}-run", settings)
    assert not result.failed and not replay(f"{name}-run").differing, result.failed
    ablate("plan.toml", f"{name}-study", ray=address)
    files = (f"{name}-run/tape.jsonl", f"{name}-study/results.csv")
    return [built.id, len(built.skipped), result.digest, *(Path(each).read_text() for each in files)]


def main():
    remote._encoded = encoded
    alone, killed = outcomes("alone", None), []
    from ray.cluster_utils import Cluster

    options = {"num_cpus": 1, "object_store_memory": 10**8}
    cluster = Cluster(initialize_head=True, head_node_args=options | {"include_dashboard": False})
    try:
        cluster.add_node(**options)
        threading.Thread(target=kill_a_busy_worker, args=(killed,), daemon=True).start()
        print(json.dumps([alone, outcomes("spread", cluster.address), killed]))
    finally:
        cluster.shutdown()
