"""The terms of many pages at once.

No term spans a space, and none depends on what lies beyond one. So each distinct chunk between spaces is
tokenised once, and the rest is done on arrays.
"""

import re
import threading
from array import array
from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np

from ...corpus.tables import Array
from .spelling import HYPHENS, words_of
from .stemming import STEMMERS, stem_in
from .terms import located_terms, plain_term
from .variants import HIDDEN, Variant, page_variants

Page = tuple[str, ...]
"""A title, a text, and perhaps a language."""
_MOST_CHUNKS = 1_000_000
_CLOSING_MARKS = ".,;:!?)]"
_OPEN_HYPHENS = [re.compile(f"{hyphen}(?<=[^ ].)[ \t]+") for hyphen in HYPHENS]
_local = threading.local()


class Block(NamedTuple):
    terms: list[str]
    """In the order in which they first occur, after the empty term."""
    tokens: Array
    """Places in `terms`. Each page has its title, the empty term, and its text."""
    starts: Array
    lengths: Array
    title_lengths: Array
    english_tokens: Array | None
    """The tokens if every page were English. None if every page is."""
    languages: set[str]
    variants: set[Variant]
    hidden: list[tuple[str, int]]
    """Each use of a hidden term, with its field: twice its page's number, and one more outside the title."""


class _Known:
    """The terms of each chunk that has been seen, with their offsets."""

    def __init__(self, has_variants: bool) -> None:
        self.has_variants = has_variants
        self.numbers: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
        self.lengths, self.first, self.offsets = array("i"), array("i", [0]), array("i")
        self.terms, self.english_terms = array("i"), array("i")
        self.variants: dict[int, list[Variant]] = {}

    def add(self, chunk: str, language: str) -> int:
        number, word = len(self.lengths), chunk.rstrip(_CLOSING_MARKS)
        if english := plain_term.__wrapped__(word):
            self._add_term(stem_in(language, word) if language else english, english, 0)
        elif not self.has_variants:
            for term, offset in located_terms(chunk):
                self._add_term(term, term, offset)
        else:
            words = words_of(chunk)
            terms = [each.terms_in(language) for each in words]
            for each, (term, _) in zip(words, terms, strict=True):
                self._add_term(term, each.term, each.start)
            if variants := list(page_variants(chunk, words, language, terms)):
                self.variants[number] = variants
        self.first.append(len(self.terms))
        self.lengths.append(len(chunk) + 1)
        return number

    def _add_term(self, term: str, english: str, offset: int) -> None:
        self.terms.append(self.numbers[term])
        self.english_terms.append(self.numbers[english])
        self.offsets.append(offset)


class _Chunks(dict[str, int]):
    """A number for each chunk of one language."""

    def __init__(self, known: _Known, language: str) -> None:
        super().__init__()
        self._known, self._language = known, language

    def __missing__(self, chunk: str) -> int:
        self[chunk] = number = self._known.add(chunk, self._language)
        return number


def forget_chunks() -> None:
    vars(_local).clear()


def _split(field: str, has_variants: bool) -> list[str]:
    """A word that a hyphen breaks at the end of a line stays in one chunk."""
    field = field.replace("\n", " ")
    for hyphen, pattern in zip(HYPHENS, _OPEN_HYPHENS, strict=True) if has_variants else ():
        if hyphen in field:
            field = pattern.sub(lambda found: found[0].replace(" ", "\t"), field)
    return field.split(" ")


def read_block(pages: list[Page], has_variants: bool = False) -> Block:
    known: _Known | None = getattr(_local, "known", None)
    if known is None or known.has_variants != has_variants or len(known.lengths) >= _MOST_CHUNKS:
        known = _local.known = _Known(has_variants)
        _local.chunks = {language: _Chunks(known, language) for language in ("", *STEMMERS)}
    numbered, chunk_ends = array("i"), []
    languages = [page[2] if has_variants and page[2] in STEMMERS else "" for page in pages]
    fields = [field for page in pages for field in page[:2]]
    for place, field in enumerate(fields):
        numbered.extend(map(_local.chunks[languages[place // 2]].__getitem__, _split(field, has_variants)))
        chunk_ends.append(len(numbered))
    chunks, first = np.array(numbered), np.array(known.first)
    widths, heads = np.array(known.lengths, np.int64)[chunks], first[chunks]
    counts = first[chunks + 1] - heads
    # For each term: its row among the known ones, and where it starts if all the fields stand in one line.
    rows = np.repeat(heads - (counts.cumsum() - counts), counts)
    rows += np.arange(len(rows))
    places = np.repeat(widths.cumsum() - widths, counts) + np.array(known.offsets)[rows]
    field_starts = np.array([0, *(len(field) + 1 for field in fields)]).cumsum()
    bounds = places.searchsorted(field_starts)
    sizes, is_text = np.diff(bounds), np.arange(len(fields)) % 2
    starts = (places - np.repeat(field_starts[:-1], sizes)) * np.repeat(is_text, sizes)
    tokens = np.insert(np.array(known.terms)[rows], bounds[1:-1:2], 0)
    english = np.insert(np.array(known.english_terms)[rows], bounds[1:-1:2], 0) if any(languages) else None

    in_order = tokens if english is None else np.stack((tokens, english), axis=1).ravel()
    first_seen = np.full(len(known.numbers), len(in_order))
    np.minimum.at(first_seen, in_order, np.arange(len(in_order)))
    first_seen[0] = -1
    used = np.flatnonzero(first_seen < len(in_order))
    used = used[first_seen[used].argsort()]
    renumbered, spelled = np.empty(len(first_seen), np.uint32), list(known.numbers)
    renumbered[used] = np.arange(len(used))
    lengths = sizes[::2] + 1 + sizes[1::2]
    return Block(
        list(map(spelled.__getitem__, used.tolist())),
        renumbered[tokens],
        np.insert(starts.astype(np.uint32), bounds[1:-1:2], 0),
        lengths,
        sizes[::2],
        None if english is None else renumbered[english],
        set(filter(None, languages)),
        *_variants(known, chunks, np.array(chunk_ends), tokens, lengths),
    )


def _variants(
    known: _Known, chunks: Array, chunk_ends: Array, tokens: Array, lengths: Array
) -> tuple[set[Variant], list[tuple[str, int]]]:
    """A page that has a term itself does not get its hidden twin, so that it scores once."""
    varies = np.zeros(len(known.lengths), bool)
    varies[list(known.variants)] = True
    places = np.flatnonzero(varies[chunks])
    numbers, fields = chunks[places].tolist(), chunk_ends.searchsorted(places, "right").tolist()
    variants = {each for number in set(numbers) for each in known.variants[number]}
    twins = {
        each.listed: known.numbers.get(each.listed[1:], 0) for each in variants if each.listed[0] == HIDDEN
    }
    is_twin = np.zeros(len(known.numbers), bool)
    is_twin[list(filter(None, twins.values()))] = True
    places = np.flatnonzero(is_twin[tokens])
    held = set(
        zip(tokens[places].tolist(), lengths.cumsum().searchsorted(places, "right").tolist(), strict=True)
    )
    return variants, [
        (listed, field)
        for number, field in zip(numbers, fields, strict=True)
        for key, listed, _ in known.variants[number]
        if key == listed[1:] and (twins[listed], field // 2) not in held
    ]
