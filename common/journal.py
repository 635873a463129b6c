"""A JSON Lines file that grows by one row at a time and survives a kill."""

import json
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .canonical import to_json
from .errors import StillwebError


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._mended = False

    def rows(self) -> Iterator[dict[str, Any]]:
        """A last line without its line end was cut short by a kill, and does not count."""
        if not self.path.exists():
            return
        for number, line in enumerate(self.path.read_bytes().split(b"\n")[:-1], 1):
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise StillwebError(f"{self.path} is damaged: line {number} is not a JSON object.")
            yield row

    def append(self, row: object) -> None:
        with self._lock, self.path.open("a+b") as file:
            if not self._mended:
                file.seek(0)
                file.truncate(file.read().rfind(b"\n") + 1)
                self._mended = True
            file.write(to_json(row) + b"\n")
