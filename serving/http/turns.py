"""Quick jobs for a thread, which takes turns with the event loop.

Side by side, the two would pass Python's lock back and forth at every system call and every kernel, which
costs more than a search. So the loop stands still while a thread does the jobs that have gathered. If one
proves slow, the loop goes on without it, and another thread takes the next turn.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from time import perf_counter
from typing import Any, TypeVar

Done = TypeVar("Done")
_TURN_SECONDS = 0.01
"""After this long a thread starts no further job. The loop waits for it twice as long."""


class Turns:
    def __init__(self, executor: Executor, threads: int) -> None:
        self._executor, self._free_threads = executor, threads
        self._waiting: deque[tuple[Callable[[], Any], asyncio.Future[Any]]] = deque()
        self._done: deque[tuple[asyncio.Future[Any], Any, BaseException | None]] = deque()
        self._is_planned = False

    def run(self, work: Callable[[], Done]) -> asyncio.Future[Done]:
        future: asyncio.Future[Done] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, future))
        self._plan()
        return future

    def _plan(self) -> None:
        if self._waiting and self._free_threads and not self._is_planned:
            self._is_planned = True
            asyncio.get_running_loop().call_soon(self._give_turn)

    def _give_turn(self) -> None:
        self._is_planned = False
        turn = self._executor.submit(self._take_turn)
        try:
            turn.result(2 * _TURN_SECONDS)
        except TimeoutError:
            self._free_threads -= 1
            asyncio.wrap_future(turn).add_done_callback(self._take_back)
        self._deliver()

    def _take_back(self, turn: object) -> None:
        self._free_threads += 1
        self._deliver()

    def _take_turn(self) -> None:
        end = perf_counter() + _TURN_SECONDS
        with suppress(IndexError):  # No job is left.
            while perf_counter() < end:
                work, future = self._waiting.popleft()
                try:
                    self._done.append((future, None if future.cancelled() else work(), None))
                except BaseException as error:
                    self._done.append((future, None, error))

    def _deliver(self) -> None:
        while self._done:
            future, result, error = self._done.popleft()
            if future.cancelled():
                continue
            if error is None:
                future.set_result(result)
            else:
                # A future refuses a StopIteration, and its request would wait for ever.
                future.set_exception(RuntimeError(error) if isinstance(error, StopIteration) else error)
        self._plan()
