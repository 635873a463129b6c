"""The inverted index with integer BM25 impacts, and each record's terms in reading order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Context
from functools import cache
from pathlib import Path

import numpy as np

from ...corpus.progress import progress
from ...corpus.tables import Array, ArrayWriter, Table, read_array, writable_array, write_array, write_table
from .terms import located_terms, terms_of

K1, B = 1.2, 0.75
TITLE_BONUS = 0.25
IMPACT_SCALE = 1000
_TITLE_END = 0
"""The number of the empty term, which stands between a title and its text so that no phrase spans them."""


@cache
def idf(records: int, containing: int) -> float:
    """Lucene's formula. Decimal's logarithm is correctly rounded; the C library's differs by system."""
    context = Context(prec=30)
    return float(context.ln(context.divide(2 * records + 2, 2 * containing + 1)))


def write_text_index(folder: Path, titles_and_texts: Iterable[tuple[str, str]], count: int) -> None:
    numbers = {"": _TITLE_END}
    ends, title_lengths = [0], []
    with ArrayWriter(folder / "tokens.u32") as tokens, ArrayWriter(folder / "starts.u32") as starts:
        for title, text in progress(titles_and_texts, "Reading terms", count):
            heading = terms_of(title)
            located = [*((term, 0) for term in heading), ("", 0), *located_terms(text)]
            tokens.extend([numbers.setdefault(term, len(numbers)) for term, _ in located])
            starts.extend([start for _, start in located])
            ends.append(ends[-1] + len(located))
            title_lengths.append(len(heading))
    write_array(folder / "first_token.i64", ends)
    write_array(folder / "title_length.u32", title_lengths)
    vocabulary = sorted(numbers)
    write_table(folder / "terms", (term.encode() for term in vocabulary))
    write_array(folder / "term_number.u32", [numbers[term] for term in vocabulary])
    _write_postings(folder, Tokens(folder), len(numbers))


def _write_postings(folder: Path, tokens: "Tokens", term_count: int) -> None:
    """A counting sort into files, so that memory grows with the vocabulary alone."""
    containing, in_titles = np.zeros((2, term_count), np.int64)
    for record in range(len(tokens)):
        containing[np.unique(tokens.all(record))[1:]] += 1
        in_titles[np.unique(tokens.title(record))] += 1
    first = np.concatenate(([0], containing.cumsum()))
    write_array(folder / "first_posting.i64", first)
    records = writable_array(folder / "postings.u32", int(first[-1]))
    impacts = writable_array(folder / "impacts.u16", int(first[-1]))
    if not len(records):
        return
    idfs, title_idfs = (np.array([idf(len(tokens), n) for n in c.tolist()]) for c in (containing, in_titles))
    mean_length = tokens.total / len(tokens)
    free = first[:-1].copy()
    for record in progress(range(len(tokens)), "Scoring terms"):
        terms, counts = (column[1:] for column in np.unique(tokens.all(record), return_counts=True))
        damping = K1 * (1 - B + B * int(counts.sum()) / mean_length)
        scores = idfs[terms] * (counts * (K1 + 1) / (counts + damping))
        scores += TITLE_BONUS * title_idfs[terms] * np.isin(terms, tokens.title(record))
        records[free[terms]] = record
        impacts[free[terms]] = np.rint(scores * IMPACT_SCALE).clip(1, 2**16 - 1)
        free[terms] += 1


class Tokens:
    def __init__(self, folder: Path) -> None:
        self._tokens = read_array(folder / "tokens.u32")
        self._starts = read_array(folder / "starts.u32")
        self._first = read_array(folder / "first_token.i64")
        self._title_lengths = read_array(folder / "title_length.u32")
        self.total = len(self._tokens) - len(self)

    def __len__(self) -> int:
        return len(self._title_lengths)

    def all(self, record: int) -> Array:
        return self._tokens[self._first[record] : self._first[record + 1]]

    def title(self, record: int) -> Array:
        return self.all(record)[: self._title_lengths[record]]

    def body(self, record: int) -> tuple[Array, Array]:
        """Term numbers, and their offsets in the text."""
        span = slice(self._first[record] + self._title_lengths[record] + 1, self._first[record + 1])
        return self._tokens[span], self._starts[span]


class TextIndex:
    def __init__(self, folder: Path) -> None:
        self.tokens = Tokens(folder)
        self._terms = Table(folder / "terms")
        self._numbers = read_array(folder / "term_number.u32")
        self._first = read_array(folder / "first_posting.i64")
        self._records = read_array(folder / "postings.u32")
        self._impacts = read_array(folder / "impacts.u16")

    def __len__(self) -> int:
        return len(self.tokens)

    def number(self, term: str) -> int | None:
        place = self._terms.find(term.encode())
        return None if place is None else int(self._numbers[place])

    def known(self, terms: Iterable[str]) -> Iterator[int]:
        return (number for number in map(self.number, terms) if number is not None)

    def containing(self, term: int) -> Array:
        return self._records[self._first[term] : self._first[term + 1]]

    def bm25(self, terms: Iterable[str]) -> Array:
        """A score for every record."""
        scores = np.zeros(len(self), np.int64)
        for term, count in Counter(self.known(terms)).items():
            impacts = self._impacts[self._first[term] : self._first[term + 1]]
            scores[self.containing(term)] += impacts.astype(np.int64) * count
        return scores

    def with_all(self, terms: Iterable[str]) -> Array:
        """A mask of the records that hold every term."""
        distinct = set(terms)
        found = np.zeros(len(self), np.int32)
        for term in self.known(distinct):
            found[self.containing(term)] += 1
        return np.equal(found, len(distinct))

    def has_phrase(self, record: int, phrase: Sequence[str]) -> bool:
        numbers, tokens = list(self.known(phrase)), self.tokens.all(record)
        if len(numbers) < len(phrase) or len(tokens) < len(phrase):
            return False
        places = np.flatnonzero(tokens[: len(tokens) - len(numbers) + 1] == numbers[0])
        for step, number in enumerate(numbers[1:], 1):
            places = places[tokens[places + step] == number]
        return len(places) > 0
