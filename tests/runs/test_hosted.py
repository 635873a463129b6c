"""Each vendor's documented line passes a run, a judge and a resume."""

import json

import pytest

from helpers import encoded, pennant, write, write_rows
from stillweb.agents.models.hosted import backend as endpoint
from stillweb.evaluation import RunSettings, replay, run
from vendor_servers import KEY, THOUGHT, VENDORS, Anthropic, json_server, mind


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(endpoint, "RETRY_DELAYS", (0, 0))


@pytest.fixture(params=VENDORS)
def vendor(request, monkeypatch, harbour_folder, tmp_path):
    vendor = request.param()
    write(tmp_path / "flag.png", encoded(pennant("blue")))
    rows = [
        {"id": "a", "question": "Whose pennant is this?", "answer": "Tern", "image": "flag.png"},
        {"id": "b", "question": "Which ferry is blue?", "answer": "Tern"},
    ]
    tasks, (model, url, variables) = write_rows(tmp_path / "tasks.jsonl", rows), vendor.line
    with json_server(vendor) as server:
        for name, value in variables.items():
            monkeypatch.setenv(name, value.format(server.url))
        given = {"model": model, "endpoint": url and url.format(server.url), "image_ranker": "basic"}
        vendor.run = lambda **more: run(harbour_folder, tasks, tmp_path / "run", RunSettings(**given | more))
        yield vendor


def test_a_run_a_judge_and_a_resume(vendor, tmp_path, caplog):
    settings = {"agent": "webwatcher", "agent_settings": {"synthesis": False}, "judge": vendor.line[0]}
    vendor.down_for = "Which ferry"
    first = vendor.run(**settings)
    assert (list(first.failed), first.metrics) == (["b"], {"accuracy": 0.5})
    vendor.down_for, before = None, len(vendor.bodies)
    result = vendor.run(**settings)
    assert (result.failed, result.metrics) == ({}, {"accuracy": 1.0})
    assert not any("Whose pennant" in json.dumps(each) for each in vendor.bodies[before:])
    assert replay(tmp_path / "run") == result

    usage, header = result.scores.overall.usage, json.loads((tmp_path / "run/run.json").read_bytes())
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (4, 400, 4 * (THOUGHT + 10))
    assert (usage.cost > 0) == (vendor.key is not None) == (usage.unpriced == 0)
    refuses = list(getattr(vendor, "refuses", ()))
    assert list(header["model_details"].get("left_out", ())) == refuses
    assert sum("leaves that out" in each for each in caplog.messages) == 4 * len(refuses), (
        "two runs, two roles"
    )
    stored = "".join(each.read_text("utf-8") for each in (tmp_path / "run").glob("*.json*"))
    assert KEY not in stored and "127.0.0.1" not in stored and "/models/" not in stored


@pytest.mark.parametrize(
    "settings",
    [{"agent": "webwatcher", "set": {"synthesis": False}}, {"agent": "interlv", "set": {"memory": False}}],
)
def test_native_tool_calling(vendor, tmp_path, settings):
    result = vendor.run(agent=settings["agent"], agent_settings=settings["set"] | {"native_tools": True})
    assert (result.failed, result.metrics) == ({}, {"accuracy": 1.0})
    assert result.scores.overall.mean_tool_calls == 1 and replay(tmp_path / "run") == result
    last = json.dumps(vendor.bodies[-1])
    assert '"required": ["query"]' in last and "<tool_call>" not in last and "<query>" not in last
    assert "base64" in last, "the pictures that the call found"


@pytest.mark.parametrize("kind", VENDORS)
def test_the_mocks_replies_are_what_the_clients_expect(kind):
    from anthropic.types import Message
    from openai.types.chat import ChatCompletion

    for tools in ([], [{}]):
        body = {"model": "m", "messages": [], "tools": tools}
        parsed = (Message if kind is Anthropic else ChatCompletion).model_validate(
            kind().reply(body, mind(body), False)
        )
        assert "Tern" in parsed.model_dump_json()
