"""Responses that one run may take from another's tape."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...common.canonical import digest

Entry = dict[str, Any]


def is_final(entry: Entry) -> bool:
    """A failure or a flawed reply is on the tape so that it replays, but a live run asks again."""
    # Format 1 marks no flaws, and keeps a reply that thought used up as an empty one.
    is_empty = entry.get("response") == "" and entry["format"] == 1 and entry["request"]["kind"] == "model"
    return "response" in entry and "flaw" not in entry and not is_empty


class Reusable:
    """A model that repeats itself gives one reply to a request. One that does not is sampled anew for each
    seed and repeat, so its entries name their `sample`. Entries name the server's address as `at`.
    """

    def __init__(self, entries: Mapping[str, Entry] | None = None, *, from_any_address: bool = False) -> None:
        self._from_any_address = from_any_address
        self._entries = dict(entries or {})

    def _key(self, entry: Entry) -> str:
        request = entry["request"]
        # A call's own seed changes with its place in the episode, and at temperature 0 nothing uses it.
        asked = request | {"seed": 0} if request.get("temperature") == 0 else request
        return digest([asked, entry.get("sample"), None if self._from_any_address else entry.get("at")])

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in filter(is_final, entries):
            self._entries.setdefault(self._key(entry), entry)

    def find(self, wanted: Entry) -> Entry | None:
        return self._entries.get(self._key(wanted))

    def copy(self) -> "Reusable":
        return Reusable(self._entries, from_any_address=self._from_any_address)
