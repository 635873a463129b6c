"""The tools of level 3, which see the snapshot as the open web."""

from typing import Annotated, Any

from pydantic import Field

from ...corpus.records import Page
from ...corpus.words import shorten
from ...simulator import ImageHit
from ..passages import caption_of
from ..toolbox import Result
from .tools import Box, Count, Length, Position, Tools

PageNumber = Annotated[int, Field(ge=1, le=100)]
_LENS_MATCHES, _PICTURES_A_VIEW, _LINKS_A_VIEW, _CHARACTERS_A_VIEW = 5, 6, 20, 4000
_ICON_SIDE = 32


class WebTools(Tools):
    SEARCHES = ("web_search", "image_search", "lens_search")
    OTHERS = (
        "fetch_webpage_text",
        "browse_web_page",
        "upload_to_remote",
        "search_image_from_local",
        "crop_and_search",
    )

    def web_search(self, query: str, num: Count = 10, page: PageNumber = 1) -> Result:
        """Search pages. The query may use "phrases", site:host and -word."""
        offset = (page - 1) * num
        hits = self.web.search(query, num, offset=offset)
        results = [
            {"position": position, "title": hit.title, "link": hit.url, "snippet": hit.snippet}
            for position, hit in enumerate(hits, offset + 1)
        ]
        return Result({"query": query, "organic_results": results}, pages=tuple(hit.url for hit in hits))

    def image_search(self, query: str, num: Count = 10, page: PageNumber = 1) -> Result:
        """Search pictures by description, and store them."""
        hits = self.web.search_images(query, num, offset=(page - 1) * num)
        search = self.gallery.count("image_search")
        prefix = "img" if search == 1 else f"img_s{search}"
        rows = [self._stored(n, hit, repr(query), name=f"{prefix}_{n}") for n, hit in enumerate(hits, 1)]
        names = [row["image_id"] for row in rows]
        return _with_hits({"query": query, "normalized_results": rows, "registered_images": names}, hits)

    def lens_search(self, image: str) -> Result:
        """Find pictures that look like a stored one (or one at a URL), and the pages they sit on."""
        hits = self.web.reverse_search(self.gallery.handle(image), _LENS_MATCHES)
        rows = [self._stored(n, hit, f"lens on {image}", series="web") for n, hit in enumerate(hits, 1)]
        return _with_hits({"visual_matches": rows}, hits)

    def fetch_webpage_text(self, url: str, max_body_chars: Length = 1200, start: Position = 0) -> Result:
        """A page's main text, from the character `start`."""
        page = self.web.read(url)
        return Result(_excerpt(page, start, max_body_chars), pages=(page.url,))

    def browse_web_page(self, url: str, page: PageNumber = 1) -> Result:
        """One screenful of a page: text, links, and pictures, which are stored."""
        read = self.web.read(url)

        def view(length: int) -> slice:
            return slice((page - 1) * length, page * length)

        in_view = read.images[view(_PICTURES_A_VIEW)]
        pictures = [each for each in in_view if max(self.web.image(each.image).size) > _ICON_SIDE]
        images = [
            {
                "image_id": self.gallery.add(
                    each.image, f"on {read.url}: {self._caption(each.caption)}", series="web"
                ),
                "caption": shorten(each.caption, 300),
            }
            for each in pictures
        ]
        output: dict[str, Any] = _excerpt(read, view(_CHARACTERS_A_VIEW).start, _CHARACTERS_A_VIEW) | {
            "url": read.url,
            "links": [
                {"text": shorten(link.text, 80), "url": link.url} for link in read.links[view(_LINKS_A_VIEW)]
            ],
            "images": images,
        }
        output["truncated"] |= (
            len(read.images) > page * _PICTURES_A_VIEW or len(read.links) > page * _LINKS_A_VIEW
        )
        return Result(output, pages=(read.url,), images=tuple(each.image for each in pictures))

    def upload_to_remote(self, image: str) -> Result:
        """Give a stored picture a URL."""
        url = self.web.image_url(self.gallery.handle(image))
        return Result({"object_name": image, "imgur_url": url, "status": "ok"})

    def search_image_from_local(self, image: str) -> Result:
        """Upload a stored picture, then run lens_search on it."""
        upload, lens = self.upload_to_remote(image).output, self.lens_search(image)
        return Result(
            {"upload": upload, "imgur_url": upload["imgur_url"], "lens": lens.output}, lens.pages, lens.images
        )

    def crop_and_search(
        self, image: str, bbox: Box | Annotated[list[Box], Field(min_length=1, max_length=4)], goal: str = ""
    ) -> Result:
        """Crop one box or a list of up to four, then run lens_search on each crop."""
        boxes: list[Any] = bbox if isinstance(bbox[0], list) else [bbox]
        names = [self.image_crop(image, box).output["registered_image"] for box in boxes]
        found = [self.lens_search(name) for name in names]
        results = [
            {"bbox": box, "crop": name, "lens": lens.output}
            for box, name, lens in zip(boxes, names, found, strict=True)
        ]
        return Result(
            {"image": image, "goal": goal, "results": results},
            tuple(dict.fromkeys(page for lens in found for page in lens.pages)),
            tuple(dict.fromkeys(picture for lens in found for picture in lens.images)),
        )

    def _stored(self, rank: int, hit: ImageHit, found_by: str, **naming: str) -> dict[str, Any]:
        return _row(rank, hit, self.gallery.add(hit.image, self._about(found_by, rank, hit), **naming))

    def _about(self, source: str, rank: int, hit: ImageHit) -> str:
        caption = self._caption(hit.title if self.version == 1 else caption_of(hit))
        return f"{source}{self._rank(rank, ', rank {}')}: {caption} ({hit.page_url or 'on no page'})"


def _row(rank: int, hit: ImageHit, name: str) -> dict[str, Any]:
    return {
        "rank": rank,
        "title": hit.title,
        "image_url": hit.image_url,
        "page_url": hit.page_url,
        "image_id": name,
    }


def _with_hits(output: dict[str, Any], hits: list[ImageHit]) -> Result:
    pages = dict.fromkeys(hit.page_url for hit in hits if hit.page_url)
    return Result(output, tuple(pages), tuple(hit.image for hit in hits))


def _excerpt(page: Page, start: int, length: int) -> dict[str, Any]:
    end = start + length
    return {"title": page.title, "body": page.text[start:end], "truncated": end < len(page.text)}
