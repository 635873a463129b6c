"""A model's reply on its way to the tape, and back from it."""

from dataclasses import dataclass, replace
from typing import Any

from ...common.errors import Unavailable
from ...corpus.words import one_line, shorten
from .base import Backend, BadReply, Flaw, NativeCall, Request, TooLong, Unreachable
from .failures import describe_failure
from .reuse import Entry
from .shortening import generate_within_context
from .thoughts import without_closed_thoughts, without_thoughts


@dataclass(frozen=True)
class Response:
    """A model's reply. `calls` are its native tool calls, and `flaw` says what is wrong with it."""

    text: str
    """As the model wrote it, thoughts and all."""
    said: str
    """Without the thoughts. Actions, JSON and verdicts are read from this."""
    prose: str
    """The same, for a short answer or a description. On a tape of format 1 those kept their thoughts."""
    flaw: Flaw | None = None
    calls: tuple[NativeCall, ...] = ()
    native: dict[str, Any] | None = None

    @classmethod
    def written(cls, text: str) -> "Response":
        """A reply that the agent wrote in the model's place."""
        return cls(text, text, text)

    @classmethod
    def of(cls, entry: Entry) -> "Response":
        """A reply is read as the release that taped it read it, so that every stored run replays."""
        if "response" not in entry:
            raise (Unreachable if entry.get("unreachable") else Unavailable)(entry["error"])
        text = str(entry["response"]).strip()
        if entry["format"] == 1:
            return cls(text, without_closed_thoughts(text), text)
        said, calls = without_thoughts(text), tuple(NativeCall(*each) for each in entry.get("calls", ()))
        return cls(text, said, said, entry.get("flaw"), calls, entry.get("native"))

    def check(self, *, whole: bool) -> None:
        """Raise if it is of no use. Unless it must be `whole`, its start or an empty one will do."""
        if self.flaw == "refused":
            words = f": {shorten(one_line(self.text), 200)}" if self.text else "."
            raise BadReply(f"The model or its server refused to reply{words}", self.flaw)
        if self.flaw == "cut off" and (whole or not self.said):
            where = "" if self.said else " before it said anything but thoughts"
            raise BadReply(
                f"The model's reply was cut off{where}. The option max_reply_tokens sets its limit.",
                self.flaw,
            )
        if self.flaw == "empty" and self.calls:
            raise BadReply(
                f"The model called the tool {self.calls[0].name[:80]!r} where it was asked for words.",
                self.flaw,
            )
        if self.flaw == "empty" and whole:
            raise BadReply("The model's reply was empty.", self.flaw)


def asked(backend: Backend, request: Request, *, takes_calls: bool) -> Entry:
    """What the tape keeps of one call to a model."""
    try:
        reply = generate_within_context(backend, request)
    except TooLong as error:
        return {"error": describe_failure(error), "usage": error.usage.row()}
    except Unreachable as error:
        return {"error": describe_failure(error), "unreachable": True}
    if isinstance(reply, str):
        return {"response": reply}
    if not (reply.flaw or without_thoughts(reply.text) or (reply.calls and takes_calls)):
        reply = replace(reply, flaw="empty")
    parts = {"usage": reply.usage.row(), "flaw": reply.flaw, "calls": reply.calls, "native": reply.native}
    return {"response": reply.text} | {name: part for name, part in parts.items() if part}
