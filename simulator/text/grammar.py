"""The query language of results version 2, with OR, brackets and operators. Every string is a valid query."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import cast

from ...common.canonical import encodable
from ...corpus.words import WORD
from . import query as first_version
from .clauses import AllOf, AnyOf, Clause, Dated, FileType, InUrl, Not, OnSite, Test, Words, needs_words
from .query import MAX_QUERY_LENGTH, QUOTES, Phrase, Query, Site, parse_site
from .spelling import THIN_SPACES, terms_of
from .terms import STOP_WORDS, plain_term, ranking_terms, without_stop_words

# Brackets inside a word, as in f(x), are part of it. So is the thin space in a number.
_BARE = rf'(?:[^\s"()|]|\([^\s"()|:]*\)|(?<=\S)[{THIN_SPACES}](?=[0-9]{{3}}))+'
_TOKEN = re.compile(
    r'(?P<either>\||OR(?![^\s"(|]))|(?P<close>\))|(?P<minus>(?<![^\s(|])-(?![0-9-]))?'
    r"(?:(?P<operator>(?ai:site|intitle|inurl|filetype|before|after)):)?"
    rf'(?:(?P<open>\()|"(?P<quoted>[^"]*)"|(?(operator)"?)(?P<bare>{_BARE}))'
)
_SYNTAX = re.compile(r'["|:]|OR|(?<![^ (])-')
_DAY = re.compile(r"([0-9]{4})(?:[-/]([0-9]{1,2})(?:[-/]([0-9]{1,2}))?)?[.,;?]?")
_DEEPEST = 40
"""Of alternatives and negations within each other. What lies deeper requires nothing."""


@dataclass
class _Part:
    """A word, a clause, or what a pair of brackets holds."""

    words: list[str] = field(default_factory=list)
    """The plain ones, of which any will do."""
    clauses: list[Clause] = field(default_factory=list)
    depth: int = 0

    def as_clause(self) -> Clause:
        """As an alternative or an exclusion, its plain words count too."""
        telling = [word for word in self.words if not STOP_WORDS.issuperset(terms_of(word))]
        words = telling if telling or self.clauses else self.words
        clauses = _required(self.clauses) + [_any_of(list(map(Words, words)))] * bool(words)
        return clauses[0] if len(clauses) == 1 else AllOf(tuple(clauses))

    def negated(self) -> "_Part":
        clause = self.as_clause()
        if isinstance(clause, Not):
            return _Part([], [clause.clause], self.depth - 1)
        return _Part([], [Not(clause)], self.depth + 1)


@dataclass
class _Bracket:
    has_minus: bool = False
    is_excluded: bool = False
    """Whether an odd number of minus signs apply to it."""
    operator: str = ""
    runs: list[list[_Part]] = field(default_factory=list)
    """Each run is one part, or several with OR between them."""
    awaits_alternative: bool = False

    def add(self, part: _Part, has_minus: bool) -> None:
        if (part.words or part.clauses) and part.depth < _DEEPEST:
            if not (self.awaits_alternative and self.runs):
                self.runs.append([])
            self.runs[-1].append(part.negated() if has_minus else part)
            self.awaits_alternative = False

    def closed(self) -> _Part:
        whole = _Part()
        for run in self.runs:
            is_choice = len(run) > 1 and any(part.clauses for part in run)
            if is_choice:
                whole.clauses.append(_any_of([part.as_clause() for part in run]))
            for part in run:
                whole.depth = max(whole.depth, part.depth + is_choice)
                if not is_choice:
                    whole.words += part.words
                    whole.clauses += part.clauses
        return whole


class _Parser:
    """It keeps its own stack, because brackets can nest deeper than Python's calls."""

    def __init__(self, raw: str) -> None:
        self.ranked: list[str] = []
        self.free: list[tuple[int, int]] = []
        self.has_filter = False
        self._open = [_Bracket()]
        tokens = list(_TOKEN.finditer(encodable(raw[:MAX_QUERY_LENGTH]).translate(QUOTES)))
        self.has_new_syntax = any(_is_new(token, place, len(tokens)) for place, token in enumerate(tokens))
        for token in tokens:
            self._read(token)
        while len(self._open) > 1:
            self._close()
        self.whole = self._open[0].closed()

    def _read(self, token: re.Match[str]) -> None:
        bracket, has_minus = self._open[-1], bool(token["minus"])
        operator = (token["operator"] or bracket.operator).lower()
        if token["either"] and (self.has_new_syntax or token[0] == "|"):
            bracket.awaits_alternative = True
        elif token["open"]:
            self._open.append(_Bracket(has_minus, bracket.is_excluded != has_minus, operator))
        elif token["close"]:
            self._close()
        elif not (token[0] == "AND" and self.has_new_syntax):
            bracket.add(self._part(token, operator, bracket.is_excluded == has_minus), has_minus)

    def _close(self) -> None:
        if len(self._open) > 1:
            bracket = self._open.pop()
            self._open[-1].add(bracket.closed(), bracket.has_minus)

    def _part(self, token: re.Match[str], operator: str, is_wanted: bool) -> _Part:
        is_quoted = token["quoted"] is not None
        value = token["quoted"] if is_quoted else token["bare"] or token[0]
        if operator not in ("", "intitle"):
            if test := _test(operator, value):
                self.has_filter |= is_wanted
                return _Part(clauses=[test])
            value, is_quoted = token[0].removeprefix("-"), False
        self.ranked += [value] * is_wanted
        if not terms_of(value):
            return _Part()
        if is_quoted or operator == "intitle":
            return _Part(clauses=[Words(value, operator == "intitle")])
        if is_wanted and not (operator or token["minus"]):
            runs = list(WORD.finditer(token[0]))
            self.free.append((token.start() + runs[0].start(), token.start() + runs[-1].end()))
        return _Part([value])


def _is_new(token: re.Match[str], place: int, count: int) -> bool:
    """Would version 1 read it otherwise?"""
    if token["either"]:
        return 0 < place < count - 1
    is_bracketed = bool(token["open"]) or token.string[token.start() - 1 : token.start()] == "("
    operator = (token["operator"] or "").lower()
    return operator not in ("", "site") or (is_bracketed and bool(operator or token["minus"]))


def _test(operator: str, value: str) -> Test | None:
    if operator == "site":
        return OnSite(*parse_site(value))
    if operator == "inurl":
        return InUrl(value) if value else None
    if operator == "filetype":
        return FileType(value.strip(".,;"))
    spelled = _DAY.fullmatch(value)
    try:
        day = date(*map(int, spelled.groups("1"))).toordinal() if spelled else None
    except ValueError:
        return None
    if day is None:
        return None
    return Dated(1, day) if operator == "before" else Dated(day, date.max.toordinal() + 1)


def _any_of(clauses: list[Clause]) -> Clause:
    flat = tuple(dict.fromkeys(each for clause in clauses for each in _alternatives(clause)))
    return flat[0] if len(flat) == 1 else AnyOf(flat)


def _alternatives(clause: Clause) -> tuple[Clause, ...]:
    return clause.clauses if isinstance(clause, AnyOf) else (clause,)


def _sites(clause: Clause) -> list[Site]:
    """Empty unless the clause names nothing but sites."""
    alternatives = _alternatives(clause)
    sites = [(each.host, each.path) for each in alternatives if isinstance(each, OnSite)]
    return sites if len(sites) == len(alternatives) else []


def _required(clauses: list[Clause]) -> list[Clause]:
    """Several sites are alternatives even without OR."""
    sites = [clause for clause in clauses if _sites(clause)]
    others = [clause for clause in dict.fromkeys(clauses) if not _sites(clause)]
    return [_any_of(sites), *others] if sites else others


def _phrases(clauses: list[Clause]) -> list[Phrase]:
    texts = (each.text for each in clauses if isinstance(each, Words) and not each.in_title)
    return list(dict.fromkeys(tuple(terms_of(text)) for text in texts))


def _excluded(clauses: list[Clause]) -> Iterator[Clause]:
    return (each for clause in clauses if isinstance(clause, Not) for each in _alternatives(clause.clause))


def parse_query(raw: str) -> Query:
    """Most queries are plain words, which need none of the grammar."""
    words = raw[:MAX_QUERY_LENGTH].split()
    terms, text = list(map(plain_term, words)), " ".join(words)
    if all(terms) and "OR" not in words:
        return Query(text, without_stop_words(cast("list[str]", terms)), [], [], [], [], text)
    if raw.isascii() and not _SYNTAX.search(text):
        return Query(text, without_stop_words(terms_of(text)), [], [], [], [], text)
    return _with_operators(raw)


def plain_query(text: str) -> Query:
    """Of the words alone, whatever signs stand between them."""
    text = " ".join(text.split())
    return Query(text, ranking_terms(terms_of(text)), [], [], [], [], text)


def _with_operators(raw: str) -> Query:
    parsed = _Parser(raw)
    spelled, clauses = " ".join(parsed.ranked), _required(parsed.whole.clauses)
    excluded = list(_excluded(clauses))
    return Query(
        # An encoder reads the brackets of ordinary text too.
        " ".join(spelled.split()) if parsed.has_new_syntax else first_version.parse_query(raw).text,
        ranking_terms(terms_of(spelled)),
        _phrases(clauses),
        _phrases(excluded),
        [site for clause in clauses for site in _sites(clause)],
        [site for clause in excluded for site in _sites(clause)],
        spelled,
        tuple(clauses),
        parsed.has_filter and not (parsed.whole.words or any(map(needs_words, clauses))),
    )


def free_words(raw: str) -> list[tuple[int, int]]:
    """The spans of the words that are neither quoted, excluded, nor an operator or its value.

    A span leaves out the punctuation around a word, and keeps what is inside, as in `Node.js`.
    """
    return _Parser(raw).free
