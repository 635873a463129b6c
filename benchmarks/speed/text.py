"""Ranking, whole searches and the building of an index, beside the peers."""

import shutil
import statistics
import time
from functools import partial

from . import corpora, engines
from .measuring import in_a_process, snapshot

_WARMING_ROUNDS, _ROUNDS, _WHOOSH_QUERIES = 2, 9, 10
_BUILD = """
import sys, time, json
from pathlib import Path
from speed import corpora, engines
from stillweb.simulator.text.indexing import write_text_index
name, engine, folder = sys.argv[1:]
pages, started = list(corpora.pages(name)), time.perf_counter()
if engine == "bm25s":
    engines.Bm25s(folder).build(pages)
else:
    write_text_index(Path(folder), [(*page, "") for page in pages], len(pages), True)
print(time.perf_counter() - started)
"""


def _ready(name, label, make):
    folder = corpora.FOLDER / f"{name}-{label}"
    done = folder.with_suffix(".done")
    if not done.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        make(folder).build(corpora.pages(name))
        done.touch()
    engine = make(folder)
    engine.open()
    return engine


def _ms_a_query(work, queries):
    started = time.perf_counter()
    results = work(queries)
    elapsed = time.perf_counter() - started
    assert len(results) > 0.95 * len(queries), work
    return 1000 * elapsed / len(queries)


def searching(name):
    """Each round has new queries, so that no cache knows them. The engines take turns on them."""
    ours = engines.Stillweb(snapshot(name)[0])
    peers = {
        label: _ready(name, label, make)
        for label, make in (
            ("bm25s", engines.Bm25s),
            ("tantivy", engines.Tantivy),
            ("whoosh", engines.Whoosh),
        )
    }
    for algorithm in ("maxscore", "block_max_maxscore", "block_max_wand"):
        peers[f"PISA {algorithm}"] = _ready(name, "pisa", partial(engines.Pisa, algorithm=algorithm))
    works = {label: each.rank for label, each in {"stillweb": ours, **peers}.items()}
    works |= {"stillweb with snippets": ours.search, "tantivy with snippets": peers["tantivy"].search}
    times = {label: [] for label in works}
    for number in range(_WARMING_ROUNDS + _ROUNDS):
        queries = corpora.queries(name, seed=2 + number)
        for label, work in works.items():
            times[label].append(
                _ms_a_query(work, queries[:_WHOOSH_QUERIES] if label == "whoosh" else queries)
            )
    return {"ms a query": {label: statistics.median(each[_WARMING_ROUNDS:]) for label, each in times.items()}}


def indexing(name):
    folder, times = corpora.FOLDER / "scratch", {}
    for label, variables in (
        ("stillweb", {}),
        ("stillweb on one core", {"STILLWEB_CORES": "1"}),
        ("bm25s", {}),
    ):
        times[label] = in_a_process(_BUILD, name, label, folder, **variables)
        shutil.rmtree(folder)
    return {"seconds": times}
