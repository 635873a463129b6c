"""What every model back end takes and offers."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any, Literal, NamedTuple, Protocol

from PIL import Image

from ...common.errors import StillwebError, Unavailable
from ...corpus.pictures import as_seen, within_aspect_limit
from ...simulator.images.boxes import Box
from ..geometry.masks import Mask
from .usage import UNMETERED, Usage

_LONGEST_SIDE = 2048
LIVE, BY_REPLAY = "live", "by replay only"
"""How a model's replies can be had again: its `details["repeatable"]`."""
Flaw = Literal["cut off", "refused", "empty"]


class TooLong(Unavailable):
    """The request does not fit the model's context. It is shortened and sent again."""

    usage = Usage()
    """Of a reply that began, and ran out of room."""


class TooManyPictures(TooLong):
    """The server takes fewer pictures in one request."""


class Unreachable(Unavailable):
    """No request can succeed: the server is not there, lacks the model, or does not take the key."""


class BadReply(Unavailable):
    """A reply that is no answer. It fails the episode, and a resumed run asks again."""

    def __init__(self, message: str, flaw: Flaw) -> None:
        super().__init__(message)
        self.flaw = flaw


class NativeCall(NamedTuple):
    """A call that the server gives apart from the reply's text."""

    id: str
    name: str
    arguments: str
    """As JSON, which a model may have written badly."""


@dataclass(frozen=True)
class Turn:
    """One message of a conversation."""

    role: Literal["system", "user", "assistant"]
    text: str
    images: tuple[Image.Image, ...] = ()
    native: dict[str, Any] | None = None
    """An assistant's turn with native calls, as its server wrote it. Servers want it back unchanged."""
    answers: str | None = None
    """The id of the native call whose result this user's turn is."""


@dataclass(frozen=True)
class Request:
    """What a back end is asked. `pattern` is a regular expression that the reply should match."""

    prompt: str
    images: tuple[Image.Image, ...]
    max_tokens: int
    pattern: str | None
    temperature: float
    seed: int
    history: tuple[Turn, ...] = ()
    """What came before the prompt, in a conversation."""
    answers: str | None = None
    tools: tuple[dict[str, Any], ...] = ()
    """For native tool calling: each one's name, description and JSON Schema of `parameters`."""
    whole: bool = False
    """A part of the reply is of no use, so it may run past `max_tokens` in order to finish."""
    stage: str = ""
    """Which part of the agent asks, where the agent says so."""
    stopped: threading.Event = field(default_factory=threading.Event, compare=False)
    """Set when the run ends early. A back end that is waiting then gives up."""

    def turns(self) -> tuple[Turn, ...]:
        """The whole conversation.

        Returns:
            The history, and then the prompt with its pictures.
        """
        return *self.history, Turn("user", self.prompt, self.images, answers=self.answers)


@dataclass(frozen=True)
class Completion:
    """What a back end answers. With a `flaw` ("cut off", "refused" or "empty") it is never an answer."""

    text: str
    """With its thoughts, where the model writes them into the text."""
    usage: Usage = UNMETERED
    flaw: Flaw | None = None
    calls: tuple[NativeCall, ...] = ()
    native: dict[str, Any] | None = None


def as_messages(turns: Iterable[Turn]) -> list[dict[str, Any]]:
    """As chat templates take them, with a placeholder for each picture."""
    return [
        {
            "role": turn.role,
            "content": [*({"type": "image"} for _ in turn.images), {"type": "text", "text": turn.text}],
        }
        for turn in turns
    ]


class Backend(Protocol):
    """Where a model runs."""

    identity: dict[str, Any]
    """Which model this is. It keys the tape, so it holds no path, address or key."""
    details: dict[str, Any]
    """How it was run, for the record. With "concurrent", calls may be made at once. A model that is
    elsewhere has an "address": a hash, which keeps the replies of two servers apart."""

    def generate(self, request: Request) -> Completion | str:
        """Answer one request. Several threads may call this at once.

        Args:
            request: The conversation, and the limits of the reply.

        Returns:
            The reply. Bare text is a reply with no count of tokens.
        """
        ...


class KnownAs:
    """A back end under another identity."""

    def __init__(self, backend: Backend, identity: dict[str, Any]) -> None:
        self.identity, self.details = identity, backend.details
        self._backend = backend

    def generate(self, request: Request) -> Completion | str:
        return self._backend.generate(request)


class Segmenter(Protocol):
    identity: dict[str, Any]

    def mask(self, image: Image.Image, box: Box) -> Mask: ...

    def objects(self, image: Image.Image, grid: int) -> list[tuple[Box, int]]:
        """What lies under grid x grid points: boxes, each with its mask's quality in thousandths."""
        ...


def checked(image: Image.Image) -> Image.Image:
    if not isinstance(image, Image.Image):
        raise StillwebError("A model takes PIL images. Get one from a handle with web.image(handle).")
    return as_seen(image)


def fitted(image: Image.Image) -> Image.Image:
    image = checked(image)
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.BICUBIC, reducing_gap=None)
    return within_aspect_limit(image)


def public_name(name: str) -> str:
    """A model's name without the folders of anyone's machine."""
    path = PureWindowsPath(name)  # It reads both kinds of separator.
    return path.name if path.root else name
