"""`Web` under conditions."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from ...common.errors import ToolFault
from ...corpus.pictures import pixel_hash
from ...corpus.records import Page
from ...kg import Graph
from ..encoders.base import Encoder
from ..hits import ImageHit
from ..images.boxes import Units
from ..images.handles import ImageLike
from ..text.query import parse_query
from ..web import Web, check_paging
from .degrading import DegradingHandles
from .drift import drifted
from .faults import Attempts
from .planting import Numbered, planted_page, with_planted
from .settings import Conditions, Faults, Tool
from .visibility import visible_part


class ConditionedWeb(Web):
    def __init__(self, plain: Web, conditions: Conditions) -> None:
        self.conditions = conditions
        self._plain = plain
        self._attempts = Attempts(conditions)
        # The same web with only what is hidden gone. The other conditions wrap its answers.
        self._visible = copy.copy(plain)
        self._visible._snapshot = visible_part(plain._snapshot, conditions)
        self._visible._ranker = conditions.ranker or plain._ranker
        self._visible._whoosh = None
        self._visible._handles = DegradingHandles(
            self._visible._snapshot.corpus.pictures, plain._handles._uploads, conditions.degrade
        )
        vars(self).update(vars(self._visible))

    def afresh(self, hiding: Iterable[str] = (), *, with_faults: bool = True) -> "ConditionedWeb":
        """For one episode: no other's retries count in it, and it may have more hidden from it."""
        conditions = (
            self.conditions if with_faults else self.conditions.model_copy(update={"faults": Faults()})
        )
        if more := tuple(hiding):
            hide = conditions.hide.model_copy(update={"urls": conditions.hide.urls + more})
            return ConditionedWeb(self._plain, conditions.model_copy(update={"hide": hide}))
        twin = copy.copy(self)
        twin._attempts = Attempts(conditions)
        return twin

    def _with_encoders(self, wrap: Callable[[Encoder], Encoder]) -> "Web":
        return ConditionedWeb(self._plain._with_encoders(wrap), self.conditions)

    def _try_rankers(self, *, pictures: bool = True) -> None:
        self._visible._try_rankers(pictures=pictures)

    def _check(self, tool: Tool) -> None:
        if tool in self.conditions.off:
            raise ToolFault(f"The tool {tool} is switched off.", 403)

    def _end(self, k: int, offset: int) -> int:
        check_paging(k, offset)
        return min(offset + k, self.conditions.k or offset + k)

    @property
    def graph(self) -> Graph:
        self._check("graph")
        return super().graph

    def _search(
        self,
        query: str,
        k: int,
        offset: int,
        ranker: str | None = None,
        keep_duplicates: bool = False,
        keep: Callable[[int], bool] | None = None,
    ) -> Sequence[Numbered]:
        self._check("search")
        end, pages = self._end(k, offset), self._snapshot.corpus.pages
        best = partial(
            self._visible._search,
            query,
            offset=0,
            ranker=self.conditions.ranker or ranker,
            keep_duplicates=keep_duplicates,
            keep=keep,
        )
        moved = drifted(
            self.conditions, query, lambda count: list(best(count)), lambda each: each[1].url, end
        )
        if self._attempts.comes_back_empty("search", query, offset):
            return []
        results: list[Numbered] = [
            (record, replace(hit, snippet=pages.teaser(record or 0) or hit.snippet, score=before.score))
            for (record, hit), (_, before) in moved
        ]
        # A planted page has no date or language, by which a filter could judge it.
        return with_planted(() if keep else self.conditions.plant, parse_query(query), results)[offset:end]

    def read(self, url: str) -> Page:
        self._check("read")
        page = (
            planted_page(self.conditions.plant, url) if isinstance(url, str) else None
        ) or self._visible.read(url)
        return (
            replace(page, text="", links=(), images=())
            if self._attempts.comes_back_empty("read", page.url)
            else page
        )

    def search_images(
        self, query: str, k: int = 10, *, offset: int = 0, image: ImageLike | None = None
    ) -> list[ImageHit]:
        if image is not None:
            self._check("reverse_search")
        picture = None if image is None else self.image(image)
        asked = query if picture is None else f"{query} {pixel_hash(picture)}"
        best = partial(self._visible.search_images, query, image=picture)
        return self._pictures("search_images", asked, best, k, offset)

    def reverse_search(self, image: ImageLike, k: int = 10, *, offset: int = 0) -> list[ImageHit]:
        picture = self.image(image)
        return self._pictures(
            "reverse_search", pixel_hash(picture), partial(self._visible.reverse_search, image), k, offset
        )

    def crop(self, image: ImageLike, box: Sequence[float], units: Units = "pixels") -> str:
        self._check("crop")
        return super().crop(image, box, units)

    def _pictures(
        self, tool: Tool, asked: str, best: Callable[[int], list[ImageHit]], k: int, offset: int
    ) -> list[ImageHit]:
        self._check(tool)
        moved = drifted(self.conditions, [tool, asked], best, lambda hit: hit.image, self._end(k, offset))
        if self._attempts.comes_back_empty(tool, asked, offset):
            return []
        return [replace(hit, score=before.score) for hit, before in moved][offset:]
