"""What every stage works with: the web, the model and the settings, with each call on the record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from PIL import Image

from ...common.errors import ToolFault
from ...corpus.words import one_line, shorten
from ...simulator import Hit, ImageHit, Web
from ..episode import Step, ToolCall, search_call
from ..models.base import Turn
from ..models.conventions import Frame
from ..models.json_replies import Reply
from ..models.model import Call, Model
from .prompts import BOX, TEMPLATES_OF_VERSION_1, Stage
from .settings import Settings

Found = TypeVar("Found")
_LONGEST_QUERY = 400


@dataclass(frozen=True)
class Inquiry:
    web: Web
    model: Model
    settings: Settings

    @property
    def version(self) -> int:
        return self.model.versions["pixel-searcher"]

    def ask(
        self, stage: Stage, images: Sequence[Image.Image] = (), frame: Frame | None = None, **fields: object
    ) -> Reply:
        return self.ask_at_once([self.call(stage, images, frame, **fields)])[0]

    def ask_at_once(self, calls: Sequence[Call]) -> list[Reply]:
        return [Reply(each.said) for each in self.model.replies(calls)]

    def call(
        self, stage: Stage, images: Sequence[Image.Image] = (), frame: Frame | None = None, **fields: object
    ) -> Call:
        """With a frame, its picture comes first and boxes are in the model's convention."""
        earlier = TEMPLATES_OF_VERSION_1.get(stage.name) if self.version == 1 else None
        prompt = (earlier or stage.template).format(boxes=frame.wording if frame else "", **fields)
        pattern = stage.reply.pattern.replace(BOX, frame.pattern if frame else "")
        pictures = (frame.shown, *images) if frame else tuple(images)
        message = Turn("user", f"{prompt}\n\nReply with JSON alone: {stage.reply.example}", pictures)
        return Call(
            [message], stage.max_tokens, pattern if self.settings.constrain else None, stage=stage.name
        )

    def note(self, words: str, tool: str = "", output: Any = None, images: Sequence[str] = ()) -> None:
        calls = (ToolCall(tool, {}, output, images=tuple(images)),) if tool else ()
        self.model.record(Step(words.replace("<", "("), calls))

    def search(self, query: str, k: int | None = None) -> list[Hit]:
        query = shorten(one_line(query), _LONGEST_QUERY)
        hits = self.despite_faults(lambda: self.web.search(query, k or self.settings.results_per_query))
        self._record(search_call(query, hits))
        return hits

    def search_images(self, query: str, k: int) -> list[ImageHit]:
        hits = self.despite_faults(lambda: self.web.search_images(query, k))
        output = {"normalized_results": [{"title": hit.title, "page_url": hit.page_url} for hit in hits]}
        self._record(ToolCall("image_search", {"query": query}, output, images=tuple(h.image for h in hits)))
        return hits

    def despite_faults(self, search: Callable[[], list[Found]]) -> list[Found]:
        """As in the released agent, a search that fails has no hits."""
        try:
            return search()
        except ToolFault as fault:
            self.note(str(fault))
            return []

    def _record(self, call: ToolCall) -> None:
        self.model.record(Step("", (call,)))


def listing(hits: Sequence[Hit]) -> str:
    return "\n".join(f"[{rank}] {hit.title} | {hit.snippet}" for rank, hit in enumerate(hits, 1))
