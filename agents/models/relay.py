"""A person or any program as the model: requests are written to a folder, and replies are read from it."""

import logging
import tempfile
import threading
from pathlib import Path
from typing import Any

from ...common.canonical import digest
from ...common.errors import StillwebError, Unavailable
from ...common.files import write_json
from ...corpus.pictures import pixel_hash, to_png
from ...corpus.readers.streams import open_text
from .base import BY_REPLAY, Completion, Request
from .budget import Stopped
from .options import ModelOptions

PREFIX = "relay:"
RELAY_FORMAT = 1
REPLY = "reply.txt"
_POLL_SECONDS = 0.25
_LONGEST_REPLY = 1_000_000
_log = logging.getLogger("stillweb")


def relay_folder(model: str | None) -> Path | None:
    if model is None or not model.startswith(PREFIX):
        return None
    if model == PREFIX:
        raise StillwebError("Name the folder for the requests, as in relay:requests.")
    return Path(model.removeprefix(PREFIX)).expanduser().resolve()


class RelayBackend:
    def __init__(self, folder: Path, options: ModelOptions) -> None:
        options.check_for("behind a relay")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StillwebError(f"Cannot make the relay's folder {folder}: {error.strerror}.") from error
        self._folder = folder
        self._lock = threading.Lock()
        self.identity: dict[str, Any] = {"name": "relay"} | options.identity()
        self.details: dict[str, Any] = {
            "architecture": "relay",
            "runs": "behind a relay",
            "repeatable": BY_REPLAY,
            "concurrent": True,
            "address": digest(folder.as_posix())[:12],
        }

    def generate(self, request: Request) -> Completion:
        reply, before = self._posted(request) / REPLY, None
        if not reply.exists():
            _log.info("Waiting for %s", reply)
        # A reply counts once it has stopped changing, so that one that is being written is not cut.
        while not ((text := _read(reply)).strip() and text == before):
            before = text
            if request.stopped.wait(_POLL_SECONDS):
                raise Stopped
        return Completion(text)

    def _posted(self, request: Request) -> Path:
        """A request is named by its content, so a run that is resumed finds the reply that it waited for."""
        turns = request.turns()
        name = digest([request.seed, *([t.role, t.text, *map(pixel_hash, t.images)] for t in turns)])[:12]
        if found := next(self._folder.glob(f"*-{name}"), None):
            return found
        # It appears whole or not at all.
        with tempfile.TemporaryDirectory(dir=self._folder, prefix=".writing-") as scratch:
            draft = Path(scratch, "draft")
            _write(request, draft)
            with self._lock:
                number = sum(1 for _ in self._folder.glob("[0-9]*-*")) + 1
                return draft.rename(self._folder / f"{number:04}-{name}")


def _write(request: Request, folder: Path) -> None:
    folder.mkdir()
    messages, sections, count = [], [], 0
    for turn in request.turns():
        names = [f"picture-{count + place}.png" for place in range(1, len(turn.images) + 1)]
        count += len(names)
        for name, image in zip(names, turn.images, strict=True):
            (folder / name).write_bytes(to_png(image))
        messages.append({"role": turn.role, "text": turn.text, "pictures": names})
        sections.append("\n".join([f"=== {turn.role} ===", *(f"[{name}]" for name in names), turn.text, ""]))
    (folder / "request.txt").write_bytes("\n".join(sections).encode())
    sampling = {name: vars(request)[name] for name in ("max_tokens", "pattern", "temperature", "seed")}
    write_json(folder / "request.json", {"format": RELAY_FORMAT, "messages": messages} | sampling)


def _read(reply: Path) -> str:
    if not reply.is_file():
        if not reply.parent.is_dir():
            raise Unavailable(f"The request {reply.parent.name} was removed from the relay's folder.")
        return ""
    with open_text(reply) as file:
        text = file.read(_LONGEST_REPLY + 1)
    if len(text) > _LONGEST_REPLY:
        raise Unavailable(f"The reply to {reply.parent.name} is longer than {_LONGEST_REPLY:,} characters.")
    return text
