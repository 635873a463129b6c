"""Whoosh's BM25F over our terms. Its index files are pickles, so each machine derives its own."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from whoosh import analysis, fields, index, query

from ...common.files import cache_folder
from ...common.progress import progress
from ...corpus.tables import Array
from ..ordering import Ranking, best_first
from .index import IMPACT_SCALE, TextIndex
from .query import Query
from .variants import HIDDEN

_FIELDS = ("title", "text")


class WhooshRanker:
    def __init__(self, words: TextIndex, snapshot_id: str) -> None:
        self._words = words
        # A snapshot of results version 1 can be given the terms of version 2.
        folder = cache_folder("whoosh") / (f"{snapshot_id}-2" if words.variants else snapshot_id)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                _derive_index(words, folder)
        self._index = index.open_dir(str(folder), readonly=True)

    def rank(self, asked: Query, allowed: Array, expected: int, /) -> Ranking:
        scores = np.zeros(len(allowed), np.int64)
        with self._index.searcher() as searcher:
            for rivals in (*zip(asked.terms), *self._words.rivals(asked)):
                scores += np.max([self._scores(searcher, term) for term in rivals], axis=0)
        return best_first(scores, allowed)

    def _scores(self, searcher: Any, term: str) -> Array:
        if term.startswith(HIDDEN):  # In Whoosh's index it would make its page longer.
            return self._words.bm25([term])
        scores = np.zeros(len(self._words), np.int64)
        for field in _FIELDS:
            matcher = query.Term(field, term).matcher(searcher, searcher.context())
            while matcher.is_active():
                # Whoosh would add floats in an order of its own, so each score is rounded first.
                scores[matcher.id()] += max(round(matcher.score() * IMPACT_SCALE), 1)
                matcher.next()
        return scores


def _derive_index(words: TextIndex, folder: Path) -> None:
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    tokenizer, spellings = analysis.SpaceSeparatedTokenizer(), words.spellings()
    schema = fields.Schema(**{field: fields.TEXT(tokenizer, phrase=False) for field in _FIELDS})
    # One writer numbers its documents in the order given, which is ours.
    with index.create_in(str(draft), schema).writer() as writer:
        for record in progress(range(len(words)), "Indexing for Whoosh"):
            parts = words.tokens.title(record), words.tokens.body(record)[0]
            title, text = (" ".join(map(spellings.__getitem__, part.tolist())) for part in parts)
            writer.add_document(title=title, text=text)
    draft.rename(folder)
