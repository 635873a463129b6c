"""A table of the things of one kind that can be chosen by name, and to which other packages can add."""

import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, TypeVar

from .errors import StillwebError, unknown

Record = TypeVar("Record")


def imported(kind: str, reference: str, load: Callable[[str], Any] = import_module) -> Any:
    """The object that `module:object` names. The module may be in the working directory."""
    module, _, name = reference.partition(":")
    # A console script, unlike `python`, does not look there.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(load(module), name)
    except Exception as error:  # The user's module can raise anything.
        raise StillwebError(f"Cannot load the {kind} {reference}: {type(error).__name__}: {error}") from error


@cache
def _entry_points() -> Any:
    from importlib.metadata import entry_points

    return entry_points()


class Registry(Generic[Record]):
    """A built-in name comes first, so that installing a package changes no stored result."""

    def __init__(self, kind: str, built_in: Mapping[str, Record], record_type: Any = Callable) -> None:
        self.built_in, self._kind, self._type = dict(built_in), kind, record_type
        self._group = f"stillweb.{kind.replace(' ', '_')}s"

    def added(self) -> list[str]:
        """The names that installed packages register. Their modules are not imported for this."""
        return sorted(_entry_points().select(group=self._group).names - self.built_in.keys())

    def names(self) -> list[str]:
        return [*self.built_in, *self.added()]

    def reference(self, name: str) -> str:
        """As `module:object`, for a name that is not built in."""
        offered = {each.value for each in _entry_points().select(group=self._group, name=name)}
        if len(offered) > 1:
            raise StillwebError(
                f"Two packages register the {self._kind} {name}: {', '.join(sorted(offered))}."
            )
        if not offered and ":" not in str(name):
            raise unknown(self._kind, name, [*self.names(), "module:object"])
        return str(offered.pop()) if offered else name

    def __getitem__(self, name: str) -> Record:
        if name in self.built_in:
            return self.built_in[name]
        record: Record = imported(self._kind, self.reference(name))
        if not isinstance(record, self._type):
            raise StillwebError(
                f"The {self._kind} {name} must be a {self._type.__name__}. See docs/extending.md."
            )
        return record
