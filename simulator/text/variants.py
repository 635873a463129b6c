"""The other ways in which an index may hold a query's words: in other languages, joined, or apart."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from ...corpus.tables import Table, read_array, write_array, write_table
from .letters import with_plain_digits
from .query import Query
from .spelling import HYPHENS, Word, as_one, compounds, number_and_unit, words_of
from .terms import STOP_WORDS, plain_term

HIDDEN = "~"
"""The postings of "~nodej" are the pages that have `Node.js` and not `nodejs`."""
_SLOTS_A_KEY = 16
_MOST_REMEMBERED = 50_000
_BETWEEN_PIECES = re.compile(f" (?<![{HYPHENS}0-9 ] )")
"""A unit stays with its number, and the end of a broken word with its start."""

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


class Additions(NamedTuple):
    readings: list[Reading]
    rivals: list[Rivals]


_NOTHING = Additions([], [])
_Run = tuple[int, int, Word]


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
        self._of_piece: dict[str, Additions] = {}
        self._plain_pieces: set[str] = set()
        """Those that add nothing, whatever follows them."""

    def readings(self, text: str) -> list[Reading]:
        """Each word as an English page has it, and all else that this index holds for the words."""
        words = words_of(text)
        own = [Reading(at, at + 1, (word.term,), (word.term,)) for at, word in enumerate(words)]
        return sorted(own + self._others(words, _runs(text, words)))

    def additions(self, query: Query) -> Additions:
        """What scores beside the query's own terms. Each piece between spaces is worked out once."""
        text = query.spelled
        if not query.terms or query.terms[0] in STOP_WORDS:
            return self._added_by(text, ())
        if self._plain_pieces.issuperset(text.split(" ")):
            return _NOTHING
        readings, rivals = list[Reading](), list[Rivals]()
        for piece in _BETWEEN_PIECES.split(with_plain_digits(text)):
            if piece not in self._plain_pieces:
                added = self._of_piece.get(piece) or self._learn(piece)
                readings += added.readings
                rivals += added.rivals
        return Additions(readings, rivals)

    def _learn(self, piece: str) -> Additions:
        term = None if self.languages else plain_term(piece)
        added = _NOTHING if term and not self._stored(term) else self._added_by(piece, STOP_WORDS)
        if len(self._of_piece) + len(self._plain_pieces) >= _MOST_REMEMBERED:
            self._of_piece, self._plain_pieces = {}, set()
        if added.readings or not _BETWEEN_PIECES.search(f"{piece} ", len(piece)):
            self._of_piece[piece] = added
        else:
            self._plain_pieces.add(piece)
        return added

    def _added_by(self, text: str, silent: Collection[str]) -> Additions:
        words = words_of(text)
        runs = [run for run in _runs(text, words) if run[2].term not in silent]
        readings = self._others(words, runs)
        groups: dict[tuple[int, int, str, int], dict[str, None]] = {}
        for first, end, _, listed in readings:
            for place, term in enumerate(listed):
                language = term.removeprefix(HIDDEN).rpartition(":")[0]
                groups.setdefault((first, end, language or term, place), {})[term] = None
        return Additions(readings, [rivals for group in groups.values() for rivals in _contests(list(group))])

    def _others(self, words: list[Word], runs: list[_Run]) -> list[Reading]:
        return sorted(
            {
                Reading(first, end, each.terms, each.listed)
                for first, end, word in runs
                for each in self._look_up(word)
                # The query's own words already find a page that spells them as it does.
                if each.terms != tuple(own.term for own in words[first:end])
                and not (end - first > 1 and len(each.terms) == end - first)
            }
        )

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


def _runs(text: str, words: list[Word]) -> list[_Run]:
    """Each word, and each run of words that a page may write as one."""
    runs = [(at, at + 1, word) for at, word in enumerate(words)]
    runs += [(first, end, as_one(words[first:end])) for first, end in compounds(text, words)]
    for at, (number, unit) in enumerate(pairwise(words)):
        if number.term.isdigit() and unit.spelled and number_and_unit(glued := as_one([number, unit])):
            runs.append((at, at + 2, glued))
    return runs


def _contests(terms: list[str]) -> list[Rivals]:
    """A term and its hidden twin share no page, so they can simply be added."""
    is_one = len({term.removeprefix(HIDDEN) for term in terms}) == 1
    return [(term,) for term in terms] if is_one else [tuple(terms)]
