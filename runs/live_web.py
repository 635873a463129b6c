"""Run an agent with its tools on a live provider, so that a capture holds everything that it touches."""

from dataclasses import replace
from pathlib import Path

from ..common.errors import NotFound, StillwebError
from ..common.removal import scratch_folder
from ..corpus.capture.providers import Result, Tool
from ..corpus.capture.session import Capture
from ..corpus.pictures import saved
from ..corpus.records import Document, Page, PageImage
from ..corpus.urls import normalise_url, site_of, with_scheme
from ..simulator import Hit, ImageHit, Web
from ..simulator.builder.inline import declare
from ..simulator.images.boxes import Box
from ..simulator.images.handles import HANDLE, HANDLE_SITE, Handles, ImageLike
from ..simulator.source import SnapshotSource
from ..simulator.storage.snapshot import Snapshot
from ..simulator.text.search import Numbered, TextSearch
from .find_snapshot import LIVE
from .player import RunResult
from .run import run_on
from .settings import RunSettings

_MOST_RESULTS, _LEAST_RESULTS, _UPLOAD_SIDE = 100, 10, 1000


class _FetchingHandles(Handles):
    """A picture's URL is fetched, and the picture becomes an upload, so handles and crops work as ever."""

    def __init__(self, empty: Snapshot, uploads: Path, capture: Capture) -> None:
        super().__init__(empty.corpus.pictures, uploads)
        self._capture = capture

    def kept(self, original: bytes | None) -> str | None:
        try:
            return None if original is None else self.upload(original)
        except StillwebError:
            return None

    def _parse(self, name: str) -> tuple[str, Box | None]:
        if HANDLE.fullmatch(name) or name.startswith(HANDLE_SITE):
            return super()._parse(name)
        if handle := self.kept(self._capture.picture(name)):
            return handle, None
        raise NotFound(f"Cannot fetch the picture {name[:200]!r}.")


class LiveSource:
    """Its graph is empty."""

    def __init__(self, capture: Capture, empty: Snapshot, uploads: Path) -> None:
        self._capture, self._handles = capture, _FetchingHandles(empty, uploads, capture)
        self.visible = SnapshotSource(empty, self._handles)
        self._results: dict[str | None, Result] = {}

    def check(self, tool: str) -> None:
        pass

    def with_encoders(self, wrap: object) -> "LiveSource":
        return self

    def for_episode(self, hiding: object, with_faults: bool) -> "LiveSource":
        return self

    def _ask(self, tool: Tool, query: str | bytes, k: int, offset: int) -> list[tuple[int, Result]]:
        count = min(max(k + offset, _LEAST_RESULTS), _MOST_RESULTS)
        results = self._capture.ask(tool, query, count) if query.strip() else []
        self._results |= {normalise_url(each.url): each for each in results}
        return [(_MOST_RESULTS - rank, each) for rank, each in enumerate(results)][offset : offset + k]

    def as_searched(self, query: str, chosen: object = None) -> str:
        return query

    def search(self, asked: TextSearch) -> list[Numbered]:
        return [
            (None, Hit(each.url, each.url, each.title, each.snippet, score))
            for score, each in self._ask("search", asked.query, asked.k, asked.offset)
        ]

    def search_images(self, query: str, k: int, offset: int, image: ImageLike | None) -> list[ImageHit]:
        if image is not None:
            raise StillwebError("The live web cannot be searched by a picture and text together.")
        return self._image_hits(self._ask("images", query, k, offset))

    def reverse_search(self, image: ImageLike, k: int, offset: int) -> list[ImageHit]:
        picture = self._handles.image(image)
        picture.thumbnail((_UPLOAD_SIDE, _UPLOAD_SIDE))
        return self._image_hits(self._ask("lens", saved(picture, "JPEG", quality=85), k, offset))

    def _image_hits(self, results: list[tuple[int, Result]]) -> list[ImageHit]:
        return [
            ImageHit(each.image_url, handle, each.image_url, each.url, each.title, score, each.title)
            for score, each in results
            if (handle := self._handles.kept(self._capture.result_picture(each)))
        ]

    def read(self, url: str) -> Page:
        address = with_scheme(url)
        result = self._results.get(normalise_url(address))
        page = self._capture.result_page(result) if result else self._capture.page(address)
        if page is None:
            raise NotFound(
                f"Cannot read {url[:200]!r}: {self._capture.failed.get(address, 'it is not a page')}."
            )
        content = (page.id, page.url, page.title, page.text, page.links, self._pictures_on(page))
        return Page(*content, site_of(page.url), page.language, page.published, None)

    def _pictures_on(self, page: Document) -> tuple[PageImage, ...]:
        fetched = ((each, url) for each in page.images for url in each.urls if url in self._capture.pictures)
        kept = ((each, url, self._handles.kept(self._capture.picture(url))) for each, url in fetched)
        return tuple(
            PageImage(handle, url, each.caption or each.alt, each.alt) for each, url, handle in kept if handle
        )


def run_live(capture: Capture, tasks: Path, out: Path, settings: RunSettings) -> RunResult:
    """The run can be resumed, scored and reported, but not replayed: its tools were live."""
    with scratch_folder() as scratch:
        empty = scratch / "empty"
        declare(empty, empty, {"/": LIVE}, results_version=1)
        return run_on(
            lambda uploads: Web(LiveSource(capture, Snapshot.open(empty), uploads)),
            None,
            tasks,
            out,
            replace(settings, workers=1),
            None,
        )
