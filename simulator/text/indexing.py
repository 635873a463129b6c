"""Write the inverted index. The work goes in blocks of records, so memory grows with the vocabulary alone."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Context
from functools import cache, partial
from itertools import count as counting
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...common.progress import progress
from ...common.workers import in_processes, in_threads
from ...corpus.tables import Array, ArrayWriter, writable_array, write_array, write_table
from .bulk_terms import Page, forget_chunks, read_block
from .index import ENGLISH_TOKENS, IMPACT_SCALE, Tokens
from .variants import Variant, write_variants

K1, B = 1.2, 0.75
TITLE_BONUS = 0.25
_BLOCK_CHARACTERS = 2**22
_WORTH_PROCESSES = 20_000


@cache
def idf(records: int, containing: int) -> float:
    """Lucene's formula. Decimal's logarithm is correctly rounded; the C library's differs by system."""
    context = Context(prec=30)
    return float(context.ln(context.divide(2 * records + 2, 2 * containing + 1)))


def _blocks(pages: Iterable[Page]) -> Iterator[list[Page]]:
    block, size = [], 0
    for page in pages:
        block.append(page)
        if (size := size + len(page[0]) + len(page[1]) + 10) >= _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    yield from [block] * bool(block)


class _Hidden(NamedTuple):
    """The uses of hidden terms, which have postings but add nothing to a page's length."""

    terms: Array
    fields: Array
    """Twice the record, and one more outside the title. They rise."""
    twins: Array
    """For each hidden term, the term that it is another spelling of, or 0. Hidden terms come last."""


def write_text_index(folder: Path, pages: Iterable[Page], count: int, has_variants: bool = False) -> None:
    """Terms are numbered as they first occur."""
    numbers: defaultdict[str, int] = defaultdict(counting(1).__next__, {"": 0})
    hidden_numbers: defaultdict[str, int] = defaultdict(counting().__next__)
    hidden_terms, hidden_fields, done = array("I"), array("I"), 0
    variants, languages = set[Variant](), set[str]()
    lengths, title_lengths = [np.zeros(1, np.int64)], [np.zeros(0, np.int64)]
    blocks, read = (
        _blocks(progress(pages, "Reading terms", count)),
        partial(read_block, has_variants=has_variants),
    )
    with (
        ArrayWriter(folder / "tokens.u32") as tokens,
        ArrayWriter(folder / "starts.u32") as starts,
        ArrayWriter(folder / ENGLISH_TOKENS) as english_tokens,
    ):
        for block in in_processes(read, blocks) if count >= _WORTH_PROCESSES else map(read, blocks):
            own = np.fromiter(map(numbers.__getitem__, block.terms), np.uint32, len(block.terms))
            tokens.extend(own[block.tokens])
            starts.extend(block.starts)
            lengths.append(block.lengths)
            title_lengths.append(block.title_lengths)
            if has_variants:
                english_tokens.extend(
                    own[block.tokens if block.english_tokens is None else block.english_tokens]
                )
            hidden_terms.extend(hidden_numbers[term] for term, _ in block.hidden)
            hidden_fields.extend(2 * done + field for _, field in block.hidden)
            variants |= block.variants
            languages |= block.languages
            done += len(block.lengths)
    forget_chunks()
    if not languages:
        (folder / ENGLISH_TOKENS).unlink()
    if has_variants:
        write_variants(folder, variants, languages)
    twins = np.array([numbers.get(term[1:], 0) for term in hidden_numbers], np.int64)
    hidden = _Hidden(
        np.array(hidden_terms, np.uint64) + np.uint64(len(numbers)), np.array(hidden_fields), twins
    )
    numbers.update(zip(hidden_numbers, counting(len(numbers))))
    write_array(folder / "first_token.i64", np.concatenate(lengths).cumsum())
    write_array(folder / "title_length.u32", np.concatenate(title_lengths))
    vocabulary = sorted(numbers)
    write_table(folder / "terms", map(str.encode, vocabulary))
    write_array(folder / "term_number.u32", list(map(numbers.__getitem__, vocabulary)))
    _write_postings(folder, Tokens(folder), hidden, len(numbers))


class _Postings(NamedTuple):
    """Of one block, in order of term and record."""

    terms: Array
    records: Array
    counts: Array
    in_title: Array


def _changes(values: Array) -> Array:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.concatenate(([True], values[1:] != values[:-1]))[: len(values)])


def _postings(tokens: Tokens, hidden: _Hidden, block: range) -> _Postings:
    first, titles = tokens.first[block.start : block.stop + 1], tokens.title_lengths[block.start : block.stop]
    # One key sorts it all: the term, the record, and a last bit that is 0 in the title.
    parts = np.stack((titles, np.diff(first) - titles), axis=1).ravel()
    keys = tokens.terms[first[0] : first[-1]].astype(np.uint64) << np.uint64(32)
    keys |= np.repeat(np.arange(2 * len(block), dtype=np.uint64), parts)
    own = slice(*hidden.fields.searchsorted(np.array([2 * block.start, 2 * block.stop], np.uint32)))
    if own.start < own.stop:
        fields = hidden.fields[own] - np.uint32(2 * block.start)
        keys = np.concatenate((keys, hidden.terms[own] << np.uint64(32) | fields))
    keys.sort()
    keys = keys[len(block) :]  # Each record has one empty term, after its title.
    runs = _changes(keys >> np.uint64(1))
    heads = keys[runs]
    low = heads.astype(np.uint32)
    terms, counts = (heads >> np.uint64(32)).view(np.int64), np.diff(runs, append=len(keys))
    return _Postings(terms, (low >> 1) + np.uint32(block.start), counts, low & 1 == 0)


def _idfs(records: int, containing: Array) -> Array:
    distinct, places = np.unique(containing, return_inverse=True)
    return np.asarray(np.array([idf(records, each) for each in distinct.tolist()])[places])


def _counts(tokens: Tokens, hidden: _Hidden, term_count: int) -> Array:
    """Two rows: how many records have each term, and how many have it in the title."""
    counts = np.zeros((2, term_count), np.int64)
    for block in in_threads(partial(_postings, tokens, hidden), progress(tokens.blocks(), "Counting terms")):
        counts[0] += np.bincount(block.terms, minlength=term_count)
        counts[1] += np.bincount(block.terms[block.in_title], minlength=term_count)
    return counts


def _commonness(folder: Path, tokens: Tokens, hidden: _Hidden, counts: Array) -> Array:
    """The counts that weigh each term. A word is not rare just because its language or spelling is."""
    common = counts.copy()
    if (folder / ENGLISH_TOKENS).exists():
        english = Tokens(folder, as_english=True)
        in_english = _counts(english, hidden, counts.shape[1])
        for block in tokens.blocks():
            span = slice(tokens.first[block.start], tokens.first[block.stop])
            for row in range(2):
                np.maximum.at(common[row], tokens.terms[span], in_english[row][english.terms[span]])
    common[:, counts.shape[1] - len(hidden.twins) :] += common[:, hidden.twins]
    return np.minimum(common, len(tokens))


def _write_postings(folder: Path, tokens: Tokens, hidden: _Hidden, term_count: int) -> None:
    """A counting sort into files."""
    counts = _counts(tokens, hidden, term_count)
    first = np.concatenate(([0], counts[0].cumsum()))
    write_array(folder / "first_posting.i64", first)
    records = writable_array(folder / "postings.u32", int(first[-1]))
    impacts = writable_array(folder / "impacts.u16", int(first[-1]))
    if not len(records):
        return
    containing, in_titles = _commonness(folder, tokens, hidden, counts)
    idfs, bonuses = _idfs(len(tokens), containing), TITLE_BONUS * _idfs(len(tokens), in_titles)
    damping = K1 * (1 - B + B * (np.diff(tokens.first) - 1) / (tokens.total / len(tokens)))

    def scored(span: range) -> tuple[Array, Array, Array]:
        block = _postings(tokens, hidden, span)
        scores = idfs[block.terms] * (block.counts * (K1 + 1) / (block.counts + damping[block.records]))
        scores[block.in_title] += bonuses[block.terms[block.in_title]]
        return block.terms, block.records, np.rint(scores * IMPACT_SCALE).clip(1, 2**16 - 1).astype(np.uint16)

    free = first[:-1].copy()
    for terms, own_records, own_impacts in in_threads(scored, progress(tokens.blocks(), "Scoring terms")):
        runs = _changes(terms)
        sizes = np.diff(runs, append=len(terms))
        places = np.repeat(free[terms[runs]] - runs, sizes) + np.arange(len(terms))
        records[places], impacts[places] = own_records, own_impacts
        free[terms[runs]] += sizes
