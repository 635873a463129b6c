"""The one reference by which an object holds mapped files, so that closing it can let go of them.

Unmapping a file under a thread that reads it would crash the process. So nothing is unmapped by force:
a file is unmapped when its last reference goes, which is after the last call that uses it.
"""

import threading
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from .errors import Unavailable
from .removal import unmap_unused

Value = TypeVar("Value")
_changing = threading.Lock()


class Lease(Generic[Value]):
    """Holds a value until it is ended, or a lease that it descends from is."""

    def __init__(self, value: Value, parent: "Lease[Any] | None" = None) -> None:
        self._value: Value | None = value
        # Weak both ways: a lease that nobody holds needs no ending, and cannot be ended.
        self.ancestors: WeakSet[Lease[Any]] = WeakSet()
        self.descendants: WeakSet[Lease[Any]] = WeakSet()
        if parent is not None:
            with _changing:
                parent.get()
                self.ancestors.update((parent, *parent.ancestors))
                for ancestor in self.ancestors:
                    ancestor.descendants.add(self)

    def get(self) -> Value:
        if (value := self._value) is None:
            raise Unavailable("This web is closed. Open its snapshot again with Web.open.")
        return value

    def end(self) -> None:
        with _changing:
            for lease in (self, *self.descendants):
                lease.drop()
        if not self.ancestors:
            unmap_unused()

    def drop(self) -> None:
        self._value = None
