"""Answer a text query: operators, ranking, duplicates, paging and snippets."""

from collections.abc import Callable

import numpy as np

from ...corpus.tables import Array
from ..hits import Hit
from ..order import Scored, page_of_results
from ..snapshot import Snapshot
from .query import Query
from .rankers import Ranker
from .snippets import Snippets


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
    pages, index = snapshot.corpus.pages, snapshot.text_index
    allowed = _allowed(snapshot, query)
    if query.terms:
        scored = ranker.score(query, allowed)
    else:
        # A bare site: clause lists the site.
        scored = Scored.positive(np.full(len(pages), int(bool(query.sites))), allowed)

    def is_wanted(record: int) -> bool:
        wanted = (keep is None or keep(record)) and all(
            index.has_phrase(record, phrase) for phrase in query.phrases
        )
        return wanted and not any(index.has_phrase(record, phrase) for phrase in query.excluded)

    groups = None if keep_duplicates else snapshot.duplicate_groups
    snippets = Snippets(index, query.terms)
    hits = []
    for record, score in page_of_results(scored, k, offset, groups, is_wanted):
        fields, snippet = pages.records.json(record), snippets.of(record, pages.texts.text(record))
        hits.append((record, Hit(fields["id"], pages.urls.text(record), fields["title"], snippet, score)))
    return hits


def _allowed(snapshot: Snapshot, query: Query) -> Array:
    index = snapshot.text_index
    allowed = snapshot.corpus.pages.newest_on(query.sites, query.excluded_sites)
    for phrase in query.phrases:
        allowed &= index.with_all(phrase)
    for phrase in query.excluded:
        if len(phrase) == 1:
            allowed &= ~index.with_all(phrase)
    return allowed
