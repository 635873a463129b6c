"""Whoosh's BM25F over our terms. Its index files are pickles, so each machine derives its own."""

import shutil
from pathlib import Path

import numpy as np
from filelock import FileLock
from whoosh import analysis, fields, index, query

from ...common.files import cache_folder
from ...common.progress import progress
from ...corpus.store import Pages
from ...corpus.tables import Array
from ..ordering import Ranking, best_first
from .index import IMPACT_SCALE
from .query import Query
from .terms import terms_of

_FIELDS = ("title", "text")


class WhooshRanker:
    def __init__(self, pages: Pages, snapshot_id: str) -> None:
        folder = cache_folder("whoosh") / snapshot_id
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                _derive_index(pages, folder)
        self._index = index.open_dir(str(folder), readonly=True)

    def rank(self, asked: Query, allowed: Array, expected: int, /) -> Ranking:
        scores = np.zeros(len(allowed), np.int64)
        with self._index.searcher() as searcher:
            # Whoosh would add floats in an order of its own, so each term's score is rounded first.
            for term in (query.Term(field, term) for term in asked.terms for field in _FIELDS):
                matcher = term.matcher(searcher, searcher.context())
                while matcher.is_active():
                    scores[matcher.id()] += max(round(matcher.score() * IMPACT_SCALE), 1)
                    matcher.next()
        return best_first(scores, allowed)


def _derive_index(pages: Pages, folder: Path) -> None:
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    tokenizer = analysis.SpaceSeparatedTokenizer()
    schema = fields.Schema(**{field: fields.TEXT(tokenizer, phrase=False) for field in _FIELDS})
    # One writer numbers its documents in the order given, which is ours.
    with index.create_in(str(draft), schema).writer() as writer:
        for title, text in progress(pages.titles_and_texts(), "Indexing for Whoosh", len(pages)):
            writer.add_document(title=" ".join(terms_of(title)), text=" ".join(terms_of(text)))
    draft.rename(folder)
