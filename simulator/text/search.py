"""Answer a text query: operators, ranking, duplicates, paging and snippets."""

from collections.abc import Callable

import numpy as np

from ...corpus.tables import Array
from ..hits import Hit
from ..ordering import best_first, page_of_results
from ..storage.snapshot import Snapshot
from .query import Query
from .rankers import Ranker
from .snippets import snippets_of


def search_pages(
    snapshot: Snapshot,
    ranker: Ranker,
    query: Query,
    k: int,
    offset: int,
    keep_duplicates: bool,
    keep: Callable[[int], bool] | None = None,
) -> list[tuple[int, Hit]]:
    """Each hit with its record. `keep` is asked of the records in the order of their ranks."""
    pages = snapshot.corpus.pages
    results = top_pages(snapshot, ranker, query, k, offset, keep_duplicates, keep)
    snippets = snippets_of(snapshot.text_index, pages.texts, query.terms, [record for record, _ in results])
    hits = []
    for (record, score), snippet in zip(results, snippets, strict=True):
        fields = pages.records.json(record)
        hits.append((record, Hit(fields["id"], pages.urls.text(record), fields["title"], snippet, score)))
    return hits


def top_pages(
    snapshot: Snapshot,
    ranker: Ranker,
    query: Query,
    k: int,
    offset: int = 0,
    keep_duplicates: bool = False,
    keep: Callable[[int], bool] | None = None,
) -> list[tuple[int, int]]:
    """(record, score) pairs."""
    index = snapshot.text_index
    allowed = _allowed(snapshot, query) if query.has_operators else snapshot.corpus.pages.latest
    if query.terms:
        ranking = ranker.rank(query, allowed, offset + k)
    else:
        # A bare site: clause lists the site.
        ranking = best_first(np.full(len(allowed), int(bool(query.sites))), allowed)

    def is_wanted(record: int) -> bool:
        wanted = (keep is None or keep(record)) and all(
            index.has_phrase(record, phrase) for phrase in query.phrases
        )
        return wanted and not any(index.has_phrase(record, phrase) for phrase in query.excluded)

    groups = None if keep_duplicates else snapshot.duplicate_groups
    return page_of_results(ranking, k, offset, groups, is_wanted if keep or query.has_operators else None)


def _allowed(snapshot: Snapshot, query: Query) -> Array:
    index = snapshot.text_index
    allowed = snapshot.corpus.pages.newest_on(query.sites, query.excluded_sites)
    for phrase in query.phrases:
        allowed &= index.with_all(phrase)
    for phrase in query.excluded:
        if len(phrase) == 1:
            allowed &= ~index.with_all(phrase)
    return allowed
