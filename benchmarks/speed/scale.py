"""Building and opening a large snapshot."""

import tempfile
import time

from .measuring import in_a_process, snapshot

_OPEN = """
import sys, time, json
from stillweb.simulator import Web
web = Web.open(sys.argv[1])
assert len(web.search("bax dex kaborix")) == 10 and len(web.graph.facts("https://kg.test/e7")) == 9
ready = time.time()
import psutil
from speed import corpora
for query in corpora.queries("zipf"):
    web.search(query)
memory = psutil.Process().memory_info()
print(json.dumps([ready, (memory.rss - memory.shared) / 1e6]))
"""


def _opened(folder, **variables):
    started = time.time()
    ready, private = in_a_process(_OPEN, folder, **variables)
    return ready - started, private


def scale(name):
    folder, cost = snapshot(name)
    with tempfile.TemporaryDirectory() as empty:
        cold = _opened(folder, NUMBA_CACHE_DIR=empty)[0]
        warm, private = sorted(_opened(folder, NUMBA_CACHE_DIR=empty) for _ in range(3))[1]
    return {
        "build": cost,
        "first search and facts, seconds": {"warm": warm, "cold": cold},
        "private MB": private,
    }
