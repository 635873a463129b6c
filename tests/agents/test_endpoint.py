import base64
import io
import re
import time
from contextlib import contextmanager
from email.utils import formatdate
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from helpers import COLOURS, chat_server, pennant
from stillweb.agents import Model, open_model
from stillweb.agents.models.base import Turn
from stillweb.agents.models.hosted import backend as endpoint
from stillweb.agents.models.hosted import pacing as retrying
from stillweb.agents.models.hosted.vendors import find_server
from stillweb.agents.models.model import Call
from stillweb.agents.models.shortening import REMOVED
from stillweb.agents.models.tape import Tape
from stillweb.corpus import StillwebError
from vendor_servers import completion, error, json_server, last_text, pictures_in


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(endpoint, "RETRY_DELAYS", (0, 0))


def model_at(url):
    return Model(endpoint.EndpointBackend("small", url), Tape())


def test_a_busy_server_is_tried_again_and_a_newer_one_gets_its_own_field(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    replies, seen = [(429, ""), (400, "Use max_completion_tokens"), " I pick blue, not red."], []
    with chat_server(lambda prompt, body, headers: seen.append((body, headers)) or replies.pop(0)) as url:
        assert model_at(url).ask("Colour?", [pennant("red")], choices=["red", "blue"]) == "blue"
    body, headers = seen[-1]
    assert headers["Authorization"] == "Bearer sk-secret" and "max_tokens" not in body
    assert body["messages"][0]["content"][0]["image_url"]["url"].startswith("data:image/png;base64,")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [((401, "bad key sk-secret"), r"401: bad key \[key\]"), ((200, "<html>"), "/v1"), ((503, "down"), "503")],
)
def test_failures_name_their_cause_and_no_key(monkeypatch, reply, cause):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with chat_server(lambda *request: reply) as url, pytest.raises(StillwebError, match=cause):
        model_at(url).ask("?")
    with pytest.raises(StillwebError, match="cannot be reached"):
        model_at(url).ask("?")


def answering(*replies):
    """A server that gives these in turn, and the last for ever. A function is asked with the body."""

    def respond(path, headers, body):
        respond.bodies.append(body)
        reply = replies[min(len(respond.bodies), len(replies)) - 1]
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, Exception):
            raise reply
        return reply

    respond.bodies = []
    return respond


@contextmanager
def served(*replies, **options):
    respond = answering(*replies)
    with json_server(respond) as server:
        model = open_model(model=options.pop("name", "m"), endpoint=f"{server.url}/v1", options=options)
        yield model, respond.bodies, server


def test_connections_stay_open_and_no_key_is_made_up():
    seen = []
    with json_server(lambda path, headers, body: seen.append(headers) or completion("a")) as server:
        model = open_model(model="m", endpoint=server.url)
        assert [model.ask(str(n)) for n in range(5)] == ["a"] * 5
    assert len(server.clients) == 1 and "Authorization" not in seen[0]


@pytest.mark.parametrize("status", [429, 503, 529])
@pytest.mark.parametrize(("header", "seconds"), [("30", 30), ("300", 300), ("date", 90)])
def test_retry_after_is_obeyed(monkeypatch, status, header, seconds):
    header = formatdate(time.time() + seconds, usegmt=True) if header == "date" else header
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(retrying, "time", clock)
    with served(*[error(status, "Busy.", {"Retry-After": header})] * 5, completion("a")) as (model, *_):
        monkeypatch.setattr(
            model._tape.budget.stopped, "wait", lambda wait: setattr(clock, "now", clock.now + wait)
        )
        assert model.ask("?") == "a"
    assert clock.now == pytest.approx(5 * seconds, abs=15)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(429, "Busy.", {"Retry-After": "86400"}), "a wait of 86,400 seconds"),
        (error(429, "Pay up.", code="insufficient_quota"), "429: Pay up"),
        (error(400, "Bad picture."), "400: Bad picture"),
    ],
)
def test_what_no_wait_can_mend_fails_at_once(reply, cause):
    with served(reply) as (model, bodies, _), pytest.raises(StillwebError, match=cause):
        model.ask("?")
    assert len(bodies) == 1


def test_options_reach_the_server_and_a_refused_one_is_left_out_once(caplog):
    def picky(body):
        return (
            error(422, "body.top_k: Extra inputs are not permitted") if "top_k" in body else completion("a")
        )

    extra = {"top_k": 5, "chat_template_kwargs": {"enable_thinking": False}}
    with served(picky, reasoning_effort="high", max_reply_tokens=900, extra=extra) as (model, bodies, _):
        assert model.ask("1") == model.ask("2") == "a"
    assert len(bodies) == 3 and len(caplog.messages) == 1
    assert {name: bodies[-1][name] for name in bodies[-1].keys() - {"messages", "seed", "model"}} == {
        "max_tokens": 900,
        "temperature": 0,
        "reasoning_effort": "high",
        "chat_template_kwargs": {"enable_thinking": False},
    }


def test_a_field_is_not_left_out_for_good_if_that_did_not_help():
    with served(error(400, "The seed of this picture is bad."), error(400, "Bad."), completion("a")) as (
        model,
        bodies,
        _,
    ):
        with pytest.raises(StillwebError, match="Bad"):
            model.ask("1")
        model.ask("2")
    assert ["seed" in each for each in bodies] == [True, False, True]


def test_a_limit_above_the_models_own_is_lowered():
    def capped(body):
        message = f"max_tokens is too large: {body['max_tokens']}. gpt-4-0613 supports at most 4,096 tokens."
        return error(400, message) if body["max_tokens"] > 4096 else completion("a")

    with served(capped) as (model, bodies, _):
        assert model.ask("1", max_tokens=9000) == model.ask("2", max_tokens=8000) == "a"
    assert [each["max_tokens"] for each in bodies] == [9000, 4096, 4096]


def test_content_in_parts_is_its_text():
    parts = [
        {"type": "thinking", "thinking": "Cusco"},
        {"type": "text", "text": "Li"},
        {"type": "text", "text": "ma"},
    ]
    with served(completion(parts)) as (model, *_):
        assert model.ask("?") == "Lima"


def noise(size):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8))


def test_photographs_are_sent_within_the_limits():
    with served(completion("a")) as (model, bodies, _):
        model.ask("?", [noise((2048, 2048))])
        model.ask("?", [noise((1600, 1600))] * 8)
    for pictures in map(pictures_in, bodies):
        assert max(map(len, pictures)) < 5 * 10**6 and sum(map(len, pictures)) < 20 * 10**6
        assert pictures[0].startswith("data:image/jpeg;base64,")
    sent = Image.open(io.BytesIO(base64.b64decode(pictures_in(bodies[0])[0].partition(",")[2])))
    assert sent.size == (2048, 2048), "boxes in pixels need the size that the agent knows"


@pytest.mark.parametrize(
    ("name", "options", "cost"),
    [
        (
            "m",
            {"input_price": 2, "output_price": 10, "cached_price": 0.5},
            (600 * 2 + 400 * 0.5 + 50 * 10) / 1e6,
        ),
        ("gpt-4o-2024-08-06", {}, (600 * 2.5 + 400 * 1.25 + 50 * 10) / 1e6),
        ("gpt-oss-120b", {}, None),
        ("m", {}, None),
    ],
)
def test_the_cost_of_a_call(name, options, cost):
    reply = completion("a", usage=(1000, 50))
    reply["usage"]["prompt_tokens_details"] = {"cached_tokens": 400}
    with served(reply, name=name, **options) as (model, *_):
        model.ask("?")
    assert (None if model.usage.unpriced else model.usage.cost) == pytest.approx(cost)


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
        "prompt is too long: 210000 tokens > 200000 maximum",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "the request exceeds the available context size, try increasing it",
        "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
        "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
    ],
)
def test_a_long_conversation_loses_its_oldest_results_first(message):
    turns = [Turn("system", "Rules"), Turn("user", "Question")]
    for n in range(4):
        turns += [Turn("assistant", f"Call {n}"), Turn("user", f"Result {n} " + "x" * 1000)]
    with served(lambda body: error(400, message) if len(str(body)) > 3500 else completion("a")) as (
        model,
        bodies,
        _,
    ):
        assert model.replies([Call(turns, 99)])[0].text == "a"
    sent = str(bodies[-1])
    assert [f"Result {n}" in sent for n in range(4)] == [False, False, True, True] and sent.count(
        REMOVED
    ) == 2
    assert all(each in sent for each in ("Rules", "Question", "Call 0")) and model.usage.shortened == 1


def test_one_long_prompt_loses_its_middle_and_what_cannot_fit_fails():
    too_long = error(400, "Too many.", code="context_length_exceeded")
    with served(lambda body: too_long if len(last_text(body)) > 9000 else completion("a")) as (
        model,
        bodies,
        _,
    ):
        assert model.ask("Start" + "x" * 60_000 + "End") == "a"
    assert re.fullmatch(r"Startx+\n\[Text was removed.*\nx+End", last_text(bodies[-1]))
    with served(too_long) as (model, *_), pytest.raises(StillwebError, match="Too many"):
        model.ask("x" * 60_000, [noise((600, 400))])


def test_too_many_pictures_lose_the_last_and_the_model_is_told():
    def limited(body):
        return (
            error(400, "At most 2 image(s) may be provided.")
            if len(pictures_in(body)) > 2
            else completion("a")
        )

    with served(limited) as (model, bodies, _):
        model.ask("?", list(map(pennant, COLOURS)))
    assert pictures_in(bodies[-1]) == pictures_in(bodies[0])[:2]
    assert last_text(bodies[-1]) == "?\n[Only the first 2 of this message's pictures are attached.]"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"model": "openai:gpt-5"}, "Set OPENAI_API_KEY"),
        ({"model": "openai:"}, "name after"),
        ({"model": "azure:x"}, "AZURE_OPENAI_ENDPOINT must be"),
        ({"model": "relay:"}, "Name the folder"),
        ({"options": {"reasoning_efort": "low"}}, "Did you mean 'reasoning_effort'"),
        ({"options": {"input_price": 1}}, "both input_price and output_price"),
        ({"options": {"batch": 4}}, "does not apply"),
        ({"options": {"extra": {"messages": []}}}, "cannot set messages"),
        ({"options": {"key_variable": "NO_SUCH_VARIABLE"}}, "is not set"),
    ],
)
def test_bad_lines(given, cause):
    with pytest.raises(StillwebError, match=cause):
        open_model(
            **given if "model" in given else given | {"model": "m", "endpoint": "http://localhost:1/v1"}
        )


def test_an_endpoint_gets_a_name_as_it_is_and_a_vendors_host_its_own_key():
    assert find_server("openai:gpt-5", "http://localhost:1/v1").model == "openai:gpt-5"
    gemini = find_server("m", "https://generativelanguage.googleapis.com/v1beta/openai/")
    assert gemini.key_variables == ("GEMINI_API_KEY", "GOOGLE_API_KEY", "OPENAI_API_KEY")
    assert find_server("m", "https://api.openai.com.evil.test/v1").vendor.name == ""
