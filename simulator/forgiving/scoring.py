"""Score the pages for one query, and find the passage of each that answers it. All arithmetic is on integers.

Every page is scored by its words, its meaning, the entities that the query names, and its links. The best
few then gain the score of their best passage. Their number is fixed, so asking for more hits moves none.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np

from ...corpus.tables import Array
from ...corpus.words import WORD
from ..encoders.base import Encoder
from ..ordering import Ranking, best_first
from ..storage.snapshot import Snapshot
from ..text.query import Query
from ..text.spelling import terms_of
from ..text.terms import STOP_WORDS, ranking_terms
from ..vectors.products import by_matrix
from .index import ENCODER, WebIndex
from .names import OTHER_PAGE, OWN_PAGE, Entities, Mention

ONE = ENCODER.scale**2
"""A cosine of 1. Every part of a score is on this scale before it is weighted."""
WORDS, MEANING, OWN, OTHER, PASSAGE, LINK_BIT = 100, 150, 60, 10, 150, 1
BARE_NAME = 1000
PASSAGE_WORDS = 30
"""In hundredths: what a passage's share of the query's words counts beside its cosine."""
LEAST_MEANING = 30 * ONE // 100
"""A page that has none of the words must be this close, or any string would find something."""
DEPTH = 24


class _Asking(NamedTuple):
    """What a passage is compared with."""

    vector: Array
    weights: dict[int, int]
    """For each term of the index, how rare it is."""


class PageScoring:
    """A `Ranker` for one query."""

    def __init__(self, snapshot: Snapshot, index: WebIndex, entities: Entities, encoder: Encoder) -> None:
        self._words, self._index = snapshot.text_index, index
        self._entities, self._encoder = entities, encoder
        self._whole: _Asking | None = None
        self._rest: _Asking | None = None
        """The query without its subject. Peru's page does not name Peru again beside each fact."""
        self._own_pages: set[int] = set()
        self._subject: set[int] = set()
        self._best: dict[int, tuple[int, int]] = {}

    def rank(self, query: Query, allowed: Array, expected: int, /) -> Ranking:
        self._whole = self._asking(query.text, query)
        mentions = self._entities.mentioned_in(query.text)
        scores = self._page_scores(query, self._whole.vector, mentions, allowed)
        best = [record for record, _ in islice(best_first(scores, allowed), DEPTH)]
        if best:
            self._find_subject(query, mentions, best)
        for record in best:
            scores[record] += PASSAGE * self._best_passage(record)[0]
        return best_first(np.where(scores > 0, scores // 100 + 2, 0), allowed)

    def snippet_start(self, record: int) -> int:
        return self._best_passage(record)[1]

    def _page_scores(self, query: Query, vector: Array, mentions: list[Mention], allowed: Array) -> Array:
        words = self._words.scores(query)
        for mention in mentions:
            words += self._by_other_names(query.text[mention.start : mention.end], mention)
        meaning = self._index.page_vectors.similarity(vector).astype(np.int64)
        scores = WORDS * ONE * words // max(int((words * allowed).max(initial=0)), 1)
        for mention in mentions:
            for entity, is_label in mention.entities:
                own = OWN + BARE_NAME * (1 + is_label) * mention.is_whole_query
                scores[self._entities.records(entity, OWN_PAGE)] += own * ONE
                scores[self._entities.records(entity, OTHER_PAGE)] += OTHER * ONE
        is_found = (scores > 0) | (meaning >= LEAST_MEANING)
        scores += MEANING * meaning + self._index.link_bits * np.int64(LINK_BIT * ONE)
        return np.asarray(scores * is_found)

    def _by_other_names(self, typed: str, mention: Mention) -> Array:
        """What each page gains if it has the entity by another name. No name scores above the first two."""
        own = ranking_terms(terms_of(typed))
        best = as_typed = self._words.bm25(own)
        top = int(as_typed.max(initial=0))
        for place, name in enumerate(self._entities.other_names(mention)):
            if (terms := ranking_terms(terms_of(name))) and not set(own) <= set(terms):
                scores = self._words.bm25(terms) * self._words.with_all(terms)
                peak = int(scores.max(initial=1))
                top = max(top, peak) if place == 0 or top <= 1 else top
                best = np.maximum(best, scores * min(top, peak) // peak)
        return np.asarray(best - as_typed)

    def _find_subject(self, query: Query, mentions: list[Mention], best: list[int]) -> None:
        """It is the named entity whose own page leads, or else what the query shares with the best title."""
        text, spans = query.text, list[tuple[int, int]]()
        owned = [
            {
                page
                for entity, _ in each.entities
                for page in self._entities.records(entity, OWN_PAGE).tolist()
            }
            for each in mentions
        ]
        leader = next((at for record in best for at, pages in enumerate(owned) if record in pages), None)
        if leader is not None:
            self._own_pages, spans = owned[leader], [(mentions[leader].start, mentions[leader].end)]
        else:
            title = set(self._words.tokens.title(best[0]).tolist()) - set(self._words.stop_words.tolist())
            found = WORD.finditer(text)
            spans = [each.span() for each in found if title & set(self._words.known(terms_of(each[0])))]
        for start, end in reversed(spans):
            self._subject.update(self._words.known(ranking_terms(terms_of(text[start:end]))))
            text = f"{text[:start]} {text[end:]}"
        if spans and not STOP_WORDS.issuperset(terms := terms_of(text)):
            rest = " ".join(text.split())
            self._rest = self._asking(rest, query._replace(terms=ranking_terms(terms), spelled=rest))

    def _asking(self, text: str, query: Query) -> _Asking:
        terms = [*query.terms, *(term for rivals in self._words.rivals(query) for term in rivals)]
        counts = {term: len(self._words.containing(term)) for term in self._words.known(terms)}
        weights = {
            term: (2 * len(self._words) // max(count, 1)).bit_length() for term, count in counts.items()
        }
        return _Asking(self._encoder.encode([text], "query")[0], weights)

    def _best_passage(self, record: int) -> tuple[int, int]:
        """Its score, and its offset in the page's text."""
        if record not in self._best:
            self._best[record] = self._compared(record)
        return self._best[record]

    def _compared(self, record: int) -> tuple[int, int]:
        index, title = self._index, set(self._words.tokens.title(record).tolist())
        is_about = record in self._own_pages or (bool(self._subject) and self._subject <= title)
        asking = self._rest if is_about and self._rest else self._whole
        own = slice(index.first_passage[record] + 1, index.first_passage[record + 1])
        starts = index.passage_starts[own]
        if asking is None or not len(starts):
            return 0, 0
        scores = by_matrix(index.passage_vectors[index.passage_rows[own]], asking.vector[None])[0].astype(int)
        terms, offsets = self._words.tokens.body(record)
        total = 100 * sum(asking.weights.values())
        for term, weight in asking.weights.items():
            places = offsets[terms == term]
            if len(places):
                # A label and its whole line have one start, and both gain.
                has_it = np.zeros(len(starts), bool)
                has_it[starts.searchsorted(places, "right") - 1] = True
                scores += has_it[starts.searchsorted(starts, "right") - 1] * (
                    PASSAGE_WORDS * ONE * weight // total
                )
        best = int(scores.argmax())
        is_bare_name = record in self._own_pages and self._rest is None
        return max(int(scores[best]), 0), 0 if is_bare_name else int(starts[best])
