"""Stillweb: a web that holds still.

Each name is imported when it is first used, since pytest imports this package in every test run.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .corpus import StillwebError
    from .evaluation import RunSettings, generate_tasks, replay, run
    from .simulator import Web, build

__all__ = ["RunSettings", "StillwebError", "Web", "build", "generate_tasks", "replay", "run"]
_HOMES = {"StillwebError": ".corpus", "Web": ".simulator", "build": ".simulator"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, ".evaluation"), __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
