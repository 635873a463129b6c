"""Read a snapshot's pages and pictures, one record at a time."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .records import Link, Page, PageImage
from .tables import Array, Table, read_array
from .urls import MAX_REDIRECTS, site_of, spellings


class Placement(NamedTuple):
    page: int
    caption: str
    alt: str


class Records:
    """Records are numbered in byte order of (URL, capture date)."""

    def __init__(self, folder: Path) -> None:
        self.urls = Table(folder / "urls")
        self.records = Table(folder / "records")
        self.latest: Array = read_array(folder / "latest.u8").view(bool)
        self._originals = Table(folder / "originals")
        self._sites = read_array(folder / "site.u32")
        self._site_names = Table(folder / "site_names")
        redirects = folder.parent / "redirects.bin"
        self.redirects: Table | tuple[bytes, ...] = Table(redirects) if redirects.exists() else ()
        """Rows of a URL, a space and its target."""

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
        return bool(self._site_names.equal_to(host.encode()))

    def newest_on(self, sites: Sequence[tuple[str, str]], excluded: Sequence[tuple[str, str]]) -> Array:
        """A mask of each URL's newest capture, on any of `sites` (if given) and none of `excluded`."""
        mask = self.latest.copy()
        if sites:
            mask &= np.any([self._on_site(*site) for site in set(sites)], axis=0)
        for site in set(excluded):
            mask &= ~self._on_site(*site)
        return mask

    def _on_site(self, host: str, path: str) -> Array:
        """A mask of the records on a host or its subdomains whose path starts with `path`."""
        suffix = f".{host}".encode()
        codes = [code for code, name in enumerate(self._site_names) if (b"." + name).endswith(suffix)]
        if path == "/":
            return np.isin(self._sites, codes)
        mask = np.zeros(len(self), bool)
        for code in codes:
            for scheme in ("http", "https"):
                found = self.urls.starting_with(f"{scheme}://{self._site_names.text(code)}{path}".encode())
                mask[found.start : found.stop] = True
        return mask


class Pages(Records):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.texts = Table(folder / "texts")
        self._links = Table(folder / "links")
        self._images = Table(folder / "images")

    def title(self, number: int) -> str:
        return str(self.records.json(number)["title"])

    def titles_and_texts(self) -> Iterator[tuple[str, str]]:
        return ((self.title(number), self.texts.text(number)) for number in range(len(self)))

    def original(self, number: int) -> bytes:
        return zlib.decompress(self._originals[number])

    def as_served(self, number: int) -> tuple[str, bytes]:
        """Its media type and its bytes."""
        return self.records.json(number)["media_type"], self.original(number)

    def teaser(self, number: int) -> str | None:
        """Under conditions, all that shows of a page behind a paywall."""
        return None

    def placed_pictures(self, number: int) -> list[list[str]]:
        """Each as its handle, URL, visible caption and alternative text."""
        return list(self._images.json(number))

    def page(self, number: int) -> Page:
        record, url = self.records.json(number), self.urls.text(number)
        return Page(
            id=record["id"],
            url=url,
            title=record["title"],
            text=self.texts.text(number),
            links=tuple(Link(*link) for link in self._links.json(number)),
            images=tuple(
                PageImage(handle, image_url, caption or alt, alt)
                for handle, image_url, caption, alt in self.placed_pictures(number)
            ),
            site=site_of(url),
            language=record["language"],
            published=record["published"],
            captured=record["captured"],
        )


class Pictures(Records):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.groups = read_array(folder / "group.u32")
        """For each record, the first record with the same bytes."""
        self._handles = Table(folder / "handles")
        self._placements = Table(folder / "placements")
        self._first_placement = read_array(folder / "first_placement.i64")

    def handle(self, number: int) -> str:
        return str(self.records.json(number)["image"])

    def with_handle(self, handle: str) -> int | None:
        rows = self._handles.starting_with(f"{handle} ".encode())
        return int(self._handles[rows[0]].split()[1]) if rows else None

    def original(self, number: int) -> bytes:
        return self._originals[number]

    def placements(self, number: int) -> Iterator[Placement]:
        """The pages that a picture sits on, the most telling one first."""
        for row in range(self._first_placement[number], self._first_placement[number + 1]):
            yield Placement(*self._placements.json(row))


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.pages = Pages(folder / "pages")
        self.pictures = Pictures(folder / "pictures")
