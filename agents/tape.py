"""A tape of every model, segmenter, encoder and sandbox call, keyed by the request's content."""

import base64
import difflib
import json
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..corpus.canonical import digest, to_json
from ..corpus.errors import StillwebError, Unavailable
from ..corpus.files import check_format, write_rows
from ..corpus.tables import Array
from ..simulator.encoders.base import Encoder, Input, Role, content_hash
from .journal import Journal
from .scrubbing import describe_failure

TAPE_FORMAT = 1
Entry = dict[str, Any]


class TapeMiss(Unavailable):
    """A replay asked for something that was never recorded."""


def read_tape(path: Path) -> dict[str, Entry]:
    entries = {}
    for entry in Journal(path).rows():
        check_format(f"The tape {path}", entry.get("format"), TAPE_FORMAT)
        if "request" not in entry or not {"response", "error"} & entry.keys():
            raise StillwebError(f"The tape {path} is damaged: an entry lacks its request or response.")
        entries[digest(entry["request"])] = entry
    return entries


def _reuse_key(request: dict[str, Any]) -> str:
    """Greedy decoding makes no use of the seed."""
    return digest(request | {"seed": 0} if request.get("temperature") == 0 else request)


def reusable(entries: Mapping[str, Entry]) -> dict[str, Any]:
    """The responses, keyed so that another run finds them."""
    return {_reuse_key(each["request"]): each["response"] for each in entries.values() if "response" in each}


class Tape:
    """With no path it only remembers. When replaying, nothing is ever computed.

    `reuse` holds other runs' responses, and gains this one's.
    """

    def __init__(
        self, path: Path | None = None, *, replaying: bool = False, reuse: dict[str, Any] | None = None
    ) -> None:
        self._journal = Journal(path) if path else None
        self._entries = read_tape(path) if path else {}
        self._reusable = reuse
        self._replaying = replaying
        self._lock = threading.Lock()

    def holds(self, request: dict[str, Any]) -> bool:
        return "response" in self._entries.get(digest(request), {})

    def call(self, request: dict[str, Any], compute: Callable[[], Any]) -> Any:
        key = digest(request)
        entry = self._entries.get(key, {})
        if self._replaying and not entry:
            raise TapeMiss(self._describe_miss(request))
        # A failure is recorded so that it replays, but a live run tries again.
        if not self._replaying and "response" not in entry:
            entry = self._record(key, request, compute)
        if "response" not in entry:
            raise Unavailable(entry["error"])
        return entry["response"]

    def _record(self, key: str, request: dict[str, Any], compute: Callable[[], Any]) -> Entry:
        entry: Entry = {"format": TAPE_FORMAT, "request": request}
        try:
            known, name = {} if self._reusable is None else self._reusable, _reuse_key(request)
            entry["response"] = known[name] if name in known else known.setdefault(name, compute())
        except Exception as error:
            entry["error"] = describe_failure(error)
        return self._keep(key, json.loads(to_json(entry)))  # Exactly what a replay will read.

    def _keep(self, key: str, entry: Entry) -> Entry:
        with self._lock:
            if "response" not in self._entries.get(key, {}):
                self._entries[key] = entry
                if self._journal:
                    self._journal.append(entry)
            return self._entries[key]

    def known_responses(self) -> dict[str, Any]:
        """For a tape elsewhere to reuse."""
        return (self._reusable or {}) | reusable(self._entries)

    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    def take(self, entries: Iterable[Entry]) -> None:
        """From a tape elsewhere."""
        for entry in entries:
            self._keep(digest(entry["request"]), entry)
            if self._reusable is not None:
                self._reusable |= reusable({"": entry})

    def tidy(self) -> None:
        """Rewrite the file in key order, so that it does not depend on which worker was first."""
        if self._journal:
            write_rows(self._journal.path, (self._entries[key] for key in sorted(self._entries)))

    def _describe_miss(self, request: dict[str, Any]) -> str:
        wanted = list(_lines(request))
        requests = (entry["request"] for entry in self._entries.values())
        same_kind = [list(_lines(each)) for each in requests if each.get("kind") == request["kind"]]
        if not same_kind:
            return f"The tape holds no {request['kind']} call."
        nearest = min(same_kind, key=lambda lines: len(set(lines) ^ set(wanted)))
        changes = list(difflib.unified_diff(nearest, wanted, "on the tape", "asked now", lineterm="", n=0))
        shown = "\n".join(line[:200] for line in changes[:20])
        return f"The tape does not hold this {request['kind']} call. The nearest differs so:\n{shown}"


def _lines(request: dict[str, Any]) -> Iterator[str]:
    for name, value in sorted(request.items()):
        text = value if isinstance(value, str) else to_json(value).decode()
        yield from (f"{name}: {line}" for line in text.splitlines())


class TapedEncoder:
    def __init__(self, encoder: Encoder, tape: Tape) -> None:
        self.spec = encoder.spec
        self._encoder = encoder
        self._tape = tape

    def encode(self, inputs: Sequence[Input], role: Role) -> Array:
        return np.stack([self._vector(item, role) for item in inputs])

    def _vector(self, item: Input, role: Role) -> Array:
        request = {
            "kind": "encoder",
            "encoder": [self.spec.revision, self.spec.scale],
            "role": role,
            "input": item if isinstance(item, str) else content_hash(item),
        }
        packed = self._tape.call(
            request, lambda: base64.b64encode(self._encoder.encode([item], role)[0].tobytes()).decode()
        )
        return np.frombuffer(base64.b64decode(packed), np.int8)
