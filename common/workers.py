"""Spread work over threads, processes or a Ray cluster. Results always come in the order of the work."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol, TypeVar

from .errors import StillwebError, Unavailable, require

Item = TypeVar("Item")
Result = TypeVar("Result")
_TRIES = 5


class Spread(Protocol):
    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]: ...


def core_count() -> int:
    """STILLWEB_CORES, or those that this process may use."""
    if given := os.environ.get("STILLWEB_CORES"):
        if not given.isdecimal() or int(given) < 1:
            raise StillwebError(f"STILLWEB_CORES must be a whole number of at least 1, not {given!r}.")
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_order(start: Callable[[Item], Any], items: Iterable[Item], ahead: int) -> Iterator[Any]:
    """Only so much is under way, so memory stays bounded."""
    started: deque[Any] = deque()
    try:
        for item in items:
            started.append(start(item))
            if len(started) > ahead:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        for each in started:
            each.cancel()


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]:
    if core_count() == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(core_count()) as pool:
        yield from _in_order(lambda item: pool.submit(work, item), items, core_count())


def in_processes(work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]:
    """loky neither forks nor runs the caller's script again."""
    if core_count() == 1:
        return map(work, items)
    from loky import get_reusable_executor

    pool = get_reusable_executor(core_count(), env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})
    return _in_order(partial(pool.submit, work), items, 2 * core_count())


class Cluster:
    """Work whose process or node dies is done again elsewhere."""

    def __init__(self, cores: int = 1, *, uses_model: bool = False) -> None:
        import ray

        has = ray.cluster_resources()
        largest = max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])
        if not largest:
            raise Unavailable("The Ray cluster has no node with a CPU.")
        self._needs = {"num_cpus": min(cores, largest), "num_gpus": int(uses_model and "GPU" in has)}
        self.slots = max(int(has["CPU"]) // cores, 1)

    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]:
        import ray

        # With max_calls=0 a worker that has a GPU lives on, and keeps its model.
        remote = ray.remote(max_calls=0, max_retries=_TRIES, **self._needs)(_apply)
        shared = ray.put(work)
        try:
            yield from _in_order(lambda item: remote.remote(shared, item).future(), items, 4 * self.slots)
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            if isinstance(cause, StillwebError):
                raise Unavailable(f"On the Ray cluster: {cause}") from error
            raise Unavailable(f"The Ray cluster failed: {str(cause or error)[:500]}") from error


def _apply(work: Callable[[Item], Result], item: Item) -> Result:
    return work(item)


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """To a Ray cluster, if one is named. A program that has connected already stays as it is."""
    if address is None:
        yield
        return
    require("ray", "A cluster", "ray")
    import ray

    if ray.is_initialized():
        yield
        return
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        ray.init(address, log_to_driver=False, logging_level="ERROR")
    except (OSError, ValueError, RuntimeError) as error:
        raise Unavailable(f"Cannot reach the Ray cluster {address}: {str(error)[:300]}") from error
    try:
        yield
    finally:
        ray.shutdown()


def at_once(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int, stopped: threading.Event
) -> Iterator[Result]:
    """For work that mostly waits, so the cores do not count. On Ctrl-C, `stopped` tells it to give up."""
    pool = ThreadPoolExecutor(workers)
    try:
        # One worker stays on this thread, where Ctrl-C reaches it.
        yield from (pool.map if workers > 1 else map)(work, items)
    except KeyboardInterrupt:
        stopped.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
