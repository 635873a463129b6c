"""What an agent is asked, what it does, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..simulator.hits import Hit
from ..simulator.images.boxes import Box
from .geometry.masks import Mask

SCENE_KINDS = GROUND, SEGMENT, VQA = "ground", "segment", "vqa"
LOCAL_KINDS = ("level1", "level2")
"""InterLV-Search asks these of a knowledge base, in which each entity has its pictures."""
Wanted = Literal["text", "box", "mask", "choice"]
WANTED: dict[str, Wanted] = {GROUND: "box", SEGMENT: "mask", VQA: "choice"}


@dataclass(frozen=True)
class Question:
    """A task without its answer or evidence."""

    id: str
    text: str
    kind: str = ""
    images: tuple[str, ...] = ()
    """Handles, for `web.image`."""
    wants: Wanted = "text"
    """The part of the `Answer` that is scored. A box, mask or choice is about the first picture."""
    box: Box | None = None
    """The region that a `vqa` question asks about, in pixels."""
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answer:
    """What an agent gives back, where a bare string is not enough."""

    text: str
    """Beside a box, mask or choice: the name of what the agent took the target to be."""
    stop_reason: str = "answered"
    box: Box | None = None
    """In pixels of the scene."""
    mask: Mask | None = None
    choice: int | None = None
    """An option's place, counted from 0."""
    sources: tuple[str, ...] = ()
    """The URLs of the pages that it cites."""


@dataclass(frozen=True)
class ToolCall:
    """One use of a tool, as the report shows it and the scorer counts it."""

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


def search_call(query: str, hits: Sequence[Hit]) -> ToolCall:
    results = [{"title": hit.title, "link": hit.url, "snippet": hit.snippet} for hit in hits]
    return ToolCall(
        "search", {"query": query}, {"organic_results": results}, pages=tuple(hit.url for hit in hits)
    )


@dataclass(frozen=True)
class Step:
    """One turn of an episode."""

    reply: str
    """What the model said, tags and all."""
    calls: tuple[ToolCall, ...] = ()
    memory: str | None = None
    """The long-term memory after this step, if the agent keeps one."""
