"""How much a run may spend, and the signal that stops it."""

import logging
import threading

from .usage import Usage

_log = logging.getLogger("stillweb")


class Stopped(BaseException):
    """The run is ending early. No episode has failed, so an agent's `except Exception` lets it by."""


class Budget:
    """A call that has begun is paid for, and so may finish. A limit is passed by the calls in flight."""

    def __init__(self, max_cost: float | None = None, max_tokens: int | None = None) -> None:
        self.max_cost, self.max_tokens = max_cost, max_tokens
        self.spent = Usage()
        self.stopped = threading.Event()
        self._lock = threading.Lock()

    def add(self, usage: Usage) -> None:
        with self._lock:
            if usage.uncounted and not self.spent.uncounted and (self.max_cost or self.max_tokens):
                _log.warning("A reply came without its count of tokens. The limit cannot count such replies.")
            self.spent += usage

    def reached(self) -> str | None:
        """In words, the limit that has been reached."""
        if self.max_cost is not None and self.spent.cost >= self.max_cost:
            return f"${self.spent.cost:,.4f} is spent, and --max-cost is {self.max_cost:g}"
        if self.max_tokens is not None and self.spent.tokens >= self.max_tokens:
            return f"{self.spent.tokens:,} tokens are used, and --max-tokens is {self.max_tokens:,}"
        return None

    def check(self) -> None:
        """Before each call that is not on the tape."""
        if self.stopped.is_set() or self.reached():
            self.stopped.set()
            raise Stopped
