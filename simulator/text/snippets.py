"""Choose the passage of a page that answers a query. All arithmetic is on integers.

A passage earns the weight of each query term in it, again if the term is in its first sentence, and
more if terms stand side by side as in the query, or make up the label that opens it ("Capital:", a
heading, a table row's first cell): facts follow their labels.
"""

import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from ...common.errors import Unavailable
from ...corpus.tables import Array, Table
from ...corpus.words import shorten
from .index import DAMAGED, TextIndex
from .query import Query
from .snippet_rules import LEAD, LONG_LEAD, MAX_LABEL, MAX_MATCHES_A_TERM, MAX_TERMS, REACH, SNIPPET_LENGTH

_SENTENCE_START = re.compile(r"\n[\n #>|-]*|(?<=[^A-Z][.!?]) +(?![a-z0-9])|[。！？]")
_OPENING_MARKS = re.compile(r"(?:#+ |[>|-] |[ \n])*")
_LAST_LINE_OF_SECTION = re.compile(r"^[^#\n].*(?=\n+#+ )", re.MULTILINE)
_LABEL = re.compile(rf"[^\n:|]{{1,{MAX_LABEL}}}(?=: |:\n| \||\n|$)")


Cutter = Callable[[TextIndex, Table, list[str], list[int]], list[str]]


def snippets_for(cut: Cutter, index: TextIndex, texts: Table, query: Query, records: list[int]) -> list[str]:
    """Each page is searched for the query's words as that page spells them."""
    readings = index.variants.additions(query).readings if index.variants else []
    if not readings:
        return cut(index, texts, query.terms, records)
    holders = {term: index.holding(term, records) for each in readings for term in each.listed}
    spellings = [(each.terms, set.intersection(*map(holders.__getitem__, each.listed))) for each in readings]
    alike: dict[tuple[str, ...], list[int]] = {}
    for record in records:
        others = dict.fromkeys(term for terms, pages in spellings if record in pages for term in terms)
        alike.setdefault(tuple(others), []).append(record)
    cuts: dict[int, str] = {}
    for spelled, some in alike.items():
        cuts.update(zip(some, cut(index, texts, [*query.terms, *spelled], some), strict=True))
    return [cuts[record] for record in records]


def snippets_of(index: TextIndex, texts: Table, terms: list[str], records: list[int]) -> list[str]:
    if not (index.payoff.is_reached and len(terms) <= MAX_TERMS):
        reference = Snippets(index, terms)
        return [reference.of(record, texts.text(record)) for record in records]
    tokens = index.tokens
    in_order = tokens.terms, tokens.starts, tokens.first, tokens.title_lengths
    arrays = *texts.arrays, *in_order, index.first_posting, index.stop_words
    try:
        points = _kernel()(np.array(records, np.int64), index.compiled.counted(terms), *arrays)
        return str(points.data, "utf-32-le").split("\n")[:-1]
    except (IndexError, ZeroDivisionError, UnicodeError):
        raise Unavailable(DAMAGED) from None


@cache
def _kernel() -> Any:
    from ..kernels.snippets import snippets

    return snippets


class Snippets:
    """The reference, which the kernel must equal."""

    def __init__(self, index: TextIndex, terms: list[str]) -> None:
        self._index = index
        self._terms = list(dict.fromkeys(index.known(terms)))
        self._stop_words = frozenset(index.stop_words.tolist()) - set(self._terms)

    def of(self, record: int, text: str) -> str:
        tokens, offsets = self._index.tokens.body(record)
        places = {term: found for term in self._terms if len(found := np.flatnonzero(tokens == term))}
        start = 0
        if places and len(text) > SNIPPET_LENGTH:
            start = self._best_start(text, tokens, offsets.astype(np.int64), places, record)
        opening = _OPENING_MARKS.match(text, start)
        start = opening.end() if opening else start
        # A section that holds no term of the query is about something else.
        matches = [
            offsets[found][offsets[found] < start + REACH].max(initial=start) for found in places.values()
        ]
        last_line = text.rfind("\n", 0, max(matches, default=start)) + 1
        section_end = _LAST_LINE_OF_SECTION.search(text, last_line, start + SNIPPET_LENGTH)
        end = section_end.end() if section_end else start + 3 * SNIPPET_LENGTH
        return shorten(" ".join(text[start:end].split()), SNIPPET_LENGTH)

    def _weights(self, record: int, places: dict[int, Array], length: int) -> dict[int, int]:
        """Bits of surprise, in the corpus and on the page. The title's terms are true of every passage."""
        title = set(self._index.tokens.title(record).tolist())
        weights = {}
        for term, found in places.items():
            in_corpus = (len(self._index) // len(self._index.containing(term))).bit_length()
            weights[term] = (in_corpus + (length // len(found)).bit_length()) * (12 if term in title else 48)
        return {term: weights[term] for term in sorted(weights, key=lambda t: -weights[t])[:MAX_TERMS]}

    def _best_start(
        self, text: str, tokens: Array, offsets: Array, places: dict[int, Array], record: int
    ) -> int:
        weights = self._weights(record, places, len(tokens))
        sentences = np.array([0, *(found.end() for found in _SENTENCE_START.finditer(text)), len(text)])
        matches = offsets[np.concatenate([places[term][:MAX_MATCHES_A_TERM] for term in weights])]
        starts = sentences[sentences.searchsorted(matches, "right") - 1]
        late = matches - starts > LONG_LEAD
        starts[late] = offsets[offsets.searchsorted(matches[late] - LEAD)]
        starts = np.unique(starts)
        sentence_ends = np.minimum(sentences[sentences.searchsorted(starts, "right")], starts + REACH)

        def holds(found: Array, ends: Array) -> Array:
            return np.less(offsets[found].searchsorted(starts), offsets[found].searchsorted(ends))

        scores = np.zeros(len(starts), np.int64)
        for term, weight in weights.items():
            scores += weight * (2 * holds(places[term], starts + REACH) + holds(places[term], sentence_ends))
        for first, second in pairwise(self._terms):
            if first in weights and second in weights:
                together = np.intersect1d(places[first] + 1, places[second], assume_unique=True)
                scores += min(weights[first], weights[second]) * holds(together, sentence_ends)
        for place, start in enumerate(starts.tolist()):
            if label := _LABEL.match(text, start):
                span = tokens[offsets.searchsorted(start) : offsets.searchsorted(label.end())].tolist()
                words = set(span) - self._stop_words
                asked = [weights[term] for term in words if term in weights]
                scores[place] += sum(asked) * len(asked) // max(len(words), 1)
        best = int(starts[scores.argmax()])
        # Near the end of the page, fill the room with what comes before.
        return min(best, int(sentences[sentences.searchsorted(len(text) - SNIPPET_LENGTH)]))
