"""A stand-in for a model, to test an agent's logic. It never yields a score worth reporting."""

from collections.abc import Callable, Iterable
from typing import Any

from ...common.errors import Unavailable
from .base import Request
from .model import Model
from .tape import Tape

Script = Iterable[str] | Callable[[str], str]


class ScriptedBackend:
    def __init__(self, script: Script) -> None:
        self.identity: dict[str, Any] = {"name": "scripted"}
        self.details: dict[str, Any] = {"repeatable": "live"}
        self.requests: list[Request] = []
        self._script = script if callable(script) else iter(script)

    def generate(self, request: Request) -> str:
        self.requests.append(request)
        reply = self._script(request.prompt) if callable(self._script) else next(self._script, None)
        if reply is None:
            raise Unavailable("The scripted model has no reply left.")
        return reply


def scripted_model(script: Script) -> Model:
    """Make a model for tests. Its boxes are in pixels.

    Args:
        script: The replies in turn, or a function from the prompt to the reply.

    Returns:
        The model.
    """
    return Model(ScriptedBackend(script), Tape(), boxes="pixels")
