"""What every model back end takes and offers."""

from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any, Protocol

from PIL import Image


@dataclass(frozen=True)
class Request:
    prompt: str
    images: tuple[Image.Image, ...]
    max_tokens: int
    pattern: str | None
    temperature: float
    seed: int


class Backend(Protocol):
    identity: dict[str, Any]
    """Which model this is. It keys the tape, so it holds no path, address or key."""
    details: dict[str, Any]
    """How it was run, for the record."""

    def generate(self, request: Request) -> str: ...


def public_name(name: str) -> str:
    """A model's name without the folders of anyone's machine."""
    path = PureWindowsPath(name)  # It reads both kinds of separator.
    return path.name if path.root else name
