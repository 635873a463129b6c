"""A source under conditions. What is hidden is gone from `visible`; other conditions change its answers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from ...common.errors import ToolFault
from ...corpus.pictures import pixel_hash
from ...corpus.records import Page
from ..encoders.base import Encoder
from ..hits import ImageHit
from ..images.handles import ImageLike
from ..source import SnapshotSource
from ..text.registry import RankerFactory
from ..text.search import Numbered, TextSearch
from .degrading import DegradingHandles
from .drift import drifted
from .faults import Attempts
from .planting import planted_page, with_planted
from .settings import Conditions, Faults
from .visibility import visible_part


class ConditionedSource:
    def __init__(
        self, plain: SnapshotSource, conditions: Conditions, visible: SnapshotSource | None = None
    ) -> None:
        self._plain, self._conditions, self._attempts = plain, conditions, Attempts(conditions)
        if visible is None:
            snapshot = visible_part(plain.snapshot, conditions)
            handles = DegradingHandles(snapshot.corpus.pictures, plain.handles.uploads, conditions.degrade)
            visible = SnapshotSource(snapshot, handles, conditions.ranker or plain.ranker, plain.image_ranker)
        self.visible = visible

    def for_episode(self, hiding: Iterable[str], with_faults: bool) -> "ConditionedSource":
        conditions, more = self._conditions, tuple(hiding)
        changes = {
            "hide": conditions.hide.model_copy(update={"urls": conditions.hide.urls + more}),
            "faults": conditions.faults if with_faults else Faults(),
        }
        return ConditionedSource(
            self._plain, conditions.model_copy(update=changes), None if more else self.visible
        )

    def with_encoders(self, wrap: Callable[[Encoder], Encoder]) -> "ConditionedSource":
        return ConditionedSource(
            self._plain.with_encoders(wrap), self._conditions, self.visible.with_encoders(wrap)
        )

    def check(self, tool: str) -> None:
        if tool in self._conditions.off:
            raise ToolFault(f"The tool {tool} is switched off.", 403)

    def _end(self, k: int, offset: int) -> int:
        return min(offset + k, self._conditions.k or offset + k)

    def search(self, asked: TextSearch) -> Sequence[Numbered]:
        def best(count: int) -> list[Numbered]:
            return list(self.visible.search(asked._replace(k=count, offset=0, ranker=ranker)))

        conditions, end = self._conditions, self._end(asked.k, asked.offset)
        snapshot = self.visible.searched_snapshot(ranker := conditions.ranker or asked.ranker)
        moved = drifted(conditions, asked.query, best, lambda each: each[1].url, end)
        if self._attempts.comes_back_empty("search", asked.query, asked.offset):
            return []
        teaser = snapshot.corpus.pages.teaser
        results: list[Numbered] = [
            (record, replace(hit, snippet=teaser(record or 0) or hit.snippet, score=before.score))
            for (record, hit), (_, before) in moved
        ]
        # A planted page has no date or language, by which a filter could judge it.
        plants = () if asked.keep else conditions.plant
        query = self.as_searched(asked.query, ranker) if plants and asked.correct else asked.query
        return with_planted(plants, query, snapshot.parse_query, results)[asked.offset : end]

    def as_searched(self, query: str, chosen: str | RankerFactory | None = None) -> str:
        return self.visible.as_searched(query, self._conditions.ranker or chosen)

    def read(self, url: str) -> Page:
        page = planted_page(self._conditions.plant, url) or self.visible.read(url)
        is_empty = self._attempts.comes_back_empty("read", page.url)
        return replace(page, text="", links=(), images=()) if is_empty else page

    def search_images(self, query: str, k: int, offset: int, image: ImageLike | None) -> list[ImageHit]:
        picture = None if image is None else self.visible.handles.image(image)
        asked = query if picture is None else f"{query} {pixel_hash(picture)}"
        best = partial(self.visible.search_images, query, offset=0, image=picture)
        return self._pictures("search_images", asked, best, k, offset)

    def reverse_search(self, image: ImageLike, k: int, offset: int) -> list[ImageHit]:
        asked = pixel_hash(self.visible.handles.image(image))
        best = partial(self.visible.reverse_search, image, offset=0)
        return self._pictures("reverse_search", asked, best, k, offset)

    def _pictures(
        self, tool: str, asked: str, best: Callable[[int], list[ImageHit]], k: int, offset: int
    ) -> list[ImageHit]:
        self.check(tool)
        moved = drifted(self._conditions, [tool, asked], best, lambda hit: hit.image, self._end(k, offset))
        if self._attempts.comes_back_empty(tool, asked, offset):
            return []
        return [replace(hit, score=before.score) for hit, before in moved][offset:]
