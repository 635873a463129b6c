import json
import os
import sys
from contextlib import ExitStack
from importlib.util import find_spec

import httpx
import pytest

from helpers import FICTION, TESTS, encoded, offline, pennant, serving, write, write_harbour, write_rows
from stillweb.serving.app import App
from stillweb.simulator import Web, build, kernels
from stillweb.simulator.builder import extraction


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("ray") and not os.environ.get("CI"), reason="needs the 'ray' extra")
def test_two_nodes_give_the_same_id_and_digest_though_workers_are_killed(tmp_path):
    write_harbour(tmp_path / "in")
    write(tmp_path / "in/site/broken.html", b"\0\0<p>")
    write(tmp_path / "own.png", encoded(pennant("blue", (60, 40))))
    write_rows(tmp_path / "tasks.jsonl", [{"question": "?", "answer": "a", "images": ["own.png"]}] * 6)
    plan = f'snapshot = "{FICTION}"\ntasks = {{ kind = "level1", n = 4 }}\nagent = "rule-based"\n'
    write(tmp_path / "plan.toml", plan + "grid.conditions.drift = [0, 1]")
    done = offline(
        sys.executable,
        "-c",
        "import on_a_cluster; on_a_cluster.main()",
        cwd=tmp_path,
        KILLED=tmp_path / "killed",
        PYTHONPATH=os.pathsep.join(map(str, (TESTS, TESTS / "cli"))),
        HOME=tmp_path,
        RAY_USAGE_STATS_ENABLED=0,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    alone, spread, killed = json.loads(done.stdout.splitlines()[-1])
    assert alone == spread and alone[1] == 1 and '"encoder"' in alone[3]
    assert killed and (tmp_path / "killed").exists()


def test_extraction_on_every_core_gives_the_same_id(harbour, tmp_path, monkeypatch):
    monkeypatch.setenv("STILLWEB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("STILLWEB_CORES", "2")
    monkeypatch.setattr(extraction, "_DONE_HERE_FIRST", 0)
    monkeypatch.setattr("stillweb.corpus.readers.html._extract", None)  # So it must happen elsewhere.
    assert build(write_harbour(tmp_path / "in"), tmp_path / "out", image_encoder="none").id == harbour.id


def test_replicas_share_uploads_and_the_quick_route_gives_the_same_bytes(
    harbour_folder, tmp_path, monkeypatch
):
    with ExitStack() as stack:
        clients = []
        for large in (kernels.LARGE, 0):
            monkeypatch.setattr(kernels, "LARGE", large)
            web = Web.open(harbour_folder, image_ranker="basic", uploads=tmp_path)
            web.search("a")
            clients.append(
                stack.enter_context(httpx.Client(timeout=60, base_url=stack.enter_context(serving(App(web)))))
            )
        handle = clients[0].post("/api/upload", content=encoded(pennant("blue", (60, 40)))).json()["image"]
        assert "Tern" in clients[1].post("/api/reverse_search", json={"image": handle}).json()[0]["title"]
        for asked in (
            {"query": "ferry Orvik"},
            {"query": "서울", "k": "1"},
            {"query": "ferry -Tern"},
            {"k": 0},
        ):
            usual, quick = (each.post("/api/web_search", json=asked) for each in clients)
            assert (usual.status_code, usual.content) == (quick.status_code, quick.content) and len(
                usual.content
            ) > 2
