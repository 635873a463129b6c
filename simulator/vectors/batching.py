"""Work that is cheaper in bulk, done for all the threads that wait for it."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """Nobody waits for a batch to fill: what arrives during one batch makes up the next."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._waiting: list[tuple[Item, Future[Result]]] = []
        self._working = threading.Lock()

    def __call__(self, item: Item, work: Callable[[list[Item]], Iterable[Result]]) -> Result:
        """Every caller must give the same `work`."""
        own: Future[Result] = Future()
        self._waiting.append((item, own))
        while not own.done():
            with self._working:
                if not own.done():
                    self._do_some(work)
        return own.result()

    def _do_some(self, work: Callable[[list[Item]], Iterable[Result]]) -> None:
        batch = self._waiting[: self._most]
        try:
            results = list(work([item for item, _ in batch]))
            for (_, future), result in zip(batch, results, strict=True):
                future.set_result(result)
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
        # After Ctrl-C they are still waiting, and another thread takes them.
        del self._waiting[: len(batch)]
