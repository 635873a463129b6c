"""What earlier releases stored must open and give the same results. Never regenerate these files."""

import json

import pytest

from helpers import TESTS, every_tool_digest, python
from stillweb.simulator import Web
from stillweb.simulator.verification import verify

STORED = TESTS / "stored/format-1"


def test_the_snapshot_gives_the_same_results():
    assert every_tool_digest(Web.open(STORED / "harbour", image_ranker="basic")) == "ef14ac2a1f9a7adf"


@pytest.mark.models
def test_the_snapshot_passes_every_probe():
    verdict = verify(STORED / "harbour")
    assert (verdict.problems, verdict.unchecked) == ((), ())


@pytest.mark.parametrize("run", ["laptop-vlm", "scripted", "scripted-direct"])
def test_runs_replay_without_torch(run):
    code = (
        "import sys; from stillweb.evaluation import replay; result = replay(sys.argv[1])\n"
        "print(result.digest, *result.differing, *result.failed, 'torch' in sys.modules)"
    )
    assert (
        python(code, STORED / run)
        == json.loads((STORED / run / "run.json").read_bytes())["digest"] + " False"
    )
