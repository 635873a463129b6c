"""Run in a network namespace by test_cluster.py: each command in one process, and then on two Ray nodes."""

import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil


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
        threading.Event().wait(0.05)


def outcomes(name, address):
    from stillweb.evaluation import RunSettings, ablate, replay, run
    from stillweb.simulator import build

    os.environ["STILLWEB_CACHE"] = str(Path(f"{name}-cache").resolve())
    built = build("in/recipe.toml", f"{name}-world", image_encoder="model", batch_size=1, ray=address)
    settings = RunSettings(agent="on_a_cluster:agent", model="none", conditions={"drift": 0.2}, ray=address)
    result = run(f"{name}-world", "tasks.jsonl", f"{name}-run", settings)
    assert not result.failed and not replay(f"{name}-run").differing, result.failed
    ablate("plan.toml", f"{name}-study", ray=address)
    files = (f"{name}-run/tape.jsonl", f"{name}-study/results.csv")
    return [built.id, len(built.skipped), result.digest, *(Path(each).read_text() for each in files)]


if __name__ == "__main__":
    from tiny_models import save_seeded_siglip

    save_seeded_siglip("model")
    alone, killed = outcomes("alone", None), []
    from ray.cluster_utils import Cluster

    options = {"num_cpus": 1, "object_store_memory": 10**8}
    cluster = Cluster(initialize_head=True, head_node_args=options | {"include_dashboard": False})
    try:
        cluster.add_node(**options)
        threading.Thread(target=kill_a_busy_worker, args=(killed,), daemon=True).start()
        cluster.connect()
        print(json.dumps([alone, outcomes("spread", cluster.address), killed]))
    finally:
        cluster.shutdown()
