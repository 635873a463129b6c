"""What an agent is asked, what it does, and what it answers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from ..simulator import Web
    from .model import Model


@dataclass(frozen=True)
class Question:
    """A task without its answer or evidence."""

    id: str
    text: str
    kind: str = ""
    images: tuple[str, ...] = ()
    """Handles, for `web.image`."""


@dataclass(frozen=True)
class Answer:
    text: str
    stop_reason: str = "answered"


@dataclass(frozen=True)
class ToolCall:
    tool: str
    arguments: dict[str, Any]
    output: Any = None
    error: str | None = None
    valid: bool = True
    """False if the action was malformed, or named an unknown tool, argument or picture."""
    pages: tuple[str, ...] = ()
    """The URLs, picture handles and entity ids that the call brought back, best first."""
    images: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    reply: str
    """What the model said, tags and all."""
    calls: tuple[ToolCall, ...] = ()
    memory: str | None = None
    """The long-term memory after this step, if the agent keeps one."""


class Agent(Protocol):
    def __call__(self, question: Question, web: "Web", model: "Model", /) -> Answer | str: ...
