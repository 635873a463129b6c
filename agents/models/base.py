"""What every model back end takes and offers."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any, Literal, Protocol

from PIL import Image

from ...corpus.errors import StillwebError
from ...corpus.pictures import as_seen, within_aspect_limit
from ...simulator.images.boxes import Box
from ..masks import Mask

_LONGEST_SIDE = 2048


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant"]
    text: str
    images: tuple[Image.Image, ...] = ()


@dataclass(frozen=True)
class Request:
    prompt: str
    images: tuple[Image.Image, ...]
    max_tokens: int
    pattern: str | None
    temperature: float
    seed: int
    history: tuple[Turn, ...] = ()
    """What came before the prompt, in a conversation."""

    def turns(self) -> tuple[Turn, ...]:
        return *self.history, Turn("user", self.prompt, self.images)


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
    identity: dict[str, Any]
    """Which model this is. It keys the tape, so it holds no path, address or key."""
    details: dict[str, Any]
    """How it was run, for the record."""

    def generate(self, request: Request) -> str: ...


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
