"""The JSON of a search's hits, straight from a kernel. Importing this loads numba."""

from ..kernels.reply import reply
from ..storage.snapshot import Snapshot
from .compiled import spelled
from .query import Query
from .snippets import MAX_TERMS, passage_arrays

_SHALLOW = 20


class Replies:
    def __init__(self, snapshot: Snapshot) -> None:
        pages, index = snapshot.corpus.pages, snapshot.text_index
        self._index = index.compiled
        self._passages = passage_arrays(index, pages.texts)
        self._pages = pages.latest, snapshot.duplicate_groups, pages.records.arrays, pages.urls.arrays

    def of(self, query: Query, k: int, offset: int) -> bytes:
        """Empty unless the search is quick and plain. `search_pages` answers any, and names any damage."""
        if query.has_operators or len(query.terms) > MAX_TERMS or not 0 < k <= _SHALLOW - offset:
            return b""
        arrays = self._index.vocabulary, self._index.postings, self._passages, self._pages
        try:
            return reply(spelled(query.terms), k, offset, *arrays).tobytes()
        except (IndexError, ZeroDivisionError):
            return b""
