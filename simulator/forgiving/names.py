"""Find the graph's entities in a query, by any of their names."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...common.progress import progress
from ...corpus.store import Corpus
from ...corpus.tables import Array
from ...corpus.words import WORD_CHARACTER, fold, folded_words
from ...kg.entities import LABEL, whole_names
from ...kg.graph import GraphFiles
from ...kg.names import Names
from ..text.terms import STOP_WORDS
from .vocabulary import Vocabulary

OWN_PAGE, OTHER_PAGE, PICTURE = range(3)
_MOST_WORDS, _MOST_MENTIONS, _MOST_NAMESAKES, _MOST_NAMES = 48, 4, 8, 6
_SHORTEST_NAME = 4
"""A shorter alias is mostly a code, which on a page means something else."""
_WORD = re.compile(f"({WORD_CHARACTER}+)(?:['’][sS](?![A-Za-z]))?")


class Mention(NamedTuple):
    start: int
    end: int
    """These are offsets in the query's text."""
    entities: list[tuple[int, bool]]
    """Each term of the graph, and whether this name is its label."""
    is_whole_query: bool


def targets_of(corpus: Corpus, graph: GraphFiles) -> Array:
    """Each entity's pages and pictures, as sorted numbers that pack the entity, the kind and the record."""
    packed = []
    for row in progress(graph.link_rows, "Listing the entities' pages", len(graph.link_rows)):
        name, is_other, entity = row.decode().rsplit(" ", 2)
        kind = OTHER_PAGE if int(is_other) else OWN_PAGE
        packed += [_packed(int(entity), kind) + page for page in corpus.pages.urls.equal_to(name.encode())]
        if (picture := corpus.pictures.with_handle(name)) is not None:
            packed.append(_packed(int(entity), PICTURE) + picture)
    return np.unique(np.array(packed, np.int64))


def _packed(entity: int, kind: int) -> int:
    return (4 * entity + kind) << 30


class Entities:
    def __init__(self, graph: GraphFiles, targets: Array, vocabulary: Vocabulary) -> None:
        self._rows, self._names = graph.name_rows, Names(graph.triples)
        self._targets, self._vocabulary = targets, vocabulary

    def records(self, entity: int, kind: int) -> Array:
        first, end = self._targets.searchsorted([_packed(entity, kind), _packed(entity, kind + 1)])
        return np.asarray(self._targets[first:end] - _packed(entity, kind))

    def own_pages(self, mention: Mention) -> set[int]:
        return {page for entity, _ in mention.entities for page in self.records(entity, OWN_PAGE).tolist()}

    def proper_words(self, text: str) -> list[slice]:
        """The spans of the words that look like names, though the graph may not know them."""
        words, spans = list(islice(_WORD.finditer(text), _MOST_WORDS)), []
        has_capital = [each[1] != each[1].casefold() for each in words]
        for place, word in enumerate(words):
            # Any sentence starts with a capital, but few go on with another.
            is_capitalised = has_capital[place] and (place > 0 or any(has_capital[1:2]))
            entry = self._vocabulary.get(fold(word[1]))
            if entry and entry.word not in STOP_WORDS and (is_capitalised or not entry.is_lower_case):
                spans.append(slice(*word.span()))
        return spans

    def has_a_word(self, text: str) -> bool:
        words = (each for each in folded_words(text) if len(each) > 2 and each not in STOP_WORDS)
        return any(map(self._vocabulary.get, words))

    def other_names(self, mention: Mention) -> list[str]:
        """Those by which a page may call the entity. Its label comes first."""
        entity, _ = mention.entities[0]
        aliases = (each for each in self._names.aliases(entity) if len(each) >= _SHORTEST_NAME)
        names = (self._names.label(entity), *(each for each in aliases if not self._is_common(each)))
        return list(names[:_MOST_NAMES])

    def mentioned_in(self, text: str) -> list[Mention]:
        """From the left, and of several names that start at one word, the longest."""
        words, mentions, place = list(_WORD.finditer(text))[:_MOST_WORDS], list[Mention](), 0
        while place < len(words) and len(mentions) < _MOST_MENTIONS:
            end, entities = max(self._starting_at(text, words, place), default=(place + 1, []))
            start, name = words[place].start(), text[words[place].start() : words[end - 1].end(1)]
            is_whole = all(each[1].lower() in STOP_WORDS for each in (*words[:place], *words[end:]))
            is_capitalised = start > 0 and name != name.casefold()
            if entities and (not self._is_common(name) or is_capitalised or end - place == len(words)):
                mentions.append(Mention(start, words[end - 1].end(), entities, is_whole))
            place = end
        return mentions

    def _starting_at(
        self, text: str, words: list[re.Match[str]], place: int
    ) -> Iterator[tuple[int, list[tuple[int, bool]]]]:
        for end in range(place + 1, len(words) + 1):
            # The "'s" may be the name's own, as in St John's.
            keys = [folded_words(text[words[place].start() : words[end - 1].end(each)]) for each in (0, 1)]
            found = whole_names(self._rows, keys[0], _MOST_NAMESAKES) or whole_names(
                self._rows, keys[1], _MOST_NAMESAKES
            )
            if found:
                yield end, [(entity, kind == LABEL) for kind, entity in found]
            if not self._rows.starting_with(f"{' '.join(keys[1])} ".encode()):
                return

    def _is_common(self, name: str) -> bool:
        """Whether the pages mostly use it as an ordinary word, like "can", which is also Canada's code."""
        words = folded_words(name)
        entry = self._vocabulary.get(words[0]) if len(words) == 1 else None
        return STOP_WORDS.issuperset(words) or bool(entry and entry.is_lower_case)
