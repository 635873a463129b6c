"""What calls to a model used: tokens, money, and replies that were cut off."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any


@dataclass(frozen=True)
class Usage:
    """What calls to a model used. A back end gives `Usage(calls=1, input_tokens=..., output_tokens=...)`."""

    calls: int = 0
    """Requests that were answered. A reply that was asked for again counts each time."""
    input_tokens: int = 0
    cached_tokens: int = 0
    """The part of `input_tokens` that came from the server's cache."""
    output_tokens: int = 0
    thinking_tokens: int = 0
    """The part of `output_tokens` that the server reports as thought."""
    cost: float = 0.0
    """In US dollars, or in the currency of the user's own rates."""
    uncounted: int = 0
    """Calls whose tokens are not known."""
    unpriced: int = 0
    """Calls whose cost is not known."""
    cut_off: int = 0
    shortened: int = 0
    """Calls whose request was shortened to fit the model's context."""

    def __add__(self, other: "Usage") -> "Usage":
        sums = {name: value + vars(other)[name] for name, value in vars(self).items()}
        # Rounded, so that a sum does not depend on the order of its parts.
        return Usage(**sums | {"cost": round(sums["cost"], 10)})

    @property
    def tokens(self) -> int:
        """Input and output together."""
        return self.input_tokens + self.output_tokens

    def row(self) -> dict[str, Any]:
        """For Stillweb's own use."""
        return {name: value for name, value in asdict(self).items() if value}

    @classmethod
    def of(cls, row: Mapping[str, Any] | None) -> "Usage":
        """For Stillweb's own use."""
        return cls(**{each.name: row[each.name] for each in fields(cls) if row and each.name in row})


def total(usages: Iterable[Usage]) -> Usage:
    return sum(usages, Usage())


UNMETERED = Usage(calls=1, uncounted=1, unpriced=1)
"""One call to a model that says nothing of its tokens."""
