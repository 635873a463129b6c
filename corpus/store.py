"""Read a snapshot's pages and pictures, one record at a time."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .records import Link, Page, PageImage
from .tables import Array, Table, read_array
from .urls import MAX_REDIRECTS, site_of, spellings


class Placement(NamedTuple):
    page: int
    caption: str
    alt: str


@dataclass(eq=False, repr=False)
class Records:
    """Records are numbered in byte order of (URL, capture date)."""

    urls: Table
    records: Table
    originals: Table
    site_names: Table
    sites: Array
    redirects: Table | tuple[bytes, ...]
    """Rows of a URL, a space and its target."""
    latest: Array
    """A mask of each URL's newest capture."""

    def __len__(self) -> int:
        return len(self.urls)

    def find(self, url: str) -> int | None:
        """The newest capture of a URL, or of where it redirects to."""
        return self.follow(url)[0]

    def follow(self, url: str) -> tuple[int | None, list[str]]:
        """The record, and the redirects' targets on the way. They end with a repeat if they are a loop."""
        trail: list[str] = []
        while len(trail) <= MAX_REDIRECTS and len(set(trail)) == len(trail):
            target = None
            for key in spellings(trail[-1] if trail else url):
                if captures := self.urls.equal_to(key.encode()):
                    return captures[-1], trail
                if target := self._redirect(key):
                    break
            if target is None:
                break
            trail.append(target)
        # A redirect that leads nowhere must not hide the page under another spelling of its URL.
        others = (self.urls.equal_to(key.encode()) for key in spellings(url)) if trail else ()
        return next((captures[-1] for captures in others if captures), None), trail

    def _redirect(self, key: str) -> str | None:
        rows = self.redirects.starting_with(f"{key} ".encode()) if isinstance(self.redirects, Table) else ()
        return self.redirects[rows[0]].decode().split()[1] if rows else None

    def has_site(self, host: str) -> bool:
        return bool(self.site_names.equal_to(host.encode()))

    def newest_on(self, sites: Sequence[tuple[str, str]], excluded: Sequence[tuple[str, str]]) -> Array:
        """A mask of each URL's newest capture, on any of `sites` (if given) and none of `excluded`."""
        mask = self.latest.copy()
        if sites:
            mask &= np.any([self.on_site(*site) for site in set(sites)], axis=0)
        for site in set(excluded):
            mask &= ~self.on_site(*site)
        return mask

    def on_site(self, host: str, path: str) -> Array:
        """A mask of the records on a host or its subdomains whose path starts with `path`."""
        suffix = f".{host}".encode()
        codes = [code for code, name in enumerate(self.site_names) if (b"." + name).endswith(suffix)]
        if path == "/":
            return np.isin(self.sites, codes)
        mask = np.zeros(len(self), bool)
        for code in codes:
            for scheme in ("http", "https"):
                found = self.urls.starting_with(f"{scheme}://{self.site_names.text(code)}{path}".encode())
                mask[found.start : found.stop] = True
        return mask


@dataclass(eq=False, repr=False)
class Pages(Records):
    texts: Table
    links: Table
    images: Table

    def listing(self, number: int) -> dict[str, Any]:
        return {"url": self.urls.text(number), **self.records.json(number)}

    def title(self, number: int) -> str:
        return str(self.records.json(number)["title"])

    def titles_and_texts(self) -> Iterator[tuple[str, str]]:
        return ((self.title(number), self.texts.text(number)) for number in range(len(self)))

    def original(self, number: int) -> bytes:
        return zlib.decompress(self.originals[number])

    def as_served(self, number: int) -> tuple[str, bytes]:
        """Its media type and its bytes."""
        return self.records.json(number)["media_type"], self.original(number)

    def teaser(self, number: int) -> str | None:
        """Under conditions, all that shows of a page behind a paywall."""
        return None

    def planted(self) -> list[str]:
        """Under conditions, the titles and texts of the pages that have no record."""
        return []

    def placed_pictures(self, number: int) -> list[list[str]]:
        """Each as its handle, URL, visible caption and alternative text."""
        return list(self.images.json(number))

    def page(self, number: int) -> Page:
        record, url = self.records.json(number), self.urls.text(number)
        return Page(
            id=record["id"],
            url=url,
            title=record["title"],
            text=self.texts.text(number),
            links=tuple(Link(*link) for link in self.links.json(number)),
            images=tuple(
                PageImage(handle, image_url, caption or alt, alt)
                for handle, image_url, caption, alt in self.placed_pictures(number)
            ),
            site=site_of(url),
            language=record["language"],
            published=record["published"],
            captured=record["captured"],
        )


@dataclass(eq=False, repr=False)
class Pictures(Records):
    handles: Table
    placement_rows: Table
    first_placement: Array
    groups: Array
    """For each record, the first record with the same bytes."""

    def handle(self, number: int) -> str:
        return str(self.records.json(number)["image"])

    def with_handle(self, handle: str) -> int | None:
        rows = self.handles.starting_with(f"{handle} ".encode())
        return int(self.handles[rows[0]].split()[1]) if rows else None

    def original(self, number: int) -> bytes:
        return self.originals[number]

    def placements(self, number: int) -> Iterator[Placement]:
        """The pages that a picture sits on, the most telling one first."""
        for row in range(self.first_placement[number], self.first_placement[number + 1]):
            yield Placement(*self.placement_rows.json(row))


class Corpus(NamedTuple):
    pages: Pages
    pictures: Pictures

    @classmethod
    def open(cls, folder: Path) -> "Corpus":
        def mapped(part: str, *names: str) -> list[Any]:
            common = ("urls", "records", "originals", "site_names", "site.u32")
            files = [
                (read_array if "." in each else Table)(folder / part / each) for each in (*common, *names)
            ]
            latest = read_array(folder / part / "latest.u8").view(bool)
            return [*files[: len(common)], redirects, latest, *files[len(common) :]]

        redirects = Table(folder / "redirects.bin") if (folder / "redirects.bin").exists() else ()
        return cls(
            Pages(*mapped("pages", "texts", "links", "images")),
            Pictures(*mapped("pictures", "handles", "placements", "first_placement.i64", "group.u32")),
        )
