"""A snapshot with part of it gone. Every tool reads these records, so none can show what another hides."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np

from ...corpus.records import Page
from ...corpus.store import Corpus, Pages, Pictures, Records
from ...corpus.tables import Array
from ...corpus.urls import site_of
from ...corpus.words import one_line, shorten
from ...kg import Graph
from ..storage.snapshot import Snapshot
from .settings import Conditions

NOTICE = "Subscribe to read the rest of this page."
_TEASER_LENGTH = 80


def _on_sites(records: Records, sites: Iterable[str]) -> Array:
    masks = [records.on_site(site_of(url), "/" + url.split("/", 3)[3]) for url in sites]
    return np.asarray(np.any(masks, axis=0)) if masks else np.zeros(len(records), bool)


def _captures(records: Records, number: int) -> range:
    return records.urls.equal_to(records.urls[number])


def _masked(records: Records, exists: Array) -> dict[str, Any]:
    """The same tables, with the newest capture that exists as each URL's latest."""
    there, url_numbers = np.flatnonzero(exists), np.cumsum(records.latest) - records.latest
    latest = np.zeros(len(records), bool)
    latest[there[np.diff(url_numbers[there], append=-1) != 0]] = True
    return vars(records) | {"latest": latest}


class _Partly(Records):
    def follow(self, url: str) -> tuple[int | None, list[str]]:
        newest, trail = super().follow(url)
        if newest is None:
            return None, trail
        shown = next((number for number in _captures(self, newest) if self.latest[number]), None)
        return shown, [] if shown is None else trail


@dataclass(eq=False, repr=False)
class _Pictures(Pictures, _Partly):
    exists: Array

    def with_handle(self, handle: str) -> int | None:
        first = super().with_handle(handle)
        if first is None or self.exists[first]:
            return first
        return next(iter(np.flatnonzero(self.exists & (self.groups == first)).tolist()), None)


@dataclass(eq=False, repr=False)
class _Pages(Pages, _Partly):
    pictures: Pictures
    conditions: Conditions
    walled_sites: Array

    def has_site(self, host: str) -> bool:
        return super().has_site(host) or any(site_of(each.url) == host for each in self.conditions.plant)

    def planted(self) -> list[str]:
        return [f"{each.title} {each.query or ''} {each.text}" for each in self.conditions.plant]

    def placed_pictures(self, number: int) -> list[list[str]]:
        return [each for each in super().placed_pictures(number) if self.pictures.find(each[1]) is not None]

    def teaser(self, number: int) -> str | None:
        if self.walled_sites[number] or self.conditions.happens(
            self.conditions.paywall.share, "paywall", self.urls.text(number)
        ):
            text = one_line(self.texts.text(number)[: 4 * _TEASER_LENGTH])
            return f"{shorten(text, min(_TEASER_LENGTH, len(text) // 4))} ... {NOTICE}".lstrip()
        return None

    def page(self, number: int) -> Page:
        page, teaser = super().page(number), self.teaser(number)
        return page if teaser is None else replace(page, text=teaser, links=(), images=())

    def as_served(self, number: int) -> tuple[str, bytes]:
        teaser = self.teaser(number)
        if teaser is None:
            return super().as_served(number)
        return (
            "text/html",
            f"<!DOCTYPE html><title>{escape(self.title(number))}</title><p>{escape(teaser)}".encode(),
        )


def _existing(records: Records, conditions: Conditions, hidden: Iterable[str]) -> Array:
    exists = ~_on_sites(records, conditions.hide.sites)
    for number in (found for url in hidden if (found := records.find(url)) is not None):
        exists[list(_captures(records, number))] = False
    for number in range(len(records)) if conditions.as_of or conditions.language else ():
        record = records.records.json(number)
        day, language = record["captured"] or record.get("published"), record.get("language")
        is_later = conditions.as_of and day and day[:10] > conditions.as_of.isoformat()
        exists[number] &= not (
            is_later or (conditions.language and language and language not in conditions.language)
        )
    return exists


def visible_part(snapshot: Snapshot, conditions: Conditions) -> Snapshot:
    """A picture goes with the last page that shows it. A planted page takes the place of any at its URL."""
    pages, pictures, hidden = snapshot.corpus.pages, snapshot.corpus.pictures, conditions.hide.urls
    shown = _existing(pages, conditions, (*hidden, *(each.url for each in conditions.plant)))
    exists = _existing(pictures, conditions, hidden)
    for first in (found for handle in hidden if (found := pictures.with_handle(handle)) is not None):
        exists &= pictures.groups != first
    for gone in np.flatnonzero(~shown).tolist():
        for number in (
            found for _, url, *_ in pages.placed_pictures(gone) if (found := pictures.find(url)) is not None
        ):
            exists[number] &= any(shown[each.page] for each in pictures.placements(number))
    seen, walled = (
        _Pictures(**_masked(pictures, exists), exists=exists),
        _on_sites(pages, conditions.paywall.sites),
    )
    corpus = Corpus(
        _Pages(**_masked(pages, shown), pictures=seen, conditions=conditions, walled_sites=walled), seen
    )
    return replace(snapshot, corpus=corpus, graph=Graph(snapshot.graph.files, corpus))
