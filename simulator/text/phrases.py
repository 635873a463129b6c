"""Find words that stand side by side on a page, in any of their readings."""

import numpy as np

from ...corpus.tables import Array
from .clauses import Words
from .index import TextIndex

_TOKENS_A_LOOK = 4000
"""Looking into one record costs as much as scanning so many tokens."""


class PhraseFinder:
    def __init__(self, index: TextIndex, words: Words) -> None:
        readings = index.readings(words.text)
        self._index, self._in_title = index, words.in_title
        self._readings = readings
        self._length = max(each.end for each in readings)
        numbered = ((each, list(index.known(each.terms))) for each in readings)
        self._steps = [
            (each.first, each.end, known) for each, known in numbered if len(known) == len(each.terms)
        ]
        self.is_decided_by_postings = not words.in_title and all(
            (each.first, each.end, len(each.listed)) == (0, self._length, 1) for each in readings
        )

    def candidates(self) -> Array:
        """A mask of the records that have the words somewhere."""
        reached = {0: np.ones(len(self._index), bool)}
        for first, end, listed in dict.fromkeys(
            (each.first, each.end, each.listed) for each in self._readings
        ):
            reached[end] = reached[first] & self._index.with_all(listed) | reached.get(end, False)
        return reached[self._length]

    def passing(self, among: Array) -> Array:
        candidates = among & self.candidates()
        if self.is_decided_by_postings:
            return candidates
        found = np.zeros(len(among), bool)
        found[self._holding(np.flatnonzero(candidates).tolist())] = True
        return found & candidates

    def is_on(self, record: int) -> bool:
        return bool(len(self._holding([record])))

    def _holding(self, records: list[int]) -> Array:
        """The records that have the phrase. If many are given, others may be among them."""
        tokens = self._index.tokens
        if len(records) == 1:
            own = tokens.title(records[0]) if self._in_title else tokens.all(records[0])
            return np.array(records[: len(self._last_places(own, None))], np.int64)
        if not self._in_title and len(records) * _TOKENS_A_LOOK > len(tokens.terms):
            return tokens.first.searchsorted(self._last_places(tokens.terms, tokens.first), "right") - 1
        numbers = np.array(records, np.int64)
        starts = tokens.first[numbers]
        lengths = tokens.title_lengths[numbers] if self._in_title else tokens.first[numbers + 1] - starts
        bounds = np.concatenate(([0], lengths.cumsum(dtype=np.int64)))
        terms = tokens.terms[np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])]
        return np.asarray(numbers[bounds.searchsorted(self._last_places(terms, bounds), "right") - 1])

    def _last_places(self, terms: Array, bounds: Array | None) -> Array:
        """Where the phrase ends. It does not run over the `bounds` between records."""
        reached: dict[int, Array] = {}
        furthest = 0
        for first, end, numbers in self._steps:
            if first > furthest:
                break
            if first and first not in reached:
                continue
            places = reached[first] if first else np.flatnonzero(terms == numbers[0])
            for number in numbers[not first :]:
                places = places[places < len(terms) - 1] + 1
                places = places[terms[places] == number]
                if bounds is not None:
                    places = places[bounds[bounds.searchsorted(places)] != places]
            if len(places):
                reached[end] = np.union1d(reached[end], places) if end in reached else places
                furthest = max(furthest, end)
        return reached.get(self._length, np.zeros(0, np.int64))
