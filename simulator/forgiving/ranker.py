"""The `web` ranker as a whole: it reads a query in its own way, ranks, and cuts its own snippets."""

from dataclasses import replace

from ...corpus.tables import Array
from ..ordering import Ranking
from ..storage.snapshot import Snapshot
from ..text.query import Query
from .correcting import Corrector
from .index import RULES, WEB
from .names import Entities
from .passages import snippet
from .scoring import PageScoring
from .vocabulary import Vocabulary


class WebRanker:
    def __init__(self, snapshot: Snapshot) -> None:
        self._index, self._encoder = snapshot.web_index.get(), snapshot.encoders[WEB]
        if words := self._index.word_indexes:
            snapshot = replace(snapshot, rules=RULES, text_index=words[0], caption_index=words[1])
        self.snapshot = snapshot
        """With the rules that hold under this ranker."""
        vocabulary = Vocabulary(self._index)
        self.entities = Entities(snapshot.graph.files, self._index.targets, vocabulary)
        self.corrected = Corrector(snapshot, vocabulary, self._encoder).corrected

    def scoring(self) -> PageScoring:
        return PageScoring(self.snapshot.text_index, self._index, self.entities, self._encoder)

    def rank(self, query: Query, allowed: Array, expected: int, /) -> Ranking:
        return self.scoring().rank(query, allowed, expected)

    def snippets(self, scoring: PageScoring, records: list[int]) -> list[str]:
        texts = self.snapshot.corpus.pages.texts
        return [snippet(texts.text(record), scoring.answer(record).starts) for record in records]
