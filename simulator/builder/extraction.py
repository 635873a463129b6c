"""Turn fetched bytes into records. Once a build proves large, HTML is extracted on every core or node."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ...common.errors import StillwebError
from ...common.progress import progress
from ...common.workers import Spread, in_processes
from ...corpus.cache import Work, WorkCache
from ...corpus.readers.kinds import Kind
from ...corpus.readers.responses import read_resource
from ...corpus.records import Document, PictureFile, Resource

_DONE_HERE_FIRST = 100
_MOST_WAITING, _MOST_WAITING_BYTES, _A_SHARE = 2048, 2**27, 8
Keep = Callable[[Callable[[], Iterable[Document | PictureFile]]], None]
"""Given the way to read a resource's records, it stores them or notes why it cannot."""


class _Job(NamedTuple):
    resource: Resource
    kind: Kind | None


class _NotYet(Exception):
    pass


class _OnlyFinished:
    def __init__(self, work: Work) -> None:
        self._work = work

    def get(self, key: str) -> bytes:
        if (value := self._work.get(key)) is None:
            raise _NotYet
        return value

    def put(self, entries: Iterable[tuple[str, bytes]]) -> None:
        raise _NotYet


class _Collected(dict[str, bytes]):
    def put(self, entries: Iterable[tuple[str, bytes]]) -> None:
        self.update(entries)


def _extracted(jobs: list[_Job]) -> dict[str, bytes]:
    """Entries for the cache. A page that fails is tried again by the build itself, which reports it."""
    entries = _Collected()
    for resource, kind in jobs:
        with suppress(StillwebError):
            list(read_resource(resource, entries, kind))
    return dict(entries)


class Extraction:
    def __init__(self, work: WorkCache, cluster: Spread | None) -> None:
        self._work, self._spread = work, cluster or in_processes
        self._left_to_do_here = 0 if cluster else _DONE_HERE_FIRST
        self._waiting: list[tuple[_Job, Keep]] = []
        self._waiting_bytes = 0

    def add(self, resource: Resource, kind: Kind | None, keep: Keep) -> None:
        try:
            keep(lambda: read_resource(resource, _OnlyFinished(self._work), kind))
        except _NotYet:
            self._left_to_do_here -= 1
            if self._left_to_do_here >= 0:
                return keep(lambda: read_resource(resource, self._work, kind))
            self._waiting.append((_Job(resource, kind), keep))
            self._waiting_bytes += len(resource.body)
            if len(self._waiting) >= _MOST_WAITING or self._waiting_bytes >= _MOST_WAITING_BYTES:
                self.finish()

    def finish(self) -> None:
        waiting, self._waiting, self._waiting_bytes = self._waiting, [], 0
        shares = [waiting[start : start + _A_SHARE] for start in range(0, len(waiting), _A_SHARE)]
        results = self._spread(_extracted, ([job for job, _ in each] for each in shares)) if shares else ()
        for entries, share in zip(results, progress(shares, "Extracting"), strict=True):
            self._work.put(entries.items())
            for job, keep in share:
                keep(partial(read_resource, job.resource, self._work, job.kind))
