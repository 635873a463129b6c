"""Which pages and pictures of the snapshot a term of the graph stands for."""

from typing import Literal, NamedTuple

from ..corpus.store import Corpus
from .terms import value_of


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


def target_of(corpus: Corpus, key: str) -> Target | None:
    value = value_of(key)
    return target_at(corpus, value) if value.startswith(("http://", "https://")) else None
