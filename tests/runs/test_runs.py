import json
import re
import shutil
import subprocess
import sys
import threading

import pytest

from helpers import chat_server, encoded, environment, pennant, write, write_rows
from stillweb.corpus import StillwebError
from stillweb.evaluation import RunSettings, replay, run
from stillweb.tasks.formats.reading import read_tasks

TASKS = [
    {"id": 1, "question": "Find marker1", "answer": "The Buoy!", "evidence": ["gold:evidence"]},
    {"id": 2, "question": "Find marker2", "answer": "gold answer", "images": ["in/flag.png"]},
    {"id": 3, "question": "Find marker3", "answer": "float", "aliases": ["buoy"]},
    {"id": 4, "question": "Find marker4"},
]


class Server:
    """Searches, computes, then answers. `fail` makes it refuse a prompt."""

    def __init__(self):
        self.prompts, self.fail = [], lambda prompt: False

    def __call__(self, prompt, body, headers):
        self.prompts.append(prompt)
        if self.fail(prompt):
            return 400, "refused"
        if "Latest results" in prompt or prompt == "Say yes.":
            return "<done>buoy</done>"
        return f"<query>{re.search('marker.', prompt)[0]}</query><code>1 + 1</code>"


@pytest.fixture
def server():
    respond = Server()
    with chat_server(respond) as respond.url:
        yield respond


@pytest.fixture
def tasks(tmp_path):
    write(tmp_path / "in/flag.png", encoded(pennant("red", (50, 50))))
    return write_rows(tmp_path / "tasks.jsonl", TASKS)


@pytest.fixture
def start(harbour_folder, tasks, tmp_path, server):
    def start(out="run", **changes):
        given = {
            "model": "m",
            "endpoint": server.url,
            "image_ranker": "basic",
            "agent_settings": {"memory": False},
        }
        return run(harbour_folder, tasks, tmp_path / out, RunSettings(**given | changes))

    return start


def test_workers_and_a_replay_give_one_digest(start, server, tmp_path, monkeypatch):
    result = start()
    assert (result.episodes, result.failed, result.metrics) == (4, {}, {"accuracy": 2 / 3})
    assert not any("gold" in prompt for prompt in server.prompts)
    assert start("parallel", workers=4) == result
    assert (tmp_path / "parallel/tape.jsonl").read_bytes() == (tmp_path / "run/tape.jsonl").read_bytes()
    server.prompts.clear()
    shutil.rmtree(tmp_path / "in")
    monkeypatch.setattr("stillweb.agents.models.sandbox.run_python", lambda code: pytest.fail("ran code"))
    assert replay(shutil.move(tmp_path / "run", tmp_path / "moved")) == result
    assert server.prompts == []


def test_a_run_holds_no_key_path_or_address(start, server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    start()
    stored = b"".join(path.read_bytes() for path in (tmp_path / "run").glob("*.json*")).decode()
    assert not any(private in stored for private in ("sk-secret", tmp_path.parent.name, "127.0.0.1"))
    assert '"repeatable": "by replay only"' in stored


def test_a_failed_task_costs_no_other_replays_and_is_tried_again(start, server, tmp_path):
    server.fail = lambda prompt: "marker3" in prompt and "Latest results" in prompt
    result = start()
    assert (result.failed, result.metrics) == (
        {"3": "The endpoint answered 400: refused"},
        {"accuracy": 1 / 3},
    )
    assert len(json.loads((tmp_path / "run/episodes.jsonl").read_text().splitlines()[2])["steps"]) == 1
    assert replay(tmp_path / "run") == result
    server.fail, server.prompts = lambda prompt: False, []
    resumed = start()
    assert len(server.prompts) == 2, "the trial call, and the one that failed"
    assert resumed == start("clean")


def test_a_killed_run_resumes(start, server, harbour_folder, tasks, tmp_path):
    reached, released = threading.Event(), threading.Event()
    server.fail = lambda prompt: "marker3" in prompt and (reached.set() or released.wait(60))
    options = ["--model", "m", "--endpoint", server.url, "--image-ranker", "basic", "--set", "memory=false"]
    command = [
        sys.executable,
        "-m",
        "stillweb.cli",
        "run",
        harbour_folder,
        tasks,
        "--out",
        tmp_path / "run",
        *options,
    ]
    with subprocess.Popen(command, env=environment()) as process:
        assert reached.wait(60)
        process.kill()
    server.fail, server.prompts = lambda prompt: False, []
    released.set()
    with pytest.raises(StillwebError, match="not finished"):
        replay(tmp_path / "run")
    resumed = start()
    assert not any("marker1" in prompt or "marker2" in prompt for prompt in server.prompts)
    assert resumed == start("clean")


def test_a_run_may_grow_and_lend_its_tape_but_not_change(start, server, tmp_path):
    assert start(limit=2).episodes == 2
    whole = start()
    server.prompts.clear()
    assert start("again", reuse=tmp_path / "run") == whole == replay(tmp_path / "again")
    assert server.prompts == ["Say yes."]
    for change, cause in [
        ({"seed": 1}, "seed was 0"),
        ({"limit": 1}, "has tasks"),
        ({"out": "in"}, "not a run"),
        ({"agent": "interl"}, "Did you mean"),
    ]:
        with pytest.raises(StillwebError, match=cause):
            start(**change)
    assert replay(tmp_path / "run") == whole


def test_a_model_that_does_not_work_stops_the_run_before_it_starts(start, server, tmp_path):
    server.fail = lambda prompt: True
    with pytest.raises(StillwebError, match="400"):
        start()
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "report"),
    [
        ("tasks.jsonl", "Find marker3", "Find marker5", "+prompt: Find marker5"),
        ("tape.jsonl", '"response":"<done>buoy', '"response":"<done>gull', "not the stored one"),
        ("run.json", '"digest": "', '"digest": "0', "stored digest"),
    ],
)
def test_a_replay_notices_a_changed_run(start, tmp_path, file, old, new, report):
    start()
    path = tmp_path / "run" / file
    write(path, path.read_text().replace(old, new, 1))
    (difference,) = replay(tmp_path / "run").differing
    assert report in difference


def test_a_users_own_agent(start, tmp_path, monkeypatch):
    code = """
def agent(question, web, model):
    assert question.id != "2"
    return web.search(question.text)[0].snippet[:4]
"""
    write(tmp_path / "my_agent.py", code)
    monkeypatch.syspath_prepend(tmp_path)
    result = start(agent="my_agent:agent", agent_settings={})
    assert (list(result.failed), result.metrics) == (["2"], {"accuracy": 2 / 3})
    assert replay(tmp_path / "run") == result


def test_a_runs_own_task_file_can_be_run_again(start, harbour_folder, server, tmp_path):
    settings = RunSettings(agent="direct", model="m", endpoint=server.url)
    first = start(agent="direct", agent_settings={})
    assert run(harbour_folder, tmp_path / "run/tasks.jsonl", tmp_path / "second", settings) == first


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no task"),
        ('{"answer": "x"}', "line 1: it needs a 'question'"),
        ('{"id": 1, "question": "a"}\n\n{"id": "1", "question": "b"}', "line 3: the id '1' is used twice"),
        ('{"format": 99, "question": "a"}', "Upgrade"),
    ],
)
def test_bad_task_files(tmp_path, content, cause):
    with pytest.raises(StillwebError, match=cause):
        read_tasks(write(tmp_path / "tasks.jsonl", content))
