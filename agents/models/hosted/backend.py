"""A model behind a server: a vendor's, or any that speaks OpenAI's protocol."""

import logging
import threading
from dataclasses import replace
from functools import partial
from typing import Any

from ....common.errors import StillwebError, Unavailable
from ..base import BY_REPLAY, Completion, Request, TooLong, TooManyPictures, Turn, Unreachable
from ..options import ModelOptions
from ..thoughts import without_thoughts
from ..usage import Usage
from . import terms
from .pacing import Pacer
from .prices import priced
from .vendors import ANTHROPIC, Server, find_server
from .wire import Received, Rejection, Wire

RETRY_DELAYS = (1, 4, 16)
PICTURES = "pictures"
_ROOMS = (0, 4096, 32_768)
"""Tokens beyond the agent's limit. A reply that is cut off is asked for again with the next of these."""
_LEAST_LIMIT = 16
_NO_PICTURE = "[Pictures came with this message, but this model cannot be shown any.]\n"
_log = logging.getLogger("stillweb")


class EndpointBackend:
    def __init__(self, name: str, url: str | Server, options: ModelOptions | None = None) -> None:
        server = url if isinstance(url, Server) else find_server(name, url)
        assert server is not None
        self._server, self._options = server, options or ModelOptions()
        self._options.check_for("at an endpoint")
        if missing := server.missing_key():
            raise StillwebError(missing)
        self.identity: dict[str, Any] = {"name": server.public_name} | self._options.identity()
        self.details: dict[str, Any] = {
            "runs": "at an endpoint",
            "repeatable": BY_REPLAY,
            "concurrent": True,
            "address": server.address,
        }
        self._wire = _wire_to(server, self._options.timeout)
        self._terms = terms.Terms(server.vendor.limit_field, self._wire.needs_limit)
        self._least_room = 0
        """A place in `_ROOMS`. It rises once the model is seen to think."""
        self._is_blind = ""
        self._pacer, self._lock = Pacer(), threading.Lock()

    def try_out(self, request: Request, *, needs_pictures: bool) -> Completion:
        """A first call, which may also find what the server refuses without naming it."""
        blind = replace(request, images=())
        attempts = [
            (each, doubted)
            for doubted in ((), ("seed",), ("temperature",), ("seed", "temperature"))
            for each in ([request] if needs_pictures or not request.images else [request, blind])
        ]
        first: Rejection | None = None
        for attempt, doubted in attempts:
            try:
                completion = self._generate(attempt, dict.fromkeys(doubted, first) if first else {})
            except Rejection as rejection:
                # A server for text alone may simply crash on a picture.
                has_crashed = rejection.status == 500 and attempt.images and not (needs_pictures or first)
                if rejection.status in (401, 402, 403) or (terms.is_passing(rejection) and not has_crashed):
                    raise self._explained(rejection) from None
                first = first or rejection
                continue
            self._is_blind = first.said if first and attempt is blind else ""
            usage = completion.usage
            self.details.update(counts_tokens=not usage.uncounted, has_price=not usage.unpriced)
            return completion
        assert first is not None
        raise self._explained(first)

    def generate(self, request: Request) -> Completion:
        if self._is_blind and any(turn.images for turn in request.turns()):
            self._record({PICTURES: self._is_blind[:200]})
            *history, last = map(_without_pictures, request.turns())
            request = replace(request, prompt=last.text, images=(), history=tuple(history))
        try:
            return self._generate(request, {})
        except Rejection as rejection:
            raise self._explained(rejection) from None

    def _generate(self, request: Request, doubted: dict[str, Rejection]) -> Completion:
        """An agent's limit is meant for the reply alone, but a server counts the thoughts too."""
        room, used, completion, thinks = self._least_room, Usage(), None, False
        while True:
            limit = self._options.max_reply_tokens or max(request.max_tokens, _LEAST_LIMIT) + _ROOMS[room]
            try:
                received, could_grow = self._exchange(request, limit, doubted)
            except Unavailable:
                if completion is None:
                    raise
                return completion
            completion = received.completion
            is_cut_off, said = completion.flaw == "cut off", without_thoughts(completion.text)
            used += self._priced(received) + Usage(cut_off=int(is_cut_off))
            completion = replace(completion, usage=used)
            if received.is_full:
                full = TooLong("The reply found no room in the model's context.")
                full.usage = used
                raise full
            has_thought = received.has_thought or used.thinking_tokens or said != completion.text.strip()
            if thinks := bool(thinks or has_thought or (is_cut_off and not said)):
                self._least_room = max(self._least_room, room, 1)
            most = len(_ROOMS) - 1 if self._least_room else int(request.whole)
            if not (is_cut_off and could_grow and room < most) or self._options.max_reply_tokens:
                return completion
            room += 1

    def _exchange(self, request: Request, limit: int, doubted: dict[str, Rejection]) -> tuple[Received, bool]:
        """One reply, and whether a higher limit could be sent. Terms are kept only if they lead to one."""
        agreed, is_crowded = self._terms, False
        for name, rejection in doubted.items():
            agreed = agreed.without(name, rejection)
        while True:
            sent = agreed.allowed(self._fields(request), None if is_crowded else limit)
            try:
                send = partial(self._wire.send, request.turns(), request.tools, sent)
                received = self._pacer.send(send, RETRY_DELAYS, request.stopped)
                break
            except Rejection as rejection:
                if terms.is_passing(rejection):
                    raise
                if terms.is_filtered(rejection):
                    return Received(Completion(rejection.said, Usage(calls=1), "refused")), False
                if terms.is_cut_off(rejection):
                    return Received(Completion("", Usage(calls=1), "cut off")), True
                if terms.has_too_many_pictures(rejection):
                    raise TooManyPictures(str(rejection)) from None
                if terms.is_too_long(rejection):
                    # Some servers count the limit as if it were used. With none, they give what is left.
                    if is_crowded or agreed.needs_limit or rejection.status == 413:
                        raise TooLong(str(rejection)) from None
                    is_crowded = True
                elif amended := agreed.after(rejection, sent):
                    agreed = amended
                else:
                    raise
        self._agree(agreed)
        completion = received.completion
        if (
            is_crowded
            and completion.flaw == "cut off"
            and completion.usage.output_tokens < request.max_tokens
        ):
            received = received._replace(is_full=True)
        return received, sent.get(agreed.limit_field) == limit

    def _fields(self, request: Request) -> dict[str, Any]:
        return self._wire.fields(request, self._options.reasoning_effort) | self._options.extra

    def _agree(self, agreed: terms.Terms) -> None:
        with self._lock:
            ceilings = filter(None, (agreed.ceiling, self._terms.ceiling))
            left_out = {**agreed.left_out, **self._terms.left_out}
            self._terms = replace(agreed, ceiling=min(ceilings, default=None), left_out=left_out)
        self._record(left_out)

    def _record(self, left_out: dict[str, str]) -> None:
        with self._lock:
            for name in sorted(left_out.keys() - self.details.get("left_out", {}).keys()):
                self.details["left_out"] = self.details.get("left_out", {}) | {name: left_out[name]}
                _log.warning(
                    "The server of %s refuses %s, so Stillweb leaves that out. It said: %s",
                    self.identity["name"],
                    name,
                    left_out[name],
                )

    def _priced(self, received: Received) -> Usage:
        names = (received.model, self._server.model)
        usage = received.completion.usage
        return priced(usage, self._options, self._server.vendor, names, received.stored_tokens)

    def _explained(self, rejection: Rejection) -> Unavailable:
        hint = f" Set {self._server.key_variables[0]}." if rejection.status == 401 else ""
        kind = Unreachable if rejection.status in (0, 401, 404) else Unavailable
        return kind(f"{rejection}{hint}")


def _wire_to(server: Server, timeout: float) -> Wire:
    """Each client library takes most of a second to import."""
    if server.is_named and server.vendor is ANTHROPIC:
        from .anthropic_messages import AnthropicMessages

        return AnthropicMessages(server, timeout)
    from .chat_completions import ChatCompletions

    return ChatCompletions(server, timeout)


def _without_pictures(turn: Turn) -> Turn:
    return replace(turn, text=_NO_PICTURE + turn.text, images=()) if turn.images else turn
