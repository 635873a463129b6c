"""What earlier releases stored must open and give the same results. Never regenerate these files."""

import json

import pytest
import requests

from helpers import TESTS, every_tool_digest, python
from stillweb.serving.interception import intercept
from stillweb.simulator import Web
from stillweb.simulator.verification import verify

STORED, SECOND = TESTS / "stored/format-1", TESTS / "stored/format-2"


def test_the_snapshot_gives_the_same_results():
    assert every_tool_digest(Web.open(STORED / "harbour", image_ranker="basic")) == "ef14ac2a1f9a7adf"


@pytest.mark.models
def test_the_snapshot_passes_every_probe():
    verdict = verify(STORED / "harbour")
    assert (verdict.problems, verdict.unchecked) == ((), ())


def test_a_pack_with_redirects_opens_and_an_http_tape_replays():
    web = Web.open(SECOND / "harbour.pack", image_ranker="basic")
    assert every_tool_digest(web) == "ef14ac2a1f9a7adf" and web.read("harbour.test/old").title == "Tern"
    with intercept(web, tape=["model.test"], tape_file=SECOND / "http-tape.jsonl"):
        body = {"messages": [{"content": [{"text": "Which lighthouse?"}]}]}
        assert "Long Anna" in requests.post("https://model.test/v1/chat/completions", json=body).text


@pytest.mark.parametrize(
    ("run", "snapshot"),
    [
        *((STORED / name, "") for name in ("laptop-vlm", "scripted", "scripted-direct")),
        *((SECOND / f"{name}-pixel-searcher", SECOND / "harbour.pack") for name in ("laptop", "scripted")),
        (TESTS / "stored/format-3/oracle-webwatcher", ""),
    ],
)
def test_runs_replay_without_torch(run, snapshot):
    code = (
        "import sys; from stillweb.evaluation import replay; result = replay(sys.argv[1], sys.argv[2])\n"
        "print(result.digest, *result.differing, *result.failed, 'torch' in sys.modules)"
    )
    assert python(code, run, snapshot) == json.loads((run / "run.json").read_bytes())["digest"] + " False"
