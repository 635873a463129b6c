"""An episode's pictures, under the short names that the model uses for them."""

from collections import Counter
from dataclasses import dataclass

from ..common.errors import StillwebError
from ..simulator import Web


class InvalidAction(StillwebError):
    """The model wrote something that is not an action it could take."""


@dataclass(frozen=True)
class Stored:
    name: str
    handle: str
    about: str
    """Where it came from, and its title."""


class Gallery:
    def __init__(self, web: Web) -> None:
        self._web = web
        self._counts: Counter[str] = Counter()
        self.stored: dict[str, Stored] = {}
        self._recent: dict[str, Stored] = {}

    def count(self, series: str) -> int:
        self._counts[series] += 1
        return self._counts[series]

    def add(self, handle: str, about: str, *, series: str = "", name: str = "") -> str:
        """A picture that is seen again keeps its first name."""
        if handle not in self._recent:
            name = name or f"{series}_{self.count(series)}"
            self.stored[name] = self._recent[handle] = Stored(name, handle, about)
        return self._recent[handle].name

    def add_crop(self, parent: str, handle: str, box: list[float]) -> str:
        stem = f"{parent if parent in self.stored else 'web'}_crop"
        if handle in self._recent:
            return self._recent[handle].name
        number = self.count(stem)
        return self.add(handle, f"crop {box} of {parent}", name=stem if number == 1 else f"{stem}_{number}")

    def bring_forward(self, handles: tuple[str, ...]) -> None:
        """Make these the newest, with the best-ranked one newest of all."""
        for handle in reversed(handles):
            if handle in self._recent:
                self._recent[handle] = self._recent.pop(handle)

    def newest(self, count: int | None) -> list[Stored]:
        return list(reversed(self._recent.values()))[:count]

    def handle(self, name: str) -> str:
        if name.strip() in self.stored:
            return self.stored[name.strip()].handle
        if name.startswith(("http://", "https://")):
            return self._web.upload(name)
        raise InvalidAction(f"There is no picture {name[:80]!r}. Stored: {', '.join(self.stored) or 'none'}.")
