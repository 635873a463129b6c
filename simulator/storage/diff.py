"""What changed between two snapshots, and how the results of some queries moved."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from ...common.progress import progress
from ...corpus.store import Pages, Pictures
from ...kg.terms import value_of
from ..web import Web


@dataclass(frozen=True)
class Changes:
    added: list[Any]
    removed: list[Any]
    changed: list[Any]


@dataclass(frozen=True)
class Move:
    url: str
    before: int | None
    """Its rank, counted from 1, or None if it is not among the results."""
    after: int | None


@dataclass(frozen=True)
class Differences:
    ids: tuple[str, str]
    pages: Changes
    pictures: Changes
    triples: Changes
    redirects: Changes
    settings: dict[str, tuple[Any, Any]]
    queries: dict[str, list[Move]]
    """For each query, the results whose rank changed."""


def _changes(before: Iterable[tuple[Any, Any]], after: Iterable[tuple[Any, Any]], label: str) -> Changes:
    """Both come sorted by their keys, so neither is held in memory."""
    sides = ((key, 0, value) for key, value in before), ((key, 1, value) for key, value in after)
    changes = Changes([], [], [])
    for key, group in progress(
        groupby(heapq.merge(*sides, key=lambda each: each[:2]), lambda each: each[0]), label
    ):
        first, *second = group
        if not second:
            (changes.added if first[1] else changes.removed).append(key)
        elif first[2] != second[0][2]:
            changes.changed.append(key)
    return changes


def _pages(pages: Pages) -> Iterator[tuple[str, Any]]:
    """A new capture of the same content is no change."""
    for page in map(pages.page, np.flatnonzero(pages.latest).tolist()):
        yield page.url, (page.title, page.text, page.links, page.images, page.language, page.published)


def _pictures(pictures: Pictures) -> Iterator[tuple[str, Any]]:
    return (
        (pictures.urls.text(each), pictures.handle(each)) for each in np.flatnonzero(pictures.latest).tolist()
    )


def _triples(web: Web) -> Iterator[tuple[Any, None]]:
    triples = web.graph.files.triples
    return ((tuple(map(triples.terms.text, triple)), None) for triple in triples.match())


def _moves(webs: Sequence[Web], query: str, k: int) -> list[Move]:
    before, after = ({hit.url: rank for rank, hit in enumerate(web.search(query, k), 1)} for web in webs)
    return [
        Move(url, before.get(url), after.get(url))
        for url in after | before
        if before.get(url) != after.get(url)
    ]


def compare_snapshots(before: Web, after: Web, queries: Sequence[str], k: int) -> Differences:
    a, b = before.source.visible.snapshot, after.source.visible.snapshot
    facts = _changes(_triples(before), _triples(after), "Triples")
    settings = [
        {"results version": each.results_version, "regions": each.recipe["regions"]}
        | {f"{name} encoder": each.encoders.get(name, {}).get("revision") for name in ("image", "text")}
        for each in (a.manifest, b.manifest)
    ]
    redirects = ([(row.decode().split()[0], row) for row in each.corpus.pages.redirects] for each in (a, b))
    return Differences(
        (before.id, after.id),
        _changes(_pages(a.corpus.pages), _pages(b.corpus.pages), "Pages"),
        _changes(_pictures(a.corpus.pictures), _pictures(b.corpus.pictures), "Pictures"),
        Changes(*([list(map(value_of, triple)) for triple in part] for part in vars(facts).values())),
        _changes(next(redirects), next(redirects), "Redirects"),
        {
            name: (value, settings[1][name])
            for name, value in settings[0].items()
            if value != settings[1][name]
        },
        {query: _moves((before, after), query, k) for query in progress(queries, "Queries")},
    )
