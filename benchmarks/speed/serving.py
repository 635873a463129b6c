"""`stillweb serve` under 120 clients, with wrk; and what encoding a query costs."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

from . import corpora
from .measuring import quickest, seconds, snapshot

_SECONDS = 3
_SCRIPT = """
local requests, at = {}, 0
function init()
  for _, body in ipairs({%s}) do
    table.insert(requests, wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body))
  end
end
function request() at = at %% #requests + 1; return requests[at] end
"""


@contextmanager
def _served(world):
    command = [sys.executable, "-m", "stillweb.cli", "serve", str(world), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def _rate(url, *options):
    command = ["wrk", "-t1", "-c120", f"-d{_SECONDS}s", *options, url]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in report and "errors" not in report, report
    return float(re.search(r"Requests/sec: +(\S+)", report)[1])


def serving(name):
    with _served(snapshot(name)[0]) as url, tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "queries.lua")
        script.write_text(_SCRIPT % ",".join(repr(json.dumps({"q": each})) for each in corpora.queries(name)))
        rounds = [(_rate(f"{url}/health"), _rate(f"{url}/serper/search", "-s", script)) for _ in range(8)]
    empty, search = zip(*rounds[1:], strict=True)  # The first round warms up.
    shares = sorted(each / other for other, each in rounds[1:])
    return {
        "requests a second": {"empty route": statistics.median(empty), "search": statistics.median(search)},
        "share": {"least": shares[0], "median": statistics.median(shares), "most": shares[-1]},
    }


def lanes(world):
    """One client's text searches, alone and while eight others ask for pictures that need the encoder."""
    with _served(world) as url, httpx.Client(base_url=url, timeout=300) as client:

        def ask(tool, query):
            return 1000 * seconds(
                lambda: client.post(f"/api/{tool}", json={"query": query}).raise_for_status()
            )

        def text():
            times = sorted(ask("web_search", f"capital of Peru {n}") for n in range(300))
            return {"median": times[150], "longest": times[-1]}

        def ask_for_pictures(client_number):
            while not done.is_set():
                slow.append(
                    ask("search_images", f"a flag with {client_number} stars and {len(slow)} stripes")
                )

        ask("search_images", "a flag")
        alone, slow, done = text(), [], threading.Event()
        others = [threading.Thread(target=ask_for_pictures, args=(n,)) for n in range(8)]
        [each.start() for each in others]
        beside = text()
        done.set()
        [each.join() for each in others]
    return {
        "text alone, ms": alone,
        "text beside pictures, ms": beside,
        "a picture, ms": statistics.median(slow),
    }


def encoding(world):
    from stillweb.simulator import Web
    from stillweb.simulator.encoders.lazy import SIGLIP2, LazyEncoder

    web = Web.open(world)
    handle = web.graph.entity("Peru").images[0]
    inputs, works = {"query": "a red maple leaf", "image": web.image(handle)}, {}
    for precision in ("exact", "fast"):
        encoder = LazyEncoder(SIGLIP2, "image", precision)
        for role, item in inputs.items():
            for size in (1, 8):
                works[f"{role}, {precision}, {size} at once"] = partial(encoder.encode, [item] * size, role)
    works["reverse search for a stored picture"] = partial(web.reverse_search, handle)
    return {"ms a call": {label: 1000 * each for label, each in quickest(works, 3).items()}}
