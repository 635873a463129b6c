"""Faults: rate limits, time-outs and empty replies, which a retry can get past."""

import threading
from collections import Counter

from ...common.canonical import digest
from ...common.errors import ToolFault
from .settings import Conditions


class Attempts:
    """Counts the failures in a row of each call. That is all the memory that conditions have."""

    def __init__(self, conditions: Conditions) -> None:
        self._conditions = conditions
        self._failures: Counter[str] = Counter()
        self._lock = threading.Lock()

    def comes_back_empty(self, *call: object) -> bool:
        """Raises `ToolFault` for the other kinds of fault."""
        conditions, key = self._conditions, digest(call)
        with self._lock:
            attempt = self._failures.pop(key, 0)
            if not conditions.happens(conditions.faults.rate, "fault", key, attempt):
                return False
            self._failures[key] = attempt + 1
        kind = conditions.faults.kinds[conditions.draw("kind", key, attempt) % len(conditions.faults.kinds)]
        if kind == "rate_limit":
            raise ToolFault("Too many requests. Try again.", 429)
        if kind == "timeout":
            raise ToolFault("The request timed out. Try again.", 504)
        return True
