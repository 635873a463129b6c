"""Score the pages for one query. All arithmetic is on integers.

Every page is scored by its words, its meaning, the entities that the query names, and its links. The best
few then gain the score of their best passage. Their number is fixed, so asking for more hits moves none.
"""

from itertools import islice

import numpy as np

from ...corpus.tables import Array
from ..encoders.base import Encoder
from ..ordering import Ranking, best_first
from ..text.grammar import plain_query
from ..text.index import TextIndex
from ..text.query import Query
from ..text.spelling import terms_of
from ..text.terms import STOP_WORDS, ranking_terms
from .answering import Answer, Subject, Wording, answer_on
from .index import ONE, WebIndex, rarity
from .names import OTHER_PAGE, OWN_PAGE, Entities, Mention

# The weights of the parts of a score, each of which runs from 0 to ONE.
_WORDS, _MEANING, _PASSAGE = 80, 110, 220
_OWN_PAGE, _OTHER_PAGE, _BARE_NAME, _LINK_BIT = 60, 30, 1000, 1
_LEAST_MEANING = 30 * ONE // 100
"""A page that has none of the words must be this close, or every query would find every page."""
_DEPTH = 24


class PageScoring:
    """A `Ranker` for one query, which then knows where each page answers it."""

    def __init__(self, words: TextIndex, index: WebIndex, entities: Entities, encoder: Encoder) -> None:
        self._words, self._index, self._entities, self._encoder = words, index, entities, encoder
        self._whole: Wording | None = None
        self._subject: Subject | None = None
        self._answers: dict[int, Answer] = {}

    def rank(self, query: Query, allowed: Array, expected: int, /) -> Ranking:
        self._whole, mentions = self._wording(query), self._entities.mentioned_in(query.text)
        scores = self._page_scores(query, self._whole.vector, mentions, allowed)
        best = [page for page, _ in islice(best_first(scores, allowed), _DEPTH)]
        self._subject = self._subject_of(query, mentions, best) if best else None
        for page in best:
            scores[page] += _PASSAGE * self.answer(page).score
        return best_first(scores, allowed)

    def answer(self, page: int) -> Answer:
        if self._whole is None:  # The query only lists pages.
            return Answer(0, [0])
        if page not in self._answers:
            self._answers[page] = answer_on(page, self._index, self._words.tokens, self._whole, self._subject)
        return self._answers[page]

    def _page_scores(self, query: Query, vector: Array, mentions: list[Mention], allowed: Array) -> Array:
        words = self._words.scores(query)
        for mention in mentions:
            words += self._by_other_names(query.text[mention.start : mention.end], mention)
        scores = _WORDS * ONE * words // max(int((words * allowed).max(initial=0)), 1)
        for mention in mentions:
            named = np.zeros(len(scores), np.int64)
            for entity, is_label in mention.entities:
                own = _OWN_PAGE + _BARE_NAME * (1 + is_label) * mention.is_whole_query
                for kind, weight in ((OWN_PAGE, own), (OTHER_PAGE, _OTHER_PAGE)):
                    np.maximum.at(named, self._entities.records(entity, kind), weight * ONE)
            scores += named
        meaning = self._index.page_vectors.similarity(vector).astype(np.int64)
        # An encoder finds even a string of random letters close to something.
        is_found = (scores > 0) | (meaning >= _LEAST_MEANING) & self._entities.has_a_word(query.text)
        scores += _MEANING * meaning + self._index.link_bits * np.int64(_LINK_BIT * ONE)
        return np.asarray(scores * is_found)

    def _by_other_names(self, typed: str, mention: Mention) -> Array:
        """What each page gains if it has the entity by another name. No alias scores above the label."""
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

    def _subject_of(self, query: Query, mentions: list[Mention], best: list[int]) -> Subject | None:
        """It is the named entity whose own page leads, or else the names that the best page has."""
        text, owned = query.text, [self._entities.own_pages(each) for each in mentions]
        leader = next((at for page in best for at, pages in enumerate(owned) if page in pages), None)
        if leader is None:
            held = set(self._words.tokens.all(best[0]).tolist())
            spans = [each for each in self._entities.proper_words(text) if self._terms(text[each]) & held]
            pages, others = set(best[:1]), []
        else:
            spans = [slice(mentions[leader].start, mentions[leader].end)]
            pages, others = owned[leader], self._entities.other_names(mentions[leader])
        names = list(filter(None, map(self._terms, (" ".join(text[each] for each in spans), *others))))
        for span in reversed(spans):
            text = f"{text[: span.start]} {text[span.stop :]}"
        if STOP_WORDS.issuperset(terms_of(text)):
            return None if leader is None else Subject(names, pages, None)
        return Subject(names, pages, self._wording(plain_query(text))) if names else None

    def _terms(self, name: str) -> set[int]:
        """Empty if no page can have the whole name."""
        terms = ranking_terms(terms_of(name))
        numbers = list(self._words.known(terms))
        return set(numbers) if len(numbers) == len(terms) else set()

    def _wording(self, query: Query) -> Wording:
        words = self._words
        terms = words.known((*query.terms, *(term for rivals in words.rivals(query) for term in rivals)))
        weights = {term: rarity(len(words.containing(term)), len(words)) for term in terms}
        return Wording(self._encoder.encode([query.text], "query")[0], weights)
