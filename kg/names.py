"""What the terms of a graph are called."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from .terms import ALIASES, LABELS, iri, literal_parts, value_of
from .triples import Triples


def _language_rank(language: str) -> int:
    return 0 if language.split("-")[0] == "en" else 1 if not language else 2


class Names:
    def __init__(self, triples: Triples) -> None:
        self._triples = triples
        self._labels = self.predicates(LABELS)
        self._aliases = self.predicates(ALIASES)
        self.naming_predicates = frozenset(self._labels + self._aliases)

    def predicates(self, iris: Iterable[str]) -> list[int]:
        numbers = (self._triples.number(iri(name)) for name in iris)
        return [number for number in numbers if number is not None]

    def stated_labels(self, term: int) -> list[str]:
        """English first."""
        return self._literals(term, self._labels)

    def label(self, term: int) -> str:
        key = self._triples.terms.text(term)
        if key[0] == "L":
            return value_of(key)
        if labels := self.stated_labels(term):
            return labels[0]
        if key[0] == "B":
            return value_of(key)
        return unquote(re.split("[/#:]", key[1:].rstrip("/#"))[-1]).replace("_", " ")

    def aliases(self, term: int) -> tuple[str, ...]:
        label = self.label(term)
        names = self._literals(term, self._aliases) + self.stated_labels(term)
        return tuple(name for name in dict.fromkeys(names) if name != label)

    def _literals(self, term: int, predicates: list[int]) -> list[str]:
        values = (value for predicate in predicates for _, _, value in self._triples.match(term, predicate))
        literals = [literal_parts(key) for key in map(self._triples.terms.text, values) if key[0] == "L"]
        return [parts.text for parts in sorted(literals, key=lambda parts: _language_rank(parts.language))]
