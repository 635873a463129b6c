"""The terms of many pages at once.

No term spans a space, and none depends on what lies beyond one. So each distinct chunk between spaces is
tokenised once, and the rest is done on arrays.
"""

import threading
from array import array
from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np

from ...corpus.tables import Array
from .terms import located_terms, plain_term

Page = tuple[str, str]
_MOST_CHUNKS = 1_000_000
_CLOSING_MARKS = ".,;:!?)]"
_local = threading.local()


class Block(NamedTuple):
    terms: list[str]
    """In the order in which they first occur, after the empty term."""
    tokens: Array
    """Places in `terms`. Each page has its title, the empty term, and its text."""
    starts: Array
    lengths: Array
    title_lengths: Array


class _Chunks(dict[str, int]):
    """A number for each chunk, and its terms with their offsets."""

    def __init__(self) -> None:
        super().__init__()
        self.numbers: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
        self.lengths, self.first, self.terms, self.offsets = (
            array("i"),
            array("i", [0]),
            array("i"),
            array("i"),
        )

    def __missing__(self, chunk: str) -> int:
        if term := plain_term.__wrapped__(chunk.rstrip(_CLOSING_MARKS)):
            self.terms.append(self.numbers[term])
            self.offsets.append(0)
        else:
            for term, offset in located_terms(chunk):
                self.terms.append(self.numbers[term])
                self.offsets.append(offset)
        self.first.append(len(self.terms))
        self.lengths.append(len(chunk) + 1)
        self[chunk] = number = len(self)
        return number


def forget_chunks() -> None:
    vars(_local).pop("chunks", None)


def read_block(pages: list[Page]) -> Block:
    if len(getattr(_local, "chunks", ())) not in range(1, _MOST_CHUNKS):
        _local.chunks = _Chunks()
    known, numbered = _local.chunks, array("i")
    fields = [field for page in pages for field in page]
    for field in fields:
        numbered.extend(map(known.__getitem__, field.replace("\n", " ").split(" ")))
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

    first_seen = np.full(len(known.numbers), len(tokens))
    np.minimum.at(first_seen, tokens, np.arange(len(tokens)))
    first_seen[0] = -1
    used = np.flatnonzero(first_seen < len(tokens))
    used = used[first_seen[used].argsort()]
    renumbered, spelled = np.empty(len(first_seen), np.uint32), list(known.numbers)
    renumbered[used] = np.arange(len(used))
    return Block(
        list(map(spelled.__getitem__, used.tolist())),
        renumbered[tokens],
        np.insert(starts.astype(np.uint32), bounds[1:-1:2], 0),
        sizes[::2] + 1 + sizes[1::2],
        sizes[::2],
    )
