"""Ranking, whole searches and the building of an index, beside the peers."""

import shutil
from functools import partial

from . import corpora, engines
from .measuring import in_a_process, quickest, snapshot

_WHOOSH_QUERIES, _MOST_PAGES_FOR_WHOOSH = 20, 200_000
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
    write_text_index(Path(folder), pages, len(pages))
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


def searching(name):
    ours, queries = engines.Stillweb(snapshot(name)[0]), corpora.queries(name)
    peers = {
        label: _ready(name, label, make)
        for label, make in (("bm25s", engines.Bm25s), ("tantivy", engines.Tantivy))
    }
    for algorithm in ("maxscore", "block_max_maxscore", "block_max_wand"):
        peers[f"PISA {algorithm}"] = _ready(name, "pisa", partial(engines.Pisa, algorithm=algorithm))
    works = {label: partial(each.rank, queries) for label, each in {"stillweb": ours, **peers}.items()}
    works |= {"stillweb with snippets": partial(ours.search, queries)}
    works |= {"tantivy with snippets": partial(peers["tantivy"].search, queries)}
    for label, work in [*works.items()] * 2:  # This also loads and compiles what each needs.
        assert len(work()) > 0.95 * len(queries), label
    times = {label: 1000 * each / len(queries) for label, each in quickest(works).items()}
    if len(ours.web._snapshot.text_index) <= _MOST_PAGES_FOR_WHOOSH:
        few = partial(_ready(name, "whoosh", engines.Whoosh).rank, queries[:_WHOOSH_QUERIES])
        times["Whoosh"] = 1000 * quickest({"": few}, 2)[""] / _WHOOSH_QUERIES
    return {"ms a query": times}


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
