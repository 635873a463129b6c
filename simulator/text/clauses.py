"""What a query of results version 2 requires of a page."""

from collections.abc import Callable
from dataclasses import dataclass

from ...corpus.tables import Array


@dataclass(frozen=True)
class Words:
    """They stand side by side, in this order."""

    text: str
    in_title: bool = False


@dataclass(frozen=True)
class OnSite:
    host: str
    path: str


@dataclass(frozen=True)
class InUrl:
    part: str


@dataclass(frozen=True)
class FileType:
    name: str


@dataclass(frozen=True)
class Dated:
    """Days are ordinals, and `end` is the first that is too late."""

    first: int
    end: int


@dataclass(frozen=True)
class Not:
    clause: "Clause"


@dataclass(frozen=True)
class AnyOf:
    clauses: tuple["Clause", ...]


@dataclass(frozen=True)
class AllOf:
    clauses: tuple["Clause", ...]


Test = Words | OnSite | InUrl | FileType | Dated
Clause = Test | Not | AnyOf | AllOf
Passing = Callable[[Test, Array], Array]
"""Of the records in a mask, those that pass a test."""


def satisfying(clause: Clause, among: Array, passing: Passing) -> Array:
    """Each test is put only to the records that it can still decide."""
    match clause:
        case Not(inner):
            return among & ~satisfying(inner, among, passing)
        case AllOf(clauses):
            for each in clauses:
                among = satisfying(each, among, passing)
            return among
        case AnyOf(clauses):
            left = among
            for each in clauses:
                left = left & ~satisfying(each, left, passing)
            return among & ~left
    return passing(clause, among) if among.any() else among


def needs_words(clause: Clause) -> bool:
    match clause:
        case AllOf(clauses):
            return any(map(needs_words, clauses))
        case AnyOf(clauses):
            return all(map(needs_words, clauses))
    return isinstance(clause, Words)


def is_only_words(clause: Clause) -> bool:
    """Whether it is a phrase, or is made of phrases, with no exclusion or operator."""
    if isinstance(clause, AnyOf | AllOf):
        return all(map(is_only_words, clause.clauses))
    return isinstance(clause, Words) and not clause.in_title
