"""What earlier releases stored must open and give the same results. Never regenerate these files."""

import json
import shutil
from dataclasses import asdict

import pytest
import requests

from helpers import TESTS, chat_server, every_tool_digest, python, write, write_harbour, write_rows
from stillweb.common.canonical import digest
from stillweb.corpus import StillwebError
from stillweb.evaluation import RunSettings, compare, replay, run, write_report
from stillweb.serving.interception import intercept
from stillweb.simulator import Web, build
from stillweb.simulator.storage.snapshot import locate
from stillweb.simulator.storage.verification import verify
from stillweb.simulator.versions import RESULTS_VERSIONS

STORED, SECOND = TESTS / "stored/format-1", TESTS / "stored/format-2"
PARTITIONED = TESTS / "stored/format-3/partitioned.pack"
RUNS = [
    *((STORED / name, "") for name in ("laptop-vlm", "scripted", "scripted-direct")),
    *((SECOND / f"{name}-pixel-searcher", SECOND / "harbour.pack") for name in ("laptop", "scripted")),
    (TESTS / "stored/format-3/oracle-webwatcher", ""),
    # Each of these would differ under the other version of the prompts.
    *((folder, STORED / "harbour") for folder in sorted(TESTS.glob("stored/prompts-*/*"))),
]


def test_the_snapshot_gives_the_same_results():
    assert every_tool_digest(Web.open(STORED / "harbour", image_ranker="basic")) == "ef14ac2a1f9a7adf"


def test_results_version_2_gives_the_same_results_stored_and_rebuilt(tmp_path):
    pack = TESTS / "stored/results-2/harbour.pack"
    texts = (
        '"Long Anna" OR (ferry inurl:tern)',
        "intitle:(Hawaii OR phares) -filetype:pdf after:2020 before:2022",
        '"anemometer of the US navy" 747 km 51,377 1931',
        "nodejs COVID-19 Hawai'i",
        "cheval preferees Haus красными kitap",
        "القاهرة الدورى 1952",
    )
    assert verify(locate(pack)).problems == ()
    build(pack, tmp_path / "rebuilt")
    for folder in (pack, tmp_path / "rebuilt"):
        with Web.open(folder, image_ranker="basic") as web:
            results = [*map(web.search, texts), web.search_images("pennant inurl:heron")]
            assert all(results)
            assert (web.id, digest([list(map(asdict, each)) for each in results])[:16]) == (
                "efc9fd59e3a4feef8fadfa4759f14ccb",
                "ac5a456079ff9b97",
            )


def test_a_later_results_version_changes_new_snapshots_alone(tmp_path, monkeypatch):
    first = RESULTS_VERSIONS[1]
    shouting = first._replace(snippets_of=lambda *given: [e.upper() for e in first.snippets_of(*given)])
    monkeypatch.setitem(RESULTS_VERSIONS, 99, shouting)
    build(write_harbour(tmp_path / "in"), tmp_path / "new", image_encoder="none")
    assert Web.open(tmp_path / "new").search("Tern")[0].snippet.isupper()
    test_the_snapshot_gives_the_same_results()
    assert replay(STORED / "scripted").differing == ()
    monkeypatch.delitem(RESULTS_VERSIONS, 99)
    with pytest.raises(StillwebError, match="Upgrade"):
        Web.open(tmp_path / "new")


@pytest.mark.models
def test_the_snapshot_passes_every_probe():
    verdict = verify(STORED / "harbour")
    assert (verdict.problems, verdict.unchecked) == ((), ())


def test_a_partitioned_snapshot_gives_the_same_approximate_results():
    hits = Web.open(PARTITIONED).reverse_search("https://harbour.test/pictures/1.bmp")
    assert [hit.score for hit in hits] == [1_000_000, 937_446, 936_129]  # Of its four pictures.


@pytest.mark.models(extra="int8")
def test_a_snapshot_of_the_integer_encoders_gives_the_same_results():
    assert every_tool_digest(Web.open(PARTITIONED), ("dense", "hybrid")) == "a104e5de99fa3463"


def test_a_pack_with_redirects_opens_and_an_http_tape_replays():
    web = Web.open(SECOND / "harbour.pack", image_ranker="basic")
    assert every_tool_digest(web) == "ef14ac2a1f9a7adf" and web.read("harbour.test/old").title == "Tern"
    with intercept(web, tape=["model.test"], tape_file=SECOND / "http-tape.jsonl"):
        body = {"messages": [{"content": [{"text": "Which lighthouse?"}]}]}
        assert "Long Anna" in requests.post("https://model.test/v1/chat/completions", json=body).text


@pytest.mark.parametrize(("folder", "snapshot"), RUNS)
def test_runs_replay_to_their_digests(folder, snapshot):
    """In this process, since starting one takes many seconds under emulation."""
    result = replay(folder, snapshot)
    assert (result.differing, result.failed) == ((), {})
    assert result.digest == json.loads((folder / "run.json").read_bytes())["digest"]


@pytest.mark.parametrize(("folder", "snapshot"), RUNS)
def test_runs_replay_without_torch(folder, snapshot):
    code = (
        "import sys; from stillweb.evaluation import replay; result = replay(sys.argv[1], sys.argv[2])\n"
        "print(result.digest, *result.differing, *result.failed, 'torch' in sys.modules)"
    )
    assert (
        python(code, folder, snapshot) == json.loads((folder / "run.json").read_bytes())["digest"] + " False"
    )


def test_an_earlier_run_goes_on_at_its_own_version_and_is_reported(tmp_path, caplog):
    folder = shutil.copytree(TESTS / "stored/prompts-1/webwatcher", tmp_path / "run")
    rows = [
        json.loads((folder / "tasks.jsonl").read_bytes()),
        {"id": "new", "question": "?", "answer": "Tern"},
    ]
    assert "Whose pennant" in write_report(folder).read_text("utf-8")
    assert (
        "version of an agent's prompts" in compare(folder, TESTS / "stored/prompts-2/webwatcher").warnings[-1]
    )
    tasks, asked = write_rows(folder / "more.jsonl", rows), []
    with chat_server(lambda prompt, body, _: asked.append(body) or "<answer>Tern</answer>") as url:
        given = {"agent": "webwatcher", "endpoint": url, "image_ranker": "basic"}
        for _ in range(2):
            result = run(
                STORED / "harbour", tasks, folder, RunSettings(model="/ckpt/sft/checkpoint-500", **given)
            )
        with pytest.raises(StillwebError, match="model was"):
            run(STORED / "harbour", tasks, folder, RunSettings(model="/ckpt/grpo/checkpoint-500", **given))
    assert result.episodes == 2 and replay(folder) == result and "earlier prompts" in caplog.text
    assert "older than your own knowledge" not in asked[1]["messages"][0]["content"]


@pytest.mark.parametrize("name", ['"prompt_version": ', '"webwatcher": '])
def test_a_later_version_of_the_prompts_is_refused(tmp_path, name):
    header = shutil.copytree(TESTS / "stored/prompts-2/webwatcher", tmp_path / "run") / "run.json"
    write(header, header.read_text().replace(f"{name}2", f"{name}99"))
    with pytest.raises(StillwebError, match=r"version 99 .* Upgrade"):
        replay(header.parent, STORED / "harbour")
