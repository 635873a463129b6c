"""`stillweb serve` under 120 clients, with wrk, and a call under `exec`."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import httpx
from load import serially, under_load

from . import corpora
from .measuring import seconds, snapshot

_SECONDS, _ROUNDS = 2, 7
_STILLWEB = (sys.executable, "-m", "stillweb.cli")
_ROUTES = {
    "Serper": lambda query: ("/serper/search", {"q": query}),
    "SerpApi": lambda query: (f"/serpapi/search?{urlencode({'engine': 'google', 'q': query})}", None),
    "retrieve": lambda query: ("/retrieve", {"queries": [query], "topk": 3, "return_scores": True}),
}
_SCRIPT = """
local requests, at = {}, 0
function init()
  for _, each in ipairs({%s}) do
    local path, body = each[1], each[2]
    local headers = body and {["Content-Type"] = "application/json"}
    table.insert(requests, wrk.format(body and "POST" or "GET", path, headers, body))
  end
end
function request() at = at %% #requests + 1; return requests[at] end
"""
_AGENT = """
import json, statistics, sys, time, requests
queries = iter(json.load(sys.stdin))
def call(client):
    started = time.perf_counter()
    client.post("https://google.serper.dev/search", json={"q": next(queries)}).raise_for_status()
    return 1000 * (time.perf_counter() - started)
clients = {"on a kept connection": requests.Session(), "on a new connection": requests}
print(json.dumps({name: statistics.median(call(each) for _ in range(200)) for name, each in clients.items()}))
"""


@contextmanager
def _served(world, *options):
    command = [*_STILLWEB, "serve", str(world), "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def _script(path, requests):
    rows = ([target, json.dumps(body)] if body else [target] for target, body in requests)
    path.write_text(_SCRIPT % ",".join(f"{{{','.join(map(repr, row))}}}" for row in rows))
    return path


def _rate(url, *options):
    command = ["wrk", "-t1", "-c120", f"-d{_SECONDS}s", *options, url]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in report and "errors" not in report, report
    time.sleep(0.2)  # The server still answers what wrk left behind.
    return float(re.search(r"Requests/sec: +(\S+)", report)[1])


def _rates(one, two, queries):
    """Each one's rate in every round. They take turns, so that a busy spell hits them all."""
    with tempfile.TemporaryDirectory() as folder:
        scripts = {name: _script(Path(folder, name), map(route, queries)) for name, route in _ROUTES.items()}
        loads = {"health": (f"{one}/health",)} | {name: (one, "-s", each) for name, each in scripts.items()}
        loads |= {
            "health, 2 workers": (f"{two}/health",),
            "Serper, 2 workers": (two, "-s", scripts["Serper"]),
        }
        rounds = [[_rate(*each) for each in loads.values()] for _ in range(1 + _ROUNDS)]
    return dict(zip(loads, zip(*rounds[1:], strict=True), strict=True))  # The first round warms up.


def _shares(rates, of):
    shares = sorted(each / other for each, other in zip(rates, of, strict=True))
    return {"least": shares[0], "median": statistics.median(shares), "most": shares[-1]}


def _under_exec(world, queries):
    """The median of a Serper search by `requests` over TLS, the client's own work included."""
    command = [*_STILLWEB, "exec", str(world), "--", sys.executable, "-c", _AGENT]
    done = subprocess.run(command, input=json.dumps(queries), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


def serving(name):
    world, queries = snapshot(name)[0], corpora.queries(name)
    requests = [route(query) for query in corpora.queries(name, seed=3) for route in _ROUTES.values()]
    with _served(world) as one, _served(world, "--workers", "2") as two:
        rates, serial = _rates(one, two, queries), serially(one, requests)
        servers = {"1 worker": one, "2 workers": two}
        loaded = {label: under_load(url, requests, serial, 5) for label, url in servers.items()}
    assert not any(each["errors"] or each["differing"] for each in loaded.values()), loaded
    return {
        "requests a second": {label: statistics.median(each) for label, each in rates.items()},
        "share of health": {label: _shares(rates[label], rates["health"]) for label in _ROUTES}
        | {"Serper, 2 workers": _shares(rates["Serper, 2 workers"], rates["health, 2 workers"])},
        "under load, beside a serial run": loaded,
        "a call under exec, ms": _under_exec(world, queries),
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
