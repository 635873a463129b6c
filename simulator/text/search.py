"""Answer a text query: operators, ranking, duplicates, paging and snippets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...corpus.tables import Array
from ..hits import Hit
from ..ordering import best_first, page_of_results
from ..storage.snapshot import Snapshot
from .query import Query
from .rankers import Ranker
from .registry import RankerFactory

Numbered = tuple[int | None, Hit]
"""A hit with its record, if it has one."""


class TextSearch(NamedTuple):
    query: str
    k: int
    offset: int = 0
    ranker: str | RankerFactory | None = None
    keep_duplicates: bool = False
    keep: Callable[[int], bool] | None = None
    """It is asked of the records in the order of their ranks."""


def search_pages(snapshot: Snapshot, ranker: Ranker, asked: TextSearch) -> list[Numbered]:
    pages, query = snapshot.corpus.pages, snapshot.rules.parse_query(asked.query)
    results = top_pages(snapshot, ranker, query, asked)
    records = [record for record, _ in results]
    snippets = snapshot.rules.snippets_of(snapshot.text_index, pages.texts, query.terms, records)
    hits: list[Numbered] = []
    for (record, score), snippet in zip(results, snippets, strict=True):
        fields = pages.records.json(record)
        hits.append((record, Hit(fields["id"], pages.urls.text(record), fields["title"], snippet, score)))
    return hits


def top_pages(snapshot: Snapshot, ranker: Ranker, query: Query, asked: TextSearch) -> list[tuple[int, int]]:
    """(record, score) pairs."""
    index, keep = snapshot.text_index, asked.keep
    allowed = _allowed(snapshot, query) if query.has_operators else snapshot.corpus.pages.latest
    if query.terms:
        ranking = ranker.rank(query, allowed, asked.offset + asked.k)
    else:
        # A bare site: clause lists the site.
        ranking = best_first(np.full(len(allowed), int(bool(query.sites))), allowed)

    def is_wanted(record: int) -> bool:
        wanted = (keep is None or keep(record)) and all(
            index.has_phrase(record, phrase) for phrase in query.phrases
        )
        return wanted and not any(index.has_phrase(record, phrase) for phrase in query.excluded)

    groups = None if asked.keep_duplicates else snapshot.duplicate_groups
    accept = is_wanted if keep or query.has_operators else None
    return page_of_results(ranking, asked.k, asked.offset, groups, accept)


def _allowed(snapshot: Snapshot, query: Query) -> Array:
    index = snapshot.text_index
    allowed = snapshot.corpus.pages.newest_on(query.sites, query.excluded_sites)
    for phrase in query.phrases:
        allowed &= index.with_all(phrase)
    for phrase in query.excluded:
        if len(phrase) == 1:
            allowed &= ~index.with_all(phrase)
    return allowed
