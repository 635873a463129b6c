"""Results versions. A snapshot's manifest names one, and every later release answers it with that code."""

from collections.abc import Callable
from typing import NamedTuple

from ..corpus.tables import Table
from .text.index import TextIndex
from .text.query import Query, parse_query
from .text.rankers import Bm25Ranker, Ranker
from .text.snippets import snippets_of
from .text.terms import terms_of


class Rules(NamedTuple):
    terms_of: Callable[[str], list[str]]
    parse_query: Callable[[str], Query]
    keyword_ranker: Callable[[TextIndex], Ranker]
    snippets_of: Callable[[TextIndex, Table, list[str], list[int]], list[str]]


RESULTS_VERSIONS = {1: Rules(terms_of, parse_query, Bm25Ranker, snippets_of)}
"""A build takes the newest."""
