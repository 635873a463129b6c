"""The pages that a query's operators allow."""

import re
from collections.abc import Callable
from functools import partial
from urllib.parse import quote

import numpy as np

from ...corpus.store import Pages, Records
from ...corpus.tables import Array
from ...corpus.words import WORD
from .clauses import AllOf, Clause, Dated, FileType, InUrl, Not, OnSite, Test, Words, satisfying
from .index import TextIndex
from .phrases import PhraseFinder
from .query import Query
from .record_facts import FILE_TYPES, endings_of

Check = Callable[[int], bool]
_URL_SEPARATOR = rb"(?:[-_/+.]|%20)+"


def allowed_pages(pages: Pages, index: TextIndex, query: Query) -> tuple[Array, Check]:
    """A mask for the ranker, and a check for the few pages that then come into question."""
    if not query.clauses:
        return _in_first_version(pages, index, query)
    allowed, others = pages.latest, list[Clause]()
    checks: list[tuple[PhraseFinder, Array, bool]] = []
    for clause in query.clauses:
        inner, is_wanted = (clause.clause, False) if isinstance(clause, Not) else (clause, True)
        if not isinstance(inner, Words) or inner.in_title:
            others.append(clause)
            continue
        finder = PhraseFinder(index, inner)
        candidates = finder.candidates()
        if is_wanted or finder.is_decided_by_postings:
            allowed = allowed & (candidates == is_wanted)
        if not finder.is_decided_by_postings:
            checks.append((finder, candidates, is_wanted))

    def check(record: int) -> bool:
        return all(
            (candidates[record] and finder.is_on(record)) == wanted for finder, candidates, wanted in checks
        )

    return satisfying(AllOf(tuple(others)), allowed, partial(passing, pages, index)), check


def _in_first_version(pages: Pages, index: TextIndex, query: Query) -> tuple[Array, Check]:
    allowed = pages.newest_on(query.sites, query.excluded_sites)
    for phrase in query.phrases:
        allowed &= index.with_all(phrase)
    for phrase in query.excluded:
        if len(phrase) == 1:
            allowed &= ~index.with_all(phrase)

    def check(record: int) -> bool:
        has_all = all(index.has_phrase(record, phrase) for phrase in query.phrases)
        return has_all and not any(index.has_phrase(record, phrase) for phrase in query.excluded)

    return allowed, check


def passing(records: Records, index: TextIndex, test: Test, among: Array) -> Array:
    """Of the records in a mask, those that pass a test."""
    match test:
        case Words():
            return PhraseFinder(index, test).passing(among)
        case OnSite(host, path):
            return among & records.on_site(host, path)
        case Dated(first, end):
            return among & (index.facts.days >= first) & (index.facts.days < end)
        case InUrl():
            return _with_url(records, test, among)
        case FileType(name):
            codes = [code for code, known in enumerate(FILE_TYPES.values(), 1) if known in endings_of(name)]
            return _with_url(records, test, among) | among & np.isin(index.facts.file_types, codes)


def url_pattern(test: InUrl | FileType) -> re.Pattern[bytes]:
    """For a URL in lower case. In `inurl:"a b"`, the space stands for whatever parts words in a URL."""
    if isinstance(test, FileType):
        endings = b"|".join(re.escape(each.encode()) for each in endings_of(test.name))
        return re.compile(rb"^[^/]*//[^/]*/[^?]*\.(?:%s)(?:\?|$)" % endings)
    return re.compile(
        _URL_SEPARATOR.join(b"(?:%s)" % b"|".join(map(re.escape, each)) for each in _url_words(test))
    )


def _url_words(test: InUrl | FileType) -> list[list[bytes]]:
    """The spellings of each word that the URL must have. A URL holds other letters than ASCII's escaped."""
    if isinstance(test, FileType):
        return [[f".{each}".encode() for each in endings_of(test.name)]]
    cases = (_cases(word) for word in test.part.split() or [" "])
    return [sorted({quote(each, "%/:?=&+,;@!$'()*~").lower().encode() for each in case}) for case in cases]


def _cases(word: str) -> list[str]:
    """Case folding is stable from one version of Unicode to the next, for the letters of words."""
    return [word, WORD.sub(lambda letters: letters[0].casefold(), word)]


def _with_url(records: Records, test: InUrl | FileType, among: Array) -> Array:
    data, offsets = records.urls.arrays
    joined, pattern = data.tobytes().lower(), url_pattern(test)
    # One search through all the URLs leaves few to look at.
    starts = [
        found.start()
        for spelling in max(_url_words(test), key=lambda spellings: len(spellings[0]))
        for found in re.finditer(b"%s(?=%s)" % (re.escape(spelling[:1]), re.escape(spelling[1:])), joined)
    ]
    candidates = np.unique(offsets.searchsorted(np.array(starts, np.int64), "right") - 1)
    matches = np.zeros(len(among), bool)
    for record in candidates[among[candidates]].tolist():
        matches[record] = bool(pattern.search(records.urls[record].lower()))
    return matches
