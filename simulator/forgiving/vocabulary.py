"""The words that a snapshot has, and those of them that are near a mistyped one."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...common.progress import progress
from ...corpus.store import Corpus
from ...corpus.tables import write_array, write_table
from ...corpus.words import WORD, fold
from ...kg.graph import GraphFiles
from ...kg.names import Names
from ..images.indexing import descriptions
from ..text.terms import UNSPACED_RUN
from .index import WebIndex

LONGEST = 40
_IN_DICTIONARY, _IN_GRAPH = "d", "g"


class Entry(NamedTuple):
    word: str
    """Folded."""
    spelling: str
    """As the snapshot most often has it."""
    uses: int
    """How many pages, captions and entities have it."""
    is_english: bool
    """Whether the encoder knows it as a whole word."""
    is_in_graph: bool

    @property
    def is_lower_case(self) -> bool:
        return self.spelling == self.spelling.casefold()


def is_spellable(word: str) -> bool:
    """A number has no wrong spelling, and a script without spaces has no words to compare."""
    is_word = WORD.fullmatch(word) and not UNSPACED_RUN.search(word)
    return bool(is_word) and len(word) <= LONGEST and not any(map(str.isdigit, word))


def _letters(word: str) -> int:
    """One edit sets at most one of these bits, and clears at most one."""
    return sum({1 << ord(letter) % 32 for letter in word})


def _key(word: str) -> bytes:
    """Words of one length lie together."""
    return f"{len(word):02}{word}\t".encode()


def write_vocabulary(folder: Path, corpus: Corpus, graph: GraphFiles, english: Iterable[str]) -> None:
    names, spellings = Names(graph.triples), Counter[str]()
    for entity in progress(graph.entities.tolist(), "Listing names"):
        spellings.update(set(WORD.findall(" ".join((names.label(entity), *names.aliases(entity))))))
    marks = dict.fromkeys(map(fold, spellings), _IN_GRAPH)
    for title, text in progress(corpus.pages.titles_and_texts(), "Listing words", len(corpus.pages)):
        spellings.update(set(WORD.findall(f"{title} {text}")))
    for _, text, _ in descriptions(corpus):
        spellings.update(set(WORD.findall(text)))
    for word in english:
        spellings[word] += 0
        marks[word] = marks.get(word, "") + _IN_DICTIONARY
    counts, usual = Counter[str](), dict[str, str]()
    # Of two spellings that are equally common, the one in lower case wins.
    for count, spelling in sorted((count, spelling) for spelling, count in spellings.items()):
        if is_spellable(word := fold(spelling)):
            counts[word] += count
            usual[word] = spelling
    words = sorted(usual, key=_key)
    write_table(folder / "words", (_key(w) + f"{usual[w]}\t{marks.get(w, '')}".encode() for w in words))
    write_array(folder / "word_counts.u32", [counts[word] for word in words])
    write_array(folder / "word_letters.u32", list(map(_letters, words)))


class Vocabulary:
    def __init__(self, index: WebIndex) -> None:
        self._index = index

    def get(self, word: str) -> Entry | None:
        rows = self._index.words.starting_with(_key(word)) if len(word) <= LONGEST else ()
        return self._entry(rows[0]) if rows else None

    def near(self, word: str, edits: int) -> Iterator[Entry]:
        """An edit adds, drops or changes a letter, or swaps two neighbours."""
        from rapidfuzz.distance import OSA

        words, (shortest, longest) = self._index.words, (max(len(word) - edits, 0), len(word) + edits)
        first, end = (
            words.starting_with(b"%02d" % shortest).start,
            words.starting_with(b"%02d" % longest).stop,
        )
        theirs, own = self._index.word_letters[first:end], np.uint32(_letters(word))
        is_close = (np.bitwise_count(theirs & ~own) <= edits) & (np.bitwise_count(own & ~theirs) <= edits)
        for row in (first + np.flatnonzero(is_close)).tolist():
            if OSA.distance(word, words.text(row)[2:].partition("\t")[0], score_cutoff=edits) == edits:
                yield self._entry(row)

    def _entry(self, row: int) -> Entry:
        word, spelling, marks = self._index.words.text(row)[2:].split("\t")
        count = int(self._index.word_counts[row])
        return Entry(word, spelling, count, _IN_DICTIONARY in marks, _IN_GRAPH in marks)
