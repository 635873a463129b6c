"""Run an agent with its tools on a live provider, so that a capture holds everything that it touches."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from ..common.errors import NotFound, StillwebError
from ..corpus.capture.providers import Result, Tool
from ..corpus.capture.session import Capture
from ..corpus.pictures import saved
from ..corpus.records import Document, Page, PageImage
from ..corpus.urls import normalise_url, site_of, with_scheme
from ..simulator import Hit, ImageHit, Web
from ..simulator.builder.inline import declare
from ..simulator.images.boxes import Units
from ..simulator.images.handles import HANDLE, HANDLE_SITE, ImageLike
from ..simulator.storage.snapshot import Snapshot
from .find_snapshot import LIVE
from .player import RunResult
from .run import run_on
from .settings import RunSettings

_MOST_RESULTS, _LEAST_RESULTS, _UPLOAD_SIDE = 100, 10, 1000


class LiveWeb(Web):
    """Its graph is empty. Pictures that it fetches become uploads, so handles and crops work as ever."""

    def __init__(self, capture: Capture, empty: Path, uploads: Path) -> None:
        super().__init__(Snapshot(empty), "bm25", "basic", uploads)
        self._capture = capture
        self._results: dict[str | None, Result] = {}

    def _try_rankers(self, *, pictures: bool = True) -> None:
        """That would be paid for."""

    def _ask(self, tool: Tool, query: str | bytes, k: int, offset: int) -> list[tuple[int, Result]]:
        count = min(max(k + offset, _LEAST_RESULTS), _MOST_RESULTS)
        results = self._capture.ask(tool, query, count) if query.strip() else []
        self._results |= {normalise_url(each.url): each for each in results}
        return [(_MOST_RESULTS - rank, each) for rank, each in enumerate(results)][offset : offset + k]

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        offset: int = 0,
        ranker: str | None = None,
        keep_duplicates: bool = False,
    ) -> list[Hit]:
        return [
            Hit(each.url, each.url, each.title, each.snippet, score)
            for score, each in self._ask("search", query, k, offset)
        ]

    def search_images(
        self, query: str, k: int = 10, *, offset: int = 0, image: ImageLike | None = None
    ) -> list[ImageHit]:
        if image is not None:
            raise StillwebError("The live web cannot be searched by a picture and text together.")
        return self._image_hits(self._ask("images", query, k, offset))

    def reverse_search(self, image: ImageLike, k: int = 10, *, offset: int = 0) -> list[ImageHit]:
        picture = self.image(image)
        picture.thumbnail((_UPLOAD_SIDE, _UPLOAD_SIDE))
        return self._image_hits(self._ask("lens", saved(picture, "JPEG", quality=85), k, offset))

    def _image_hits(self, results: list[tuple[int, Result]]) -> list[ImageHit]:
        return [
            ImageHit(each.image_url, handle, each.image_url, each.url, each.title, score, each.title)
            for score, each in results
            if (handle := self._kept(self._capture.result_picture(each)))
        ]

    def _kept(self, original: bytes | None) -> str | None:
        try:
            return None if original is None else super().upload(original)
        except StillwebError:
            return None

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
        kept = ((each, url, self._kept(self._capture.picture(url))) for each, url in fetched)
        return tuple(
            PageImage(handle, url, each.caption or each.alt, each.alt) for each, url, handle in kept if handle
        )

    def upload(self, image: ImageLike) -> str:
        if isinstance(image, str) and not HANDLE.fullmatch(image) and not image.startswith(HANDLE_SITE):
            handle = self._kept(self._capture.picture(image))
            if handle is None:
                raise NotFound(f"Cannot fetch the picture {image[:200]!r}.")
            return handle
        return super().upload(image)

    def image(self, handle: ImageLike) -> Image.Image:
        return super().image(self.upload(handle) if isinstance(handle, str) else handle)

    def crop(self, image: ImageLike, box: Sequence[float], units: Units = "pixels") -> str:
        return super().crop(self.upload(image), box, units)

    def image_url(self, image: ImageLike) -> str:
        return super().image_url(self.upload(image))


def run_live(capture: Capture, tasks: Path, out: Path, settings: RunSettings) -> RunResult:
    """The run can be resumed, scored and reported, but not replayed: its tools were live."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        empty = Path(scratch, "empty")
        declare(empty, empty, {"/": LIVE})
        return run_on(
            lambda uploads: LiveWeb(capture, empty, uploads),
            None,
            tasks,
            out,
            replace(settings, workers=1),
            None,
        )
