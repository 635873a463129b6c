import pytest

from helpers import chat_server, pennant
from stillweb.agents import Model
from stillweb.agents.models import endpoint
from stillweb.agents.tape import Tape
from stillweb.corpus import StillwebError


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
