"""A parsed query, and the language of results version 1: words, "phrases", site: and -exclusions."""

import re
from typing import NamedTuple, cast

from ...common.canonical import encodable
from ...corpus.urls import normalise_url, site_of
from .clauses import Clause
from .terms import plain_term, ranking_terms, terms_of, without_stop_words

MAX_QUERY_LENGTH = 4000
_CLAUSE = re.compile(r'((?<!\S)-(?![0-9-]))?(?:site:(\S+)|"([^"]*)"|([^\s"]+))', re.IGNORECASE)
QUOTES = str.maketrans("“”„＂", '""""')

Phrase = tuple[str, ...]
Site = tuple[str, str]
"""A host, and the start of a path."""


class Query(NamedTuple):
    """A parsed query, as a ranker is given it."""

    text: str
    """The words to look for, without operators."""
    terms: list[str]
    """The same words as the index holds them: folded, stemmed, and without needless stop words."""
    phrases: list[Phrase]
    excluded: list[Phrase]
    sites: list[Site]
    excluded_sites: list[Site]
    spelled: str = ""
    """For Stillweb's own use, like the fields below: the words whose other spellings count too."""
    clauses: tuple[Clause, ...] = ()
    """All that results version 2 requires of a page. The four lists above repeat the simple clauses."""
    is_listing: bool = False
    """Whether a page that passes the clauses is a result even with none of the words."""

    @property
    def has_operators(self) -> bool:
        """Whether it has a phrase, an exclusion, a site or another operator that pages must pass."""
        return bool(self.clauses or self.phrases or self.excluded or self.sites or self.excluded_sites)


def parse_query(raw: str) -> Query:
    """Most queries are plain words, which need none of the grammar."""
    words = raw[:MAX_QUERY_LENGTH].split()
    terms = list(map(plain_term, words))
    if not all(terms):
        return _with_operators(raw)
    return Query(" ".join(words), without_stop_words(cast("list[str]", terms)), [], [], [], [])


def _with_operators(raw: str) -> Query:
    words: list[str] = []
    phrases: list[Phrase] = []
    excluded: list[Phrase] = []
    sites: list[Site] = []
    excluded_sites: list[Site] = []
    previous = ""
    for minus, site, phrase, word in _CLAUSE.findall(encodable(raw[:MAX_QUERY_LENGTH]).translate(QUOTES)):
        if site:
            (excluded_sites if minus else sites).append(parse_site(site))
        elif minus:
            excluded.append(tuple(terms_of(phrase or word)))
        elif not (word == "OR" and previous):  # Several site: clauses are alternatives anyway.
            words.append(phrase or word)
            phrases.append(tuple(terms_of(phrase)))
        previous = site
    text = " ".join(words).strip()
    return Query(
        text, ranking_terms(terms_of(text)), _distinct(phrases), _distinct(excluded), sites, excluded_sites
    )


def _distinct(phrases: list[Phrase]) -> list[Phrase]:
    return list(dict.fromkeys(filter(None, phrases)))


def parse_site(spelled: str) -> Site:
    bare = spelled.strip("\"'(),").split("://")[-1].lstrip("*.")
    url = normalise_url(f"https://{bare}")
    # No host has a space, so a clause that names none matches nothing.
    return (" ", "/") if url is None else (site_of(url), "/" + url.split("/", 3)[3])
