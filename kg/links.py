"""Which pages and pictures of the snapshot a term of the graph stands for."""

from functools import lru_cache
from typing import Literal, NamedTuple

from ..common.canonical import sha256
from ..corpus.store import Corpus
from ..corpus.urls import normalise_url, site_of
from .terms import value_of

GENERATED = "text/markdown; variant=entity"
"""The media type of a page that was generated for an entity."""
_GENERATED_SITE = "entities.stillweb.test"


class Target(NamedTuple):
    kind: Literal["page", "image"]
    name: str
    """A page's URL or a picture's handle."""


def target_at(corpus: Corpus, url: str) -> Target | None:
    if (page := corpus.pages.find(url)) is not None:
        return Target("page", corpus.pages.urls.text(page))
    if (picture := corpus.pictures.find(url)) is not None:
        return Target("image", corpus.pictures.handle(picture))
    return None


@lru_cache(maxsize=10_000)
def _host(origin: str) -> str | None:
    url = normalise_url(origin)
    return url and site_of(url)


def _may_hold(corpus: Corpus, url: str) -> bool:
    """Most of a graph's IRIs are on no site of the snapshot, which is quick to see."""
    host = _host("/".join(url.split("/", 3)[:3]))
    return (
        not host
        or bool(corpus.pages.redirects)
        or corpus.pages.has_site(host)
        or corpus.pictures.has_site(host)
    )


def generated_url(key: str) -> str:
    """Where an entity's generated page is: at its IRI, if that is a URL of its own."""
    value = value_of(key)
    return (
        "#" not in value and normalise_url(value)
    ) or f"https://{_GENERATED_SITE}/{sha256(key.encode())[:20]}"


def target_of(corpus: Corpus, key: str, *, is_subject: bool = False) -> Target | None:
    """A generated page is its own entity's alone, and not that of every entity with a fact about it."""
    value, pages = value_of(key), corpus.pages
    if is_subject and pages.has_site(_GENERATED_SITE) and (own := target_at(corpus, generated_url(key))):
        return own
    is_there = value.startswith(("http://", "https://")) and _may_hold(corpus, value)
    target = target_at(corpus, value) if is_there else None
    if target and target.kind == "page" and not is_subject:
        return None if pages.records.json(pages.find(target.name) or 0)["media_type"] == GENERATED else target
    return target
