"""What a run cost, its limits, and its repeats."""

import json
from itertools import combinations
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from helpers import write, write_rows
from stillweb.cli.main import main
from stillweb.corpus import StillwebError
from stillweb.evaluation import RunSettings, ablate, compare, replay, run, score, write_report
from stillweb.runs.scoring.intervals import pass_at
from vendor_servers import completion, json_server, last_text

PRICES = {"input_price": 1000, "output_price": 10_000}
"""A call of 100 and 10 tokens costs 0.2."""


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Task n is answered rightly on its first n tries."""

    def respond(path, headers, body):
        if (prompt := last_text(body)) == "Say yes.":
            return completion("Yes.") | server.changes
        server.asked.append((prompt, body["seed"]))
        tries = sum(each == prompt for each, _ in server.asked)
        is_right = tries <= int(prompt.partition("?")[0][-1]) if "Response:" not in prompt else None
        return completion({True: "Lima", False: "Cusco", None: "YES"}[is_right])

    monkeypatch.chdir(tmp_path)
    write_rows(
        tmp_path / "tasks.jsonl", [{"id": n, "question": f"Capital {n}?", "answer": "Lima"} for n in range(5)]
    )
    with json_server(respond) as server:
        server.asked, server.changes = [], {}
        yield server


@pytest.fixture
def start(harbour_folder, server):
    def start(out="run", **changes):
        given = {"agent": "direct", "model": "m", "endpoint": server.url, "model_options": PRICES}
        return run(harbour_folder, "tasks.jsonl", out, RunSettings(**given | changes))

    return start


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_usage_is_recorded_by_call_episode_and_run(start, tmp_path):
    result, one = (
        start(judge="j", judge_options=PRICES),
        {"calls": 1, "input_tokens": 100, "output_tokens": 10, "cost": 0.2},
    )
    assert [each["usage"] for each in rows(tmp_path / "run/tape.jsonl")] == [one] * 10
    assert [each["usage"] for each in rows(tmp_path / "run/episodes.jsonl")] == [one] * 5
    assert (result.scores.overall.usage.cost, result.scores.judge_usage.cost, result.spent.cost) == (1, 1, 2)
    page = write_report("run").read_text()
    assert "<td>$1.00</td>" in page and "cost: $2.00" in page and "cost: $0.2000" in page
    again = start("again", reuse="run")
    assert (again.scores.overall.usage.cost, again.spent.cost, again.digest) == (1, 0, result.digest)


@pytest.mark.parametrize(
    ("limit", "higher"), [({"max_cost": 0.5}, {"max_cost": 1}), ({"max_tokens": 300}, {})]
)
def test_a_limit_stops_a_run_so_that_it_resumes(start, server, limit, higher):
    for _ in range(2):
        with pytest.raises(StillwebError, match="3 of 5 episodes are done"):
            start(**limit)
    assert len(server.asked) == 3
    with pytest.raises(StillwebError, match="not finished"):
        write_report("run")
    result = start(**higher)
    assert (result.failed, result.spent.cost, len(server.asked)) == ({}, 1, 5)


def test_a_limit_stops_an_agent_that_catches_everything_in_mid_episode(start, server, tmp_path, monkeypatch):
    code = """
def agent(question, web, model):
    for n in range(9):
        try:
            model.ask(f"{n}?")
        except Exception:
            pass
    return "Lima"
"""
    write(tmp_path / "greedy.py", code)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(StillwebError, match="0 of 5 episodes"):
        start(agent="greedy:agent", max_tokens=500, workers=2)
    assert len(server.asked) <= 6
    assert start(agent="greedy:agent").failed == {} and len(server.asked) == 45


def test_a_limit_that_could_not_be_kept_is_refused(start, server, tmp_path):
    with pytest.raises(StillwebError, match="--model-option input_price"):
        start(max_cost=1, model_options={})
    with pytest.raises(StillwebError, match="--judge-option input_price"):
        start(max_cost=1, judge="j")
    server.changes = {"usage": None}
    with pytest.raises(StillwebError, match="does not report its tokens"):
        start(max_tokens=1000)
    assert not (tmp_path / "run").exists()


def test_an_ablations_limit_is_for_all_its_runs(server, harbour_folder, tmp_path):
    text = f"snapshot = '{harbour_folder}'\ntasks = 'tasks.jsonl'\nagent = 'direct'"
    text += f"\nmodel = 'm'\nendpoint = '{server.url}'"
    plan = write(tmp_path / "plan.toml", f"{text}\nseeds = [1, 2]\nmax_tokens = 700")
    for _ in range(2):
        with pytest.raises(StillwebError, match="770 tokens are used"):
            ablate(plan, "out")
    assert ablate(plan, "out", max_tokens=2000).arms[0].usage.tokens == 1100 == 110 * len(server.asked)


def test_repeats_are_sampled_and_the_task_is_the_unit(start, server, tmp_path):
    start(repeats=2, temperature=1)
    result = start(repeats=4, temperature=1)
    assert len(set(server.asked)) == len(server.asked) == result.episodes == 20
    overall, means = result.scores.overall, [0, 1 / 4, 2 / 4, 3 / 4, 1]
    assert (overall.tasks, overall.accuracy, result.metrics["pass@4"]) == (5, 0.5, 0.8)
    assert overall.pass_at_k[:2] == pytest.approx((0.5, fmean([0, 1 / 2, 5 / 6, 1, 1])))
    assert overall.interval == pytest.approx(stats.t.interval(0.95, 4, 0.5, stats.sem(means)))
    assert replay("run") == result and score("tasks.jsonl", "run") == result.scores
    assert "4 (repeat 4)" in write_report("run").read_text()
    start("once")
    assert [(arm.score, arm.repeats) for arm in compare("once", "run").arms] == [(0, 1), (0.5, 4)]
    with pytest.raises(StillwebError, match="it has 4 repeats"):
        start(repeats=3, temperature=1)


def test_repeats_take_no_reply_twice_from_another_run(start, server):
    start("once")
    assert "temperature 0" in start(repeats=3, reuse="once").remarks[0] and len(server.asked) == 15


@pytest.mark.parametrize(
    ("changes", "cause"), [({"agent": "oracle"}, "no model to sample"), ({}, "Give --temperature")]
)
def test_repeats_that_could_not_differ_are_refused(start, changes, cause):
    with pytest.raises(StillwebError, match=cause):
        start(repeats=2, endpoint=None, model_options={}, **changes)


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.data())
def test_pass_at_k_is_the_share_of_all_draws_that_hold_a_right_sample(samples, data):
    k = data.draw(st.integers(1, len(samples)))
    assert pass_at(k, samples) == pytest.approx(fmean(map(any, combinations(samples, k))))


def test_the_command_shows_the_cost_and_exits_with_3_at_a_limit(server, harbour_folder, tmp_path, capsys):
    line = f"run {harbour_folder} tasks.jsonl --agent direct --model m --endpoint {server.url}"
    line += " --out run --repeats 2"
    line += (
        " --model-option input_price=1000 --model-option output_price=10000 --model-option extra.a.b=false"
    )
    assert main(f"{line} --max-cost 0.1".split()) == 3 and "higher limit" in capsys.readouterr().err
    assert main(line.split()) == 0
    printed = capsys.readouterr().out
    assert "pass@2" in printed and "$2.00" in printed and "cut off" in printed
    assert json.loads((tmp_path / "run/run.json").read_bytes())["model"]["extra"] == {"a": {"b": False}}
