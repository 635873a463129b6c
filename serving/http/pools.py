"""Separate threads for slow kinds of operation, so that they never hold up text search."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

from .turns import Turns

Done = TypeVar("Done")
Pool = Literal["text", "pictures", "graph", "batches"]
# Python runs one thread at a time, so more would only make the event loop wait. But searches for pictures
# mostly wait for the encoder, which takes all who wait as one batch.
_THREADS: dict[Pool, int] = {"text": 2, "pictures": 8, "graph": 2, "batches": 2}
_OFTEN_QUICK: tuple[Pool, ...] = ("text", "batches")


class Pools:
    def __init__(self) -> None:
        self._pools = {name: ThreadPoolExecutor(threads, name) for name, threads in _THREADS.items()}
        self._turns = {name: Turns(self._pools[name], _THREADS[name]) for name in _OFTEN_QUICK}

    def run(self, pool: Pool, work: Callable[[], Done]) -> asyncio.Future[Done]:
        if pool in self._turns:
            return self._turns[pool].run(work)
        return asyncio.get_running_loop().run_in_executor(self._pools[pool], work)
