"""Timing, and the snapshots that several measurements share."""

import json
import os
import subprocess
import sys
import time

import psutil

from . import corpora

ONE_THREAD = dict.fromkeys(
    ("STILLWEB_CORES", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def quickest(works, rounds=5):
    """The least time of each. They take turns, so that a busy spell hits them all."""
    return {
        name: min(times)
        for name, times in zip(
            works,
            zip(*([seconds(work) for work in works.values()] for _ in range(rounds)), strict=True),
            strict=True,
        )
    }


def watched(*command):
    """Its seconds, and the peak of the resident memory of all its processes, mapped files included."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(True))))
        except psutil.Error:
            continue
        time.sleep(0.2)
    assert process.returncode == 0, command
    return {"seconds": time.perf_counter() - started, "gigabytes": peak / 1e9}


def in_a_process(code, *arguments, **variables):
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        env=os.environ | variables,
        check=True,
        stdout=subprocess.PIPE,
    )
    return json.loads(done.stdout.splitlines()[-1])


def snapshot(name):
    """Its folder, and what its build took. A Zipf corpus comes with five triples a page."""
    folder, note = corpora.FOLDER / name, corpora.FOLDER / f"{name}.build.json"
    if not note.exists():
        sources = [corpora.pages_file(name)]
        sources += [corpora.triples_file(int(name[5:]))] if name.startswith("zipf") else []
        cost = watched(sys.executable, "-m", "stillweb.cli", "build", *sources, "--out", folder)
        size = sum(each.stat().st_size for each in folder.rglob("*") if each.is_file())
        note.write_text(json.dumps(cost | {"disk": size / 1e9}))
    return folder, json.loads(note.read_text())
