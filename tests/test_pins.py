"""What models and users are given, byte for byte. A change here needs a new version: see CONTRIBUTING.md."""

import asyncio
import json

import pytest

from helpers import FICTION, SITE, TESTS, chat_server, encoded, quay, write, write_rows
from stillweb.common.canonical import digest, sha256
from stillweb.evaluation import RunSettings, TrainingWorld, generate_tasks, run
from stillweb.serving.tools import tool_schemas
from stillweb.simulator import Web

HARBOUR = TESTS / "stored/format-1/harbour"
PINS = json.loads((TESTS / "pins.json").read_bytes())
KINDS = ("level1", "level2", "level3", "branch", "dated", "browse", "browse-hard", "ground", "segment", "vqa")
AGENTS = {
    "direct": ("direct", "gpu", {}),
    "auto": ("auto", "gpu", {}),
    **{
        f"{agent} {name}": (agent, profile, settings)
        for agent in ("interlv", "webwatcher", "pixel-searcher")
        for name, profile, settings in (("gpu", "gpu", {}), ("paper", "gpu", {"protocol": "paper"}))
    },
    "interlv local": ("interlv", "gpu", {"mode": "local", "max_iters": 2}),
    "interlv laptop": ("interlv", "laptop", {}),
    "interlv native": ("interlv", "gpu", {"native_tools": True, "max_iters": 1}),
    "interlv local native": ("interlv", "gpu", {"native_tools": True, "max_iters": 1, "mode": "local"}),
    "webwatcher laptop": ("webwatcher", "laptop", {}),
    "webwatcher native": ("webwatcher", "gpu", {"native_tools": True, "max_steps": 1}),
    "pixel-searcher stepwise": ("pixel-searcher", "gpu", {"stepwise": True}),
}


def check(name, value):
    assert digest(value)[:16] == PINS[name]


def requests_of(folder):
    rows = map(json.loads, (folder / "tape.jsonl").read_text("utf-8").splitlines())
    return [row["request"] for row in rows]


@pytest.mark.parametrize("kind", KINDS)
def test_a_seeded_task_file(kind, tmp_path):
    assert generate_tasks(FICTION, kind, 3, tmp_path / "tasks.jsonl", seed=5).tasks == 3
    check(f"tasks {kind}", sha256((tmp_path / "tasks.jsonl").read_bytes()))


@pytest.mark.parametrize("name", AGENTS)
def test_an_agents_prompts_and_patterns(name, tmp_path):
    agent, profile, settings = AGENTS[name]
    write(tmp_path / "quay.bmp", encoded(quay(), "BMP"))
    asked = {"question": "Which ferry of 14 metres sails from Orvik?", "answer": "Tern"}
    box, scene = [10, 90, 58, 122], {"image": "quay.bmp", **asked}
    rows = [{"image": SITE + "pictures/2.bmp", **asked}]
    if agent in ("direct", "auto", "pixel-searcher"):
        rows.append({"kind": "ground", "targets": [{"box": box}], **scene})
        rows.append({"kind": "vqa", "box": box, "options": ["Tern", "Skua"], "answer_index": 0, **scene})
    reply = json.dumps({"entity_name": "Tern", "action": "ANSWER", "bbox": box, "confidence": 0.5})
    call = json.dumps({"name": "web_search", "arguments": {"queries": ["Tern"], "wrong": 1}})
    replies = {"interlv": "<query>Tern ferry</query>", "webwatcher": f"<tool_call>{call}</tool_call>"}
    offered = set()

    def respond(prompt, body, headers):
        offered.add(digest(body.get("tools")))
        return replies.get(agent, reply)

    with chat_server(respond) as url:
        given = {"model": "m", "endpoint": url, "boxes": "pixels", "image_ranker": "basic"}
        chosen = RunSettings(agent=agent, profile=profile, agent_settings=settings, **given)
        result = run(HARBOUR, write_rows(tmp_path / "tasks.jsonl", rows), tmp_path / "run", chosen)
    assert result.failed == {}
    check(f"prompts {name}", [result.digest, requests_of(tmp_path / "run"), sorted(offered)])


@pytest.mark.parametrize(
    ("agent", "kind"),
    [("webwatcher", "browse"), ("interlv", "branch"), ("pixel-searcher", "ground"), ("direct", "vqa")],
)
def test_what_the_oracle_teaches(agent, kind, tmp_path):
    generate_tasks(FICTION, kind, 2, tmp_path / "tasks.jsonl", seed=5)
    settings = RunSettings(agent=agent, model="oracle", profile="gpu")
    result = run(FICTION, tmp_path / "tasks.jsonl", tmp_path / "run", settings)
    assert result.failed == {}
    check(f"taught {agent}", [result.digest, requests_of(tmp_path / "run")])


def test_the_tools_for_function_calling():
    check("tool schemas", [tool_schemas(style) for style in ("openai", "responses", "anthropic")])


def test_the_tools_over_mcp():
    mcp = pytest.importorskip("mcp")
    from stillweb.serving.mcp_server import mcp_server

    async def listed():
        async with mcp.Client(mcp_server(Web.open(HARBOUR))) as client:
            return [[e.name, e.description, e.input_schema] for e in (await client.list_tools()).tools]

    check("mcp tools", asyncio.run(listed()))


@pytest.mark.models
def test_the_tools_that_trl_offers(tmp_path):
    import inspect

    from transformers.utils import get_json_schema

    tasks = write_rows(tmp_path / "tasks.jsonl", [{"question": "?", "answer": "Tern"}])
    environment = TrainingWorld(Web.open(HARBOUR, image_ranker="basic"), tasks).environment()
    methods = inspect.getmembers(environment, inspect.ismethod)
    check(
        "trl tools", [get_json_schema(each) for name, each in methods if name[0] != "_" and name != "reset"]
    )
