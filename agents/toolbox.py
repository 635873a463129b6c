"""Tools that a model calls by name, with its mistakes given back to it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar

from pydantic import TypeAdapter, ValidationError, validate_call

from ..common.errors import StillwebError, Unavailable
from ..simulator import Web
from .episode import ToolCall
from .gallery import Gallery, InvalidAction
from .models.base import NativeCall
from .models.json_replies import json_object
from .models.model import Model


@dataclass(frozen=True)
class Action:
    tag: str
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None
    """Why the tag's body could not be read."""

    @classmethod
    def of(cls, call: NativeCall) -> "Action":
        if (arguments := json_object(call.arguments)) is None:
            return cls("tool_call", call.name, problem="A tool's arguments must be one valid JSON object.")
        return cls("tool_call", call.name, arguments)


@dataclass(frozen=True)
class Result:
    output: dict[str, Any]
    pages: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()


@cache
def _validated(method: Callable[..., Result]) -> Callable[..., Result]:
    return validate_call(config={"coerce_numbers_to_str": True})(method)


class Toolbox:
    """A tool is a method; its signature and docstring are what the model reads."""

    AGENT: ClassVar[str]
    NAMES: ClassVar[tuple[str, ...]]

    def __init__(self, web: Web, model: Model, gallery: Gallery) -> None:
        self.version = model.versions[self.AGENT]
        """The agent's prompt version, which fixes what the tools print."""
        self.web = web
        self.model = model
        self.gallery = gallery
        self.names = list(self.NAMES)

    def parameters(self, name: str) -> list[inspect.Parameter]:
        return list(inspect.signature(getattr(self, name)).parameters.values())

    def described(self, name: str) -> str:
        listed = (
            each.name if each.default is each.empty else f"{each.name}={each.default!r}"
            for each in self.parameters(name)
        )
        return f"{name}({', '.join(listed)}): {inspect.getdoc(getattr(self, name))}"

    def schemas(self) -> list[dict[str, Any]]:
        """For native tool calling."""
        return [
            {
                "name": name,
                "description": inspect.getdoc(getattr(self, name)),
                "parameters": TypeAdapter(getattr(self, name)).json_schema(),
            }
            for name in self.names
        ]

    def call(self, action: Action) -> ToolCall:
        """The model's mistakes go back to it. A missing model or index fails the episode instead."""
        try:
            result = self._run(action)
        except Unavailable:
            raise
        except StillwebError as error:
            return ToolCall(
                action.tool, action.arguments, error=str(error), valid=not isinstance(error, InvalidAction)
            )
        self.gallery.bring_forward(result.images)
        return ToolCall(action.tool, action.arguments, **vars(result))

    def _respelled(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """As the methods take them, from however the released tools did."""
        return arguments

    def _run(self, action: Action) -> Result:
        if action.problem:
            raise InvalidAction(action.problem)
        if action.tool not in self.names:
            raise InvalidAction(
                f"There is no tool {action.tool[:80]!r}. The tools are: {', '.join(self.names)}."
            )
        arguments = self._respelled(action.arguments)
        known = {each.name for each in self.parameters(action.tool)}
        try:
            if arguments.keys() <= known:
                return _validated(getattr(type(self), action.tool))(self, **arguments)
            wrong = sorted(arguments.keys() - known)
        except ValidationError as error:
            # pydantic's wording changes between releases, and this text goes on the tape.
            wrong = sorted({str(finding["loc"][0]) for finding in error.errors()})
        raise InvalidAction(
            f"Missing, unknown or unusable: {', '.join(wrong)}. Use {self.described(action.tool)}"
        )
