"""Text rankers. Each puts the allowed records in order of their integer scores."""

from collections.abc import Iterator
from itertools import islice
from typing import Protocol

import numpy as np

from ...corpus.tables import Array
from ...corpus.words import shorten
from ..encoders.base import Encoder
from ..ordering import FUSION_OFFSET, FUSION_SCALE, Ranking, best_first
from ..vectors.index import VectorIndex
from .index import TextIndex
from .query import Query

_PASSAGE_LENGTH = 2000
_FUSION_DEPTH = 1000


class Ranker(Protocol):
    """Orders a snapshot's pages for a query. Operators, duplicates, paging and snippets are done for it."""

    def rank(self, query: Query, allowed: Array, expected: int, /) -> Ranking:
        """Rank the pages.

        Args:
            query: The parsed query.
            allowed: For each page, by its number, whether it may be a result.
            expected: How many results are likely to be read.

        Returns:
            Pairs of an allowed page's number and its integer score, best first, as `best_first` gives them.
        """


class Bm25Ranker:
    def __init__(self, index: TextIndex) -> None:
        self._index = index

    def rank(self, query: Query, allowed: Array, expected: int) -> Ranking:
        index, rivals = self._index, self._index.rivals(query)
        if not rivals:
            return index.ranking(query.terms, allowed, expected)
        if any(len(terms) > 1 for terms in rivals):  # The kernel can only add.
            return best_first(index.scores(query), allowed)
        return index.ranking([*query.terms, *(term for (term,) in rivals)], allowed, expected)


class DenseRanker:
    def __init__(self, vectors: VectorIndex, encoder: Encoder) -> None:
        self._vectors = vectors
        self._encoder = encoder

    def rank(self, query: Query, allowed: Array, expected: int) -> Ranking:
        return self._vectors.ranking(self._encoder.encode([query.text], "query")[0], allowed)


class FusedRanker:
    """Reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009), in integers."""

    def __init__(self, *rankers: Ranker) -> None:
        self._rankers = rankers

    def rank(self, query: Query, allowed: Array, expected: int) -> Ranking:
        fused = np.zeros(len(allowed), np.int64)
        for ranker in self._rankers:
            ranking = islice(ranker.rank(query, allowed, _FUSION_DEPTH), _FUSION_DEPTH)
            for rank, (record, _) in enumerate(ranking, 1):
                fused[record] += FUSION_SCALE // (FUSION_OFFSET + rank)
        return best_first(fused, allowed)


def passages(title: str, text: str, most: int) -> Iterator[str]:
    """What the text encoder sees of a page."""
    for _ in range(most):
        passage = shorten(text, _PASSAGE_LENGTH)
        yield f"{title}\n{passage}".strip()
        text = text[len(passage) :].lstrip()
        if not text:
            return
