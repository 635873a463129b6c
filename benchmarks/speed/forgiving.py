"""The `web` ranker beside `hybrid`, and what its index costs."""

import shutil
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

from stillweb import Web
from stillweb.common.files import cache_folder
from stillweb.simulator.encoders.lazy import INT8_MINILM, MINILM, LazyEncoder
from stillweb.simulator.text.rankers import Bm25Ranker, DenseRanker, FusedRanker

from . import corpora
from .measuring import ONE_THREAD, in_a_process, seconds, snapshot, watched

_WARMING, _QUERIES = 20, 200
_SEARCH = "import json, sys; from speed.forgiving import searches; print(json.dumps(searches(sys.argv[1])))"


def _hybrid(spec, opened):
    """It scans as many vectors as its own index would hold, which would take hours to encode in float64."""
    dense = DenseRanker(opened.web_index.get().page_vectors, LazyEncoder(spec, "text"))
    return FusedRanker(Bm25Ranker(opened.text_index), dense)


def searches(name):
    """The rankers take turns on each query, and no query comes twice."""
    web, times = Web.open(snapshot(name)[0]), {}
    rankers = {
        "web": "web",
        "hybrid": partial(_hybrid, MINILM),
        "hybrid, int8": partial(_hybrid, INT8_MINILM),
    }
    for kind, queries in (("keywords", corpora.queries(name)), ("claims", corpora.queries("scifact"))):
        for query in list(dict.fromkeys(queries))[: _WARMING + _QUERIES]:
            for label, ranker in rankers.items():
                took = seconds(partial(web.search, query, ranker=ranker))
                times.setdefault(f"{label}, {kind}", []).append(1000 * took)
    ordered = {label: sorted(each[_WARMING:]) for label, each in times.items()}
    return {label: [statistics.median(each), each[int(0.95 * len(each))]] for label, each in ordered.items()}


def deriving(name):
    """With no passage in the cache, unless the corpus is of SciFact's sentences."""
    world = name if name == "atlas" else snapshot(name)[0]
    folder = cache_folder("web") / Web.open(world).id
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory() as empty:
        for kept in cache_folder("web").parent.iterdir():
            if kept.is_dir() and (name.startswith("mixed") or kept.name != "work"):
                (Path(empty) / kept.name).symlink_to(kept)
        search = (sys.executable, "-m", "stillweb.cli", "search", world, "a", "--ranker", "web")
        cost = watched("env", f"STILLWEB_CACHE={empty}", *search)
    passages = {each: (folder / f"passage_{each}").stat().st_size for each in ("rows.u32", "vectors.i8")}
    return cost | {
        "passages": passages["rows.u32"] // 4,
        "distinct": passages["vectors.i8"] // INT8_MINILM.dimensions,
        "MB on disk": sum(each.stat().st_size for each in folder.rglob("*") if each.is_file()) / 1e6,
    }


def forgiving(name):
    return {"ms, median and 95th centile": in_a_process(_SEARCH, name, **ONE_THREAD)}
