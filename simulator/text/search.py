"""Answer a text query: operators, ranking, duplicates, paging and snippets."""

from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ...corpus.tables import Array
from ..forgiving.ranker import WebRanker
from ..hits import Hit
from ..ordering import Ranking, best_first, page_of_results
from ..storage.snapshot import Snapshot
from .matching import allowed_pages
from .query import Query
from .rankers import Ranker
from .registry import RankerFactory
from .snippets import snippets_for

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
    correct: bool = True


def search_pages(snapshot: Snapshot, ranker: Ranker, asked: TextSearch) -> list[Numbered]:
    if isinstance(ranker, WebRanker):
        snapshot, scoring = ranker.snapshot, ranker.scoring()
        query = snapshot.parse_query(ranker.corrected(asked.query) if asked.correct else asked.query)
        results = top_pages(snapshot, scoring, query, asked)
        cuts = ranker.snippets(scoring, [record for record, _ in results])
    else:
        query = snapshot.parse_query(asked.query)
        results = top_pages(snapshot, ranker, query, asked)
        cuts = snippets(snapshot, query, [record for record, _ in results])
    pages, hits = snapshot.corpus.pages, list[Numbered]()
    for (record, score), snippet in zip(results, cuts, strict=True):
        fields = pages.records.json(record)
        hits.append((record, Hit(fields["id"], pages.urls.text(record), fields["title"], snippet, score)))
    return hits


def snippets(snapshot: Snapshot, query: Query, records: list[int]) -> list[str]:
    texts = snapshot.corpus.pages.texts
    return snippets_for(snapshot.rules.snippets_of, snapshot.text_index, texts, query, records)


def top_pages(snapshot: Snapshot, ranker: Ranker, query: Query, asked: TextSearch) -> list[tuple[int, int]]:
    """(record, score) pairs."""
    pages, keep = snapshot.corpus.pages, asked.keep
    allowed, accept = pages.latest, keep
    if query.has_operators:
        allowed, check = allowed_pages(pages, snapshot.text_index, query)
        accept = check if keep is None else lambda record: keep(record) and check(record)
    if query.terms:
        ranking = ranker.rank(query, allowed, asked.offset + asked.k)
        ranking = _with_the_rest(ranking, allowed) if query.is_listing else ranking
    else:
        # A bare site: clause lists the site.
        ranking = best_first(np.full(len(allowed), int(query.is_listing or bool(query.sites))), allowed)
    groups = None if asked.keep_duplicates else snapshot.duplicate_groups
    return page_of_results(ranking, asked.k, asked.offset, groups, accept)


def _with_the_rest(ranking: Ranking, allowed: Array) -> Ranking:
    """In `coffee OR site:a.test`, the site's pages are results even without the word."""
    rest = np.ones(len(allowed), np.int64)
    for record, score in takewhile(lambda pair: pair[1] > 1, ranking):
        rest[record] = 0
        yield record, score
    yield from best_first(rest, allowed)
