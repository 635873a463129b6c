"""The inverted index with integer BM25 impacts, and each record's terms in reading order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...common.errors import Unavailable
from ...corpus.tables import Array, Table, read_array
from ..kernels import Payoff
from ..ordering import Ranking, best_first
from .query import Query
from .record_facts import RecordFacts
from .terms import STOP_WORDS
from .variants import Reading, Rivals, Variants

if TYPE_CHECKING:
    from .compiled import CompiledIndex

IMPACT_SCALE = 1000
ENGLISH_TOKENS = "english_tokens.u32"
_BLOCK_TOKENS = 2**19
_DEEPEST_FOR_THE_KERNEL, _MOST_TERMS_FOR_THE_KERNEL = 2000, 256
DAMAGED = "The snapshot's text index is damaged. `stillweb verify` names the file."


class Tokens:
    """Term 0 is empty. It stands between a title and its text, so that no phrase spans them."""

    def __init__(self, folder: Path, as_english: bool = False) -> None:
        """`as_english` gives a word the same term on pages of every language."""
        is_apart = as_english and (folder / ENGLISH_TOKENS).exists()
        self.terms = read_array(folder / (ENGLISH_TOKENS if is_apart else "tokens.u32"))
        self.starts = read_array(folder / "starts.u32")
        self.first = read_array(folder / "first_token.i64")
        self.title_lengths = read_array(folder / "title_length.u32")
        self.total = len(self.terms) - len(self)

    def __len__(self) -> int:
        return len(self.title_lengths)

    def all(self, record: int) -> Array:
        return self.terms[self.first[record] : self.first[record + 1]]

    def title(self, record: int) -> Array:
        return self.all(record)[: self.title_lengths[record]]

    def body(self, record: int) -> tuple[Array, Array]:
        """Term numbers, and their offsets in the text."""
        span = slice(self.first[record] + self.title_lengths[record] + 1, self.first[record + 1])
        return self.terms[span], self.starts[span]

    def blocks(self) -> list[range]:
        """Runs of records that are small enough to work on at once."""
        cuts = self.first.searchsorted(np.arange(0, len(self.terms), _BLOCK_TOKENS)).tolist()
        return [range(*bounds) for bounds in pairwise(sorted({*cuts, len(self)}))]


class TextIndex:
    def __init__(self, folder: Path) -> None:
        self.tokens = Tokens(folder)
        self.first_posting = read_array(folder / "first_posting.i64")
        self.payoff = Payoff(len(self.tokens))
        self._terms = Table(folder / "terms")
        self._numbers = read_array(folder / "term_number.u32")
        self._records = read_array(folder / "postings.u32")
        self._impacts = read_array(folder / "impacts.u16")
        self.variants: Variants | None = None
        if (folder / "variants.bin").exists():  # Results version 1 has none of these.
            self.variants = Variants(folder, self._terms)
        if (folder / "day.u32").exists():
            self.facts = RecordFacts(folder)

    def __len__(self) -> int:
        return len(self.tokens)

    def number(self, term: str) -> int | None:
        place = self._terms.find(term.encode())
        return None if place is None else int(self._numbers[place])

    def spellings(self) -> list[str]:
        """Each term, by its number."""
        return [self._terms.text(place) for place in np.argsort(self._numbers).tolist()]

    def readings(self, text: str) -> list[Reading]:
        if self.variants is None:
            raise Unavailable(DAMAGED)
        return self.variants.readings(text)

    def rivals(self, query: Query) -> list[Rivals]:
        """What scores beside `query.terms`: the same words in other languages and spellings."""
        return self.variants.additions(query).rivals if self.variants else []

    def known(self, terms: Iterable[str]) -> Iterator[int]:
        return (number for number in map(self.number, terms) if number is not None)

    @cached_property
    def stop_words(self) -> Array:
        return np.array(sorted(self.known(STOP_WORDS)), np.uint32)

    def containing(self, term: int) -> Array:
        return self._records[self.first_posting[term] : self.first_posting[term + 1]]

    def bm25(self, terms: Iterable[str]) -> Array:
        """A score for every record. This is the reference, which the kernel must equal."""
        scores = np.zeros(len(self), np.int64)
        for term, count in Counter(self.known(terms)).items():
            impacts = self._impacts[self.first_posting[term] : self.first_posting[term + 1]]
            scores[self.containing(term)] += impacts.astype(np.int64) * count
        return scores

    def scores(self, query: Query) -> Array:
        """`bm25` of the query's words, in all their languages and spellings."""
        scores = self.bm25(query.terms)
        for rivals in self.rivals(query):
            scores += np.max([self.bm25([term]) for term in rivals], axis=0)
        return scores

    def ranking(self, terms: Sequence[str], allowed: Array, expected: int) -> Ranking:
        """It is quickest if no more than `expected` results are read."""
        given, depth = 0, max(expected, 1)
        if self.payoff.count() and len(terms) <= _MOST_TERMS_FOR_THE_KERNEL:
            while depth <= _DEEPEST_FOR_THE_KERNEL:
                try:
                    found = self.compiled.best(self.compiled.counted(terms), allowed, depth)
                except IndexError:
                    raise Unavailable(DAMAGED) from None
                yield from found[given:]
                if len(found) < depth:
                    return
                given, depth = depth, depth * 6
        yield from islice(best_first(self.bm25(terms), allowed), given, None)

    @cached_property
    def compiled(self) -> "CompiledIndex":
        from .compiled import CompiledIndex

        postings = self.first_posting, self._records, self._impacts
        return CompiledIndex(self._terms, self._numbers, *postings, len(self))

    def with_all(self, terms: Iterable[str]) -> Array:
        """A mask of the records that hold every term."""
        distinct = set(terms)
        found = np.zeros(len(self), np.int32)
        for term in self.known(distinct):
            found[self.containing(term)] += 1
        return np.equal(found, len(distinct))

    def holding(self, term: str, records: list[int]) -> set[int]:
        """Those of a few records that are in the term's postings."""
        number = self.number(term)
        postings = self._records[:0] if number is None else self.containing(number)
        if not len(postings):
            return set()
        nearest = postings.take(postings.searchsorted(np.array(records, np.uint32)), mode="clip")
        return set(records).intersection(nearest.tolist())

    def has_phrase(self, record: int, phrase: Sequence[str]) -> bool:
        numbers, tokens = list(self.known(phrase)), self.tokens.all(record)
        if len(numbers) < len(phrase) or len(tokens) < len(phrase):
            return False
        places = np.flatnonzero(tokens[: len(tokens) - len(numbers) + 1] == numbers[0])
        for step, number in enumerate(numbers[1:], 1):
            places = places[tokens[places + step] == number]
        return len(places) > 0
