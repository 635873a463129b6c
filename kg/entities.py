"""Decide at build time which terms are entities, and index them by name and by what they link to."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..common.progress import progress
from ..corpus.store import Corpus
from ..corpus.tables import Table, sorted_on_disk, write_array, write_table
from ..corpus.words import folded_words
from .links import Target, target_of
from .names import Names
from .terms import OWL, OWN_PAGES, RDF, RDFS, TYPE, iri
from .triples import Triples

LABEL, ALIAS, PART = range(3)
_MAX_NAME_WORDS = 16
_SCHEMA_TYPES = (
    RDFS + "Class",
    RDF + "Property",
    *(OWL + name for name in ("Class", "Ontology", "ObjectProperty", "DatatypeProperty")),
)


def name_key(name: str) -> list[str]:
    return folded_words(name)[:_MAX_NAME_WORDS]


def whole_names(rows: Table, words: list[str], most: int) -> list[tuple[int, int]]:
    """(LABEL or ALIAS, term) for the entities whose whole name these words are. Labels come first."""
    # The rows of a whole name come before those of longer names.
    whole = f"{' '.join(words)} \t".encode()
    first, matches = bisect_left(rows, whole), []
    for row in range(first, min(first + most, len(rows))):
        if not rows[row].startswith(whole):
            break
        kind, _, term = map(int, rows[row].removeprefix(whole).split())
        if kind == PART:
            break
        matches.append((kind, term))
    return matches


def find_entities(triples: Triples, is_target: Callable[[str], object]) -> list[int]:
    """`is_target` tells whether a URL is one of the snapshot's pages or pictures."""
    names = Names(triples)
    types = names.predicates([TYPE])
    schema_types = [n for name in _SCHEMA_TYPES if (n := triples.number(iri(name))) is not None]
    own_pages = names.predicates(OWN_PAGES)

    def is_entity(term: int) -> bool:
        if triples.count(p=term) or any(
            triples.count(p=kind, o=term) or any(triples.count(term, kind, each) for each in schema_types)
            for kind in types
        ):
            return False
        if names.stated_labels(term):
            return True
        named = triples.terms[term].startswith(b"I")
        return (
            named
            and not is_target(triples.terms.text(term)[1:])
            and not any(triples.count(p=p, o=term) for p in own_pages)
        )

    nodes = range(triples.terms.starting_with(b"L").start)
    return [term for term in progress(nodes, "Finding entities") if is_entity(term)]


def write_entities(folder: Path, corpus: Corpus, entities: list[int] | None) -> None:
    triples = Triples(folder)
    names = Names(triples)
    own_pages = names.predicates(OWN_PAGES)
    if entities is None:
        entities = find_entities(triples, lambda url: target_of(corpus, iri(url)))

    is_no_target = np.zeros(len(triples.terms), bool)

    @lru_cache(maxsize=100_000)
    def found(term: int, is_subject: bool) -> Target | None:
        return target_of(corpus, triples.terms.text(term), is_subject=is_subject)

    def target(term: int, is_subject: bool) -> Target | None:
        """Most terms are none. A cache of any size would forget that in a larger graph."""
        if is_subject:
            return found(term, True)
        linked = None if is_no_target[term] else found(term, False)
        is_no_target[term] = linked is None
        return linked

    def name_rows() -> Iterator[bytes]:
        for entity in progress(entities, "Indexing names"):
            for place, name in enumerate((names.label(entity), *names.aliases(entity))):
                words = name_key(name)
                for start in range(len(words)):
                    kind = PART if start else ALIAS if place else LABEL
                    yield f"{' '.join(words[start:])} \t{kind} {len(words)} {entity}".encode()

    def link_rows() -> Iterator[bytes]:
        for entity in progress(entities, "Linking entities"):
            values = [(predicate in own_pages, value) for _, predicate, value in triples.match(entity)]
            for is_own, value in [(True, entity), *values]:
                if linked := target(value, value == entity):
                    yield f"{linked.name} {int(not is_own)} {entity:010}".encode()

    write_array(folder / "entities.u32", entities)
    write_table(folder / "names", sorted_on_disk(name_rows()))
    write_table(folder / "links", sorted_on_disk(link_rows()))
