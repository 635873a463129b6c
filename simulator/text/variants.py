"""The other ways in which an index may hold a query's words: in other languages, joined, or apart."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from ...corpus.tables import Table, read_array, write_array, write_table
from .query import Query
from .spelling import Word, as_one, compounds, number_and_unit, words_of
from .terms import STOP_WORDS, plain_term

HIDDEN = "~"
"""The postings of "~nodej" are the pages that have `Node.js` and not `nodejs`."""
_SLOTS_A_KEY = 16
_MOST_REMEMBERED = 50_000

Rivals = tuple[str, ...]
"""Terms for one word, of which only the best on a page counts."""


class Variant(NamedTuple):
    """A row of the index's table: where a query has `key`, a page may have `terms`."""

    key: str
    listed: str
    """The term whose postings name such pages."""
    terms: str
    """With spaces between them."""


class Reading(NamedTuple):
    """One way in which a page may have the query's words from `first` to before `end`."""

    first: int
    end: int
    terms: tuple[str, ...]
    listed: tuple[str, ...]
    """A page that reads so is in the postings of all these, or of another reading of the same words."""


def page_variants(
    text: str, words: list[Word], language: str, terms: list[tuple[str, str]]
) -> Iterator[Variant]:
    """`terms` has each word's `terms_in` the language."""
    yield from (Variant(unaccented, term, term) for term, unaccented in terms if unaccented != term)
    for word in words:
        if word.term[0].isdigit() and (parts := number_and_unit(word)):
            yield Variant(parts[0].term, HIDDEN + parts[0].term, word.term)
    for first, end in compounds(text, words) if len(words) > 1 else ():
        joined, unaccented = as_one(words[first:end]).terms_in(language)
        for key in dict.fromkeys((joined, unaccented)):
            yield Variant(key, HIDDEN + joined, " ".join(term for term, _ in terms[first:end]))


def write_variants(folder: Path, variants: Collection[Variant], languages: Collection[str]) -> None:
    write_table(folder / "languages", map(str.encode, sorted(languages)))
    write_table(folder / "variants", sorted("\t".join(each).encode() for each in variants))
    slots = np.zeros(_SLOTS_A_KEY * len(variants) + 1, np.uint8)
    slots[[crc32(each.key.encode()) % len(slots) for each in variants]] = 1
    write_array(folder / "variant_slots.u8", slots)


class Variants:
    def __init__(self, folder: Path, vocabulary: Table) -> None:
        self.languages = [name.decode() for name in Table(folder / "languages")]
        self._rows = Table(folder / "variants")
        self._slots = read_array(folder / "variant_slots.u8").data
        """Set at the hash of each key, which spares most words a search of the rows."""
        self._vocabulary = vocabulary
        self._unvaried: set[str] = set()
        self._remembered: dict[tuple[str, str], list[Reading]] = {}

    def readings(self, text: str) -> list[Reading]:
        """Each word as an English page has it, and all else that this index holds for the words."""
        words = words_of(text)
        own = [Reading(at, at + 1, (word.term,), (word.term,)) for at, word in enumerate(words)]
        return sorted(own + self._others(text, words))

    def ranking_readings(self, query: Query) -> list[Reading]:
        """Those that score, beside the query's own terms."""
        text, spelled = query.spelled, query.spelled.split()
        is_plain = self._unvaried.issuperset(spelled) or all(map(self._is_unvaried, spelled))
        if not query.terms or (is_plain and query.terms[0] not in STOP_WORDS):
            return []
        words, scoring = words_of(text), set(query.terms)
        return [
            each
            for each in self._others(text, words)
            if words[each.first].term in scoring
            or (each.end - each.first > 1 and as_one(words[each.first : each.end]).term not in STOP_WORDS)
        ]

    def rivals(self, query: Query) -> list[Rivals]:
        """What to add to the query's own terms."""
        groups: dict[tuple[int, int, str, int], dict[str, None]] = {}
        for first, end, _, listed in self.ranking_readings(query):
            for place, term in enumerate(listed):
                language = term.removeprefix(HIDDEN).rpartition(":")[0]
                groups.setdefault((first, end, language or term, place), {})[term] = None
        return [rivals for group in groups.values() for rivals in _contests(list(group))]

    def _is_unvaried(self, spelled: str) -> bool:
        """Whether it is a plain word that adds nothing to a query with a telling word in it."""
        term = None if self.languages else plain_term(spelled)
        if term is None or (term not in STOP_WORDS and self._stored(term)):
            return False
        if len(self._unvaried) < _MOST_REMEMBERED:
            self._unvaried.add(spelled)
        return True

    def _others(self, text: str, words: list[Word]) -> list[Reading]:
        runs = [(at, at + 1, word) for at, word in enumerate(words)]
        runs += [(first, end, as_one(words[first:end])) for first, end in compounds(text, words)]
        for at, pair in enumerate(pairwise(words)):
            if pair[0].term.isdigit() and pair[1].spelled and number_and_unit(glued := as_one(list(pair))):
                runs.append((at, at + 2, glued))
        return sorted(
            {
                Reading(first, end, each.terms, each.listed)
                for first, end, word in runs
                for each in self._of_word(word)
                # The query's own words already find a page that spells them as it does.
                if each.terms != tuple(own.term for own in words[first:end])
                and not (end - first > 1 and len(each.terms) == end - first)
            }
        )

    def _of_word(self, word: Word) -> list[Reading]:
        found = self._remembered.get(word[:2])
        if found is None:
            found = list(self._look_up(word))
            if len(self._remembered) < _MOST_REMEMBERED:
                self._remembered[word[:2]] = found
        return found

    def _look_up(self, word: Word) -> Iterator[Reading]:
        for language in ("", *self.languages):
            for term in dict.fromkeys(word.terms_in(language)):
                if self._has(term):
                    yield Reading(0, 1, (term,), (term,))
                for row in self._stored(term):
                    yield Reading(0, 1, tuple(row.terms.split(" ")), (row.listed,))
            apart = tuple(part.terms_in(language)[0] for part in number_and_unit(word))
            if apart and all(map(self._has, apart)):
                yield Reading(0, 1, apart, apart)

    def _has(self, term: str) -> bool:
        return self._vocabulary.find(term.encode()) is not None

    def _stored(self, key: str) -> list[Variant]:
        if not self._slots[crc32(key.encode()) % len(self._slots)]:
            return []
        rows = self._rows.starting_with(f"{key}\t".encode())
        return [Variant(*self._rows.text(row).split("\t")) for row in rows]


def _contests(terms: list[str]) -> list[Rivals]:
    """A term and its hidden twin share no page, so they can simply be added."""
    is_one = len({term.removeprefix(HIDDEN) for term in terms}) == 1
    return [(term,) for term in terms] if is_one else [tuple(terms)]
