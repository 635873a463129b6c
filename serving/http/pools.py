"""Separate threads for slow kinds of request, so that they never hold up text search."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Done = TypeVar("Done")
_SLOW = {
    "graph": re.compile("^/(api/)?sparql"),
    "batches": re.compile("^/retrieve"),
    "pictures": re.compile(r"lens|reverse|isch|upload|crop|[_=/]images?(?![/\w])|include_images"),
}
_THREADS = 2
"""For each lane. Python runs one at a time, so more would only make the event loop wait."""
_BATCHED = 8
"""Searches for pictures mostly wait for the encoder, which takes all who wait as one batch."""


class Lanes:
    def __init__(self) -> None:
        self._pools = {
            name: ThreadPoolExecutor(_BATCHED if name == "pictures" else _THREADS, name)
            for name in (*_SLOW, "text")
        }

    async def run(self, target: str, work: Callable[[], Done]) -> Done:
        lane = next((name for name, pattern in _SLOW.items() if pattern.search(target)), "text")
        return await asyncio.get_running_loop().run_in_executor(self._pools[lane], work)
