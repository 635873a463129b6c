"""The errors that a user can cause, and mend."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class StillwebError(Exception):
    """Bad input. The message names the cause; commands show it without a traceback."""


class NotFound(StillwebError):
    """The snapshot has no such page, picture or entity."""


class ToolFault(StillwebError):
    """A condition makes a tool fail on purpose."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(StillwebError):
    """A model, index or service cannot be used. It is never a tool's result: it fails the episode."""


class OverBudget(Unavailable):
    """A run stopped at its limit of cost or tokens. It has no score yet, and can be resumed."""


class MissingExtra(Unavailable):
    """An optional package is not installed."""


def require(extra: str, purpose: str, *modules: str, otherwise: str = "") -> None:
    """Check that `modules` are installed, without importing them."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise MissingExtra(
            f"{purpose} needs {' and '.join(missing)}. Install Stillweb with its '{extra}' extra "
            f'(in a checkout: pip install ".[{extra}]"){otherwise}.'
        )


def unknown(kind: str, name: object, choices: Iterable[str]) -> StillwebError:
    names = list(choices)
    near = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return StillwebError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}.")


def describe_invalid(error: "ValidationError") -> str:
    """Pydantic's findings on one line, without its links and version."""
    findings = []
    for finding in error.errors():
        place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in finding["loc"])
        cause = (
            "unknown name"
            if finding["type"] in ("extra_forbidden", "unexpected_keyword_argument")
            else finding["msg"]
        )
        findings.append(f"{place}: {cause}" if place else cause)
    return "; ".join(findings)


def check_count(name: str, value: object, least: int = 0) -> None:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < least:
        raise StillwebError(f"{name} must be a whole number of at least {least}, not {value!r}.")
