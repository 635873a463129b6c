"""No reply that is cut off, refused, empty or another model's ever becomes a score."""

import json
import sys
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import encoded, pennant, write, write_rows
from stillweb.agents import without_thoughts
from stillweb.agents.models.hosted import backend as endpoint
from stillweb.corpus import StillwebError
from stillweb.evaluation import RunSettings, ablate, compare, replay, run, score
from vendor_servers import completion, error, json_server, last_text, pictures_in

RIGHT = {
    "direct": "Lima",
    "interlv": "<done>Lima</done>",
    "webwatcher": "<answer>Lima</answer>",
    "mine:agent": "Lima",
}
MINE = "def agent(question, web, model):\n    return model.ask(question.text, max_tokens=20)\n"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(endpoint, "RETRY_DELAYS", (0,))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    write(tmp_path / "mine.py", MINE)
    write_rows(
        tmp_path / "tasks.jsonl", [{"id": n, "question": f"Capital {n}?", "answer": "Lima"} for n in "ab"]
    )
    yield
    for name in ("mine", "mine_prompts"):
        sys.modules.pop(name, None)


@pytest.fixture
def serve():
    """Starts a server, whose `reply` is words, a completion, an error, or a function of the body."""

    def start(reply):
        def respond(path, headers, body):
            if "Say yes." not in str(body):
                server.bodies.append(body)
                server.keys.add(headers.get("Authorization"))
            elif not server.tries_too:
                return completion("Yes.")
            given = server.reply(body) if callable(server.reply) else server.reply
            if isinstance(given, Exception):
                raise given
            return completion(given) if isinstance(given, str) else given

        server = stack.enter_context(json_server(respond))
        server.reply, server.bodies, server.keys, server.tries_too = reply, [], set(), False
        return server

    with ExitStack() as stack:
        yield start


@pytest.fixture
def start(harbour_folder):
    def start(server, out="run", **changes):
        given = {"agent": "direct", "model": "m", "endpoint": server.url, "image_ranker": "basic"}
        return run(harbour_folder, "tasks.jsonl", out, RunSettings(**given | changes))

    return start


def thinking_for(tokens, reply):
    def respond(body):
        return completion(reply) if body["max_tokens"] > tokens else completion(None, "length")

    return respond


@pytest.mark.parametrize("agent", RIGHT)
@pytest.mark.parametrize("tokens", [300, 20_000])
def test_a_model_that_thinks_unseen_gets_room_to_answer(serve, start, agent, tokens):
    server = serve(thinking_for(tokens, RIGHT[agent]))
    result = start(server, agent=agent)
    assert (result.failed, result.metrics) == ({}, {"accuracy": 1})
    assert result.scores.overall.usage.cut_off == len(server.bodies) - 2 <= 2, "it learns the room once"


def test_a_limit_that_the_user_set_is_kept(serve, start):
    server = serve(thinking_for(300, "Lima"))
    result = start(server, model_options={"max_reply_tokens": 200})
    assert len(result.failed) == 2 and [each["max_tokens"] for each in server.bodies] == [200, 200]


FLAWED = [
    (completion(None, "length"), "cut off"),
    (completion("Lima <done>Lima</done> <answer>Lima</answer> or", "length"), "cut off"),
    (completion("Li", "insufficient_system_resource"), "cut off"),
    (completion(None, "content_filter"), "refused"),
    (completion(None, refusal="I cannot help."), "refused"),
    (error(400, "The prompt was filtered.", code="content_filter"), "refused"),
    (completion(" \n"), "empty"),
    (completion("<think>Lima</think>"), "empty"),
    (completion("") | {"choices": []}, "empty"),
]


@pytest.mark.parametrize("agent", RIGHT)
@pytest.mark.parametrize(("reply", "flaw"), FLAWED)
def test_a_flawed_reply_fails_its_episode_replays_and_is_asked_again(serve, start, agent, reply, flaw):
    server = serve(lambda body: reply if "Capital a" in str(body) else RIGHT[agent])
    result = start(server, agent=agent)
    assert list(result.failed) == ["a"] and result.scores.overall.failures == {"episode failed": 1}
    assert f"Failed episodes, counted as wrong: 1 ({flaw} 1)." in result.scores.notes[0]
    assert replay("run") == result
    server.reply, paid = RIGHT[agent], result.spent.calls
    resumed = start(server, agent=agent)
    assert resumed == start(server, "clean", agent=agent) == replay("run") and resumed.failed == {}
    assert resumed.spent.calls == paid + 1, "the failed attempt was paid for too"


def test_a_tool_call_where_words_were_asked_for_is_an_error_that_says_so(serve, start):
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
    result = start(serve(completion(None, "tool_calls", tool_calls=[call])))
    assert "called the tool 'search'" in result.failed["a"]


@pytest.mark.parametrize(
    ("agent", "reply"),
    [
        ("webwatcher", "I must use <answer> tags at the end.</think>\n<answer>Lima</answer>"),
        ("interlv", "Is it <done>Cusco</done>? No.</think>\n<done>Lima</done>"),
        ("direct", "Could be Cusco, no.</think>\n\nLima"),
        ("mine:agent", "Could be Cusco, no.</think>\n\nLima"),
    ],
)
def test_a_thought_with_one_tag_is_no_answer(serve, start, agent, reply):
    assert start(serve(reply), agent=agent).metrics == {"accuracy": 1}


WORDS = st.text("ab <>/\n", max_size=12)


@given(
    WORDS,
    WORDS,
    WORDS,
    st.sampled_from([("<think>", "</think>"), ("<Thinking>", "</thinking>"), ("[THINK]", "[/THINK]")]),
)
def test_thoughts_go_and_the_rest_stays(thought, said, unfinished, tags):
    opening, closing = tags
    for reply in (
        said,
        f"{opening}{thought}{closing}{said}",
        f"{thought}{closing}{said}",
        f"{said}{opening}{thought}{closing}",
    ):
        assert without_thoughts(reply) == without_thoughts(reply + opening + unfinished) == said.strip()


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("reply", [error(400, "Bad."), *(reply for reply, _ in FLAWED)])
def test_a_judge_that_gives_no_verdict_leaves_the_task_unmarked(serve, start, reply, strict):
    yes = '{"correct": "yes"}' if strict else "YES"
    judge = serve(lambda body: reply if "Capital a" in str(body) else yes)
    server, given = serve("Lima"), {"judge": "j", "judge_endpoint": judge.url, "strict_judge": strict}
    result = start(server, **given)
    for scores in (result.scores, score("tasks.jsonl", "run", **given)):
        assert (list(scores.unmarked), scores.overall.tasks, scores.overall.accuracy) == (["a"], 1, 1)
        assert "did not mark" in scores.notes[0]
    assert replay("run") == result
    judge.reply, judge.bodies = yes, []
    for scores in (start(server, **given).scores, score("tasks.jsonl", "run", **given)):
        assert (scores.unmarked, scores.overall.tasks) == ({}, 2)
    assert len(judge.bodies) == len(server.bodies) == 2


@pytest.mark.parametrize(
    ("verdict", "accuracy"),
    [
        (thinking_for(300, "YES"), 1),
        ("Yes or no? They differ.</think>NO", 0),
        ("There is no doubt: YES", 1),
        ("Yes or no? No.", 0),
        ("No difference: they match. Yes", 1),
        ("YES. Or rather, NO.", 0),
    ],
)
def test_a_judges_thoughts_are_no_verdict(serve, start, verdict, accuracy):
    assert start(serve("Cusco"), judge="j", judge_endpoint=serve(verdict).url).metrics == {
        "accuracy": accuracy
    }


def test_a_judge_that_cannot_be_used_stops_score_at_once(serve, start):
    start(serve("Lima"))
    with pytest.raises(StillwebError, match=r"401.*STILLWEB_JUDGE_API_KEY"):
        score("tasks.jsonl", "run", judge="j", judge_endpoint=serve(error(401, "No key.")).url)


def test_the_agents_key_goes_to_its_own_server_alone(serve, start, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "agents")
    server, judge = serve("YES"), serve("YES")
    start(server, "same", judge="j")
    start(server, "apart", judge="j", judge_endpoint=judge.url)
    assert (server.keys, judge.keys) == ({"Bearer agents"}, {None})
    monkeypatch.setenv("STILLWEB_JUDGE_API_KEY", "judges")
    start(server, "keyed", judge="j", judge_endpoint=judge.url)
    monkeypatch.setenv("OPENROUTER_BASE_URL", judge.url)
    start(server, "named", judge="openrouter:j")
    assert (server.keys, judge.keys, len(judge.bodies)) == ({"Bearer agents"}, {None, "Bearer judges"}, 6)


@pytest.mark.parametrize(
    "refusal",
    [(400, "m is not a multimodal model"), (400, "At most 0 image"), (404, "No endpoints"), (500, "Oops")],
)
def test_a_model_that_takes_no_pictures_runs_where_the_tasks_have_none(serve, start, tmp_path, refusal):
    def respond(body):
        if pictures_in(body):
            return error(*refusal)
        return (
            RIGHT["interlv"]
            if "cannot be shown" in last_text(body)
            else '<tool name="image_search">{"query": "Tern"}</tool>'
        )

    server = serve(respond)
    server.tries_too = True
    assert start(server, "direct").remarks == ()
    result = start(server, agent="interlv")
    assert result.metrics == {"accuracy": 1} and result.remarks[0].endswith("refuses them: pictures.")
    write(tmp_path / "flag.png", encoded(pennant("red")))
    write_rows(tmp_path / "tasks.jsonl", [{"question": "Colour?", "image": "flag.png"}])
    with pytest.raises(StillwebError, match=refusal[1]):
        start(server, "with-pictures")


def test_a_field_that_is_refused_without_a_name_is_found(serve, start):
    server = serve(
        lambda body: error(400, "Request contains an invalid argument.") if "seed" in body else "Lima"
    )
    server.tries_too = True
    result = start(server)
    assert result.metrics == {"accuracy": 1} and result.remarks[0].endswith("refuses them: seed.")


def plan_of(harbour_folder, tmp_path, text):
    return write(
        tmp_path / "plan.toml",
        f"snapshot = '{harbour_folder}'\ntasks = 'tasks.jsonl'\nagent = 'direct'\n{text}",
    )


def test_two_checkpoints_of_one_name_are_two_models(serve, start, harbour_folder, tmp_path):
    names = ["/ckpt/sft/checkpoint-500", "/ckpt/grpo/checkpoint-500"]
    server = serve(lambda body: "Lima" if "grpo" in body["model"] else "Cusco")
    plan = plan_of(harbour_folder, tmp_path, f"endpoint = '{server.url}'\ngrid.model = {names}")
    assert [arm.score for arm in ablate(plan, "out").arms] == [0, 1]
    start(server, model=names[0])
    assert "/ckpt" not in (tmp_path / "run/run.json").read_text()
    for change in ({"model": names[1]}, {"model": names[0], "model_options": {"reasoning_effort": "high"}}):
        with pytest.raises(StillwebError, match="model was"):
            start(server, **change)


def test_one_name_at_two_endpoints_is_two_models_also_on_resume(serve, harbour_folder, tmp_path):
    servers = [serve("Cusco"), serve("Lima"), serve("Quito")]
    for count in (2, 3):
        plan = plan_of(
            harbour_folder, tmp_path, f"model = 'm'\ngrid.endpoint = {[each.url for each in servers[:count]]}"
        )
        assert [arm.score for arm in ablate(plan, "out").arms] == [0, 1, 0][:count]
    assert [len(each.bodies) for each in servers] == [2, 2, 2]


def test_each_model_of_a_plan_has_its_own_endpoint_and_options(serve, harbour_folder, tmp_path):
    small, large = serve("Cusco"), serve("Lima")
    text = f"grid.model = ['a', 'b']\nmodels.a.endpoint = '{small.url}'\n"
    text += f"[models.b]\nendpoint = '{large.url}'\nreasoning_effort = 'high'\n"
    text += "input_price = 1\noutput_price = 2\n"
    first, second = ablate(plan_of(harbour_folder, tmp_path, text), "out").arms
    assert (first.score, second.score, second.usage.cost) == (0, 1, pytest.approx(2 * 120e-6))
    assert [each.bodies[0].get("reasoning_effort") for each in (small, large)] == [None, "high"]
    with pytest.raises(StillwebError, match=r"Unknown name in \[models\] 'c'"):
        ablate(plan_of(harbour_folder, tmp_path, f"{text}[models.c]\nlabel = 'x'"), "out")


def test_a_server_may_move_and_that_is_said(serve, start, harbour_folder, tmp_path, caplog):
    here, there = serve("Lima"), serve("Lima")
    start(here, limit=1)
    result = start(there)
    assert (
        len(there.bodies) == 1
        and "another address" in caplog.text
        and "more than one address" in result.remarks[0]
    )
    for server in (here, there):
        comparison = ablate(
            plan_of(harbour_folder, tmp_path, f"model = 'm'\nendpoint = '{server.url}'"), "out"
        )
    assert len(there.bodies) == 1 and "more than one address" in comparison.notes[0]


def test_seeds_at_an_endpoint_are_samples(serve, harbour_folder, tmp_path):
    server = serve(lambda body: "Lima" if len(server.bodies) <= 2 else "Cusco")
    plan = plan_of(harbour_folder, tmp_path, f"model = 'm'\nendpoint = '{server.url}'\nseeds = [1, 2, 3]")
    assert ablate(plan, "out").arms[0].score == pytest.approx(1 / 3) and len(server.bodies) == 6


def test_an_edited_agent_is_another_agent(serve, start, tmp_path):
    server = serve("Lima")
    write(tmp_path / "mine_prompts.py", "ANSWER = 'Cusco'")
    write(tmp_path / "mine.py", "import json\nfrom mine_prompts import ANSWER\nagent = lambda *given: ANSWER")
    first = start(server, agent="mine:agent")
    write(tmp_path / "mine.py", (tmp_path / "mine.py").read_text().replace("\n", "\r\n"))
    assert start(server, agent="mine:agent") == first and first.metrics == {"accuracy": 0}
    write(tmp_path / "mine_prompts.py", "ANSWER = 'Lima.'")
    with pytest.raises(StillwebError, match=r"source has changed, in the module mine_prompts\."):
        start(server, agent="mine:agent")
    assert start(server, "again", agent="mine:agent").metrics == {"accuracy": 1}


def test_a_comparison_says_where_a_score_is_in_doubt(serve, start, tmp_path):
    start(serve("Lima"), "whole")
    start(serve(lambda body: FLAWED[0][0] if "Capital a" in str(body) else "Lima"), "cut")
    comparison = compare("whole", "cut")
    assert (comparison.arms[1].failed, comparison.arms[1].usage.cut_off) == (1, 3)
    assert "count as wrong" in comparison.warnings[0]
    comparison.write("table.md")
    assert "| errors | cut off | tokens |" in (tmp_path / "table.md").read_text()
    assert json.loads((tmp_path / "cut/episodes.jsonl").read_text().splitlines()[0])["flaw"] == "cut off"


def test_stored_runs_that_may_have_shared_a_checkpoints_replies_are_made_again(
    serve, harbour_folder, tmp_path
):
    server = serve("Lima")
    text = f"endpoint = '{server.url}'\ngrid.model = ['/sft/checkpoint', '/grpo/checkpoint']"
    plan = plan_of(harbour_folder, tmp_path, text)
    ablate(plan, "out")
    (tmp_path / "out/ablation.json").write_text("{}")
    for header in tmp_path.glob("out/runs/*/run.json"):  # As format 1 had them.
        stored = json.loads(header.read_bytes()) | {"format": 1, "model": {"name": "checkpoint"}}
        del stored["prompt_versions"]
        write(header, json.dumps(stored))
        write(header.with_name("tape.jsonl"), "")
    server.reply = lambda body: "Lima" if "sft" in body["model"] else "Cusco"
    assert [arm.score for arm in ablate(plan, "out").arms] == [1, 0]
