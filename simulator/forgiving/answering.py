"""Find the passages of a page that answer a query. All arithmetic is on integers.

Most queries ask something about a subject, as "tallest mountain in Peru" does. A page need not say both in
one passage: Peru's own page has just "highest point: ...", and a table of highest points has just "Peru".
So passages are compared with the rest of the query, and the subject is looked for by its words.
"""

from typing import NamedTuple

import numpy as np

from ...corpus.tables import Array
from ..text.index import Tokens
from ..vectors.products import by_matrix
from .index import ONE, WebIndex

# These are in hundredths of a cosine.
_WORDS = 20
"""What a passage gains by having all the words."""
_NAME_IN_COMMON = 10
"""What the subject's name alone adds to the likeness of a sentence and the whole query."""
_MOST_GAIN = 20
"""A long, strange name can make any sentence that has it look like the whole query."""
_NEARLY_AS_GOOD = 20
# These are percentages.
_BY_TITLE, _OFF_SUBJECT = 90, 30
_LEAST_SENTENCE, _MOST_SHOWN = 4, 8


class Wording(NamedTuple):
    vector: Array
    weights: dict[int, int]
    """For each of its terms in the index, how rare it is."""


class Subject(NamedTuple):
    names: list[set[int]]
    """The terms of each name that it has."""
    pages: set[int]
    """Those that are about it, whatever their titles are."""
    rest: Wording | None
    """The query without it. None if the query is only its name."""


class Answer(NamedTuple):
    score: int
    starts: list[int]
    """The offsets in the page's text of the best passages, best first."""


class _Passages:
    def __init__(self, vectors: Array, starts: Array, terms: Array, offsets: Array) -> None:
        self._vectors, self._terms = vectors, terms
        # A label and its whole line have one start, and so one number.
        self._numbers, self._number_of_term = (
            starts.searchsorted(each, "right") for each in (starts, offsets)
        )

    def _count(self, chosen: Array | slice) -> Array:
        return np.bincount(self._number_of_term[chosen], minlength=len(self._numbers) + 1)[self._numbers]

    def lengths(self) -> Array:
        return self._count(slice(None))

    def naming(self, subject: Subject) -> Array:
        held = ([self._count(self._terms == term) for term in name] for name in subject.names)
        return np.asarray(np.any([np.all(each, axis=0) for each in held], axis=0))

    def fit(self, wording: Wording) -> Array:
        scores = by_matrix(self._vectors, wording.vector[None])[0].astype(np.int64)
        total = 100 * sum(wording.weights.values())
        for term, weight in wording.weights.items():
            if (places := self._terms == term).any():
                scores += (self._count(places) > 0) * (_WORDS * ONE * weight // total)
        return np.asarray(scores)


def answer_on(page: int, index: WebIndex, tokens: Tokens, whole: Wording, subject: Subject | None) -> Answer:
    own = slice(index.first_passage[page], index.first_passage[page + 1])
    vectors, starts = index.passage_vectors[index.passage_rows[own]], index.passage_starts[own]
    title_terms = tokens.title(page)
    title = _Passages(vectors[:1], starts[:1], title_terms, np.zeros_like(title_terms))
    if len(starts) == 1:
        return Answer(max(int(title.fit(whole)[0]), 0), [0])
    body = _Passages(vectors[1:], starts[1:], *tokens.body(page))
    scores = body.fit(whole)
    if subject and subject.rest:
        names_it, by_rest = body.naming(subject), body.fit(subject.rest)
        is_sentence = names_it & (body.lengths() >= len(subject.names[0]) + _LEAST_SENTENCE)
        gain = (scores - by_rest - _NAME_IN_COMMON * ONE // 100).clip(0, _MOST_GAIN * ONE // 100)
        scores = by_rest + gain * is_sentence
        if not (page in subject.pages or title.naming(subject)[0]):
            with_title = (_BY_TITLE * title.fit(subject.rest) + (100 - _BY_TITLE) * scores) // 100
            scores = np.where(names_it, np.maximum(scores, with_title), scores * _OFF_SUBJECT // 100)
    best = np.argsort(-scores, kind="stable")[:_MOST_SHOWN]
    score = max(int(scores[best[0]]), 0)
    if subject and not subject.rest and page in subject.pages:
        return Answer(score, [0])
    return Answer(
        score, starts[1:][best[scores[best] >= score - _NEARLY_AS_GOOD * ONE // 100]].tolist() or [0]
    )
