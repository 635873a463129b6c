"""The two image rankers, and the hits that they give."""

from functools import partial
from typing import Protocol

import numpy as np
from PIL import Image

from ...corpus.store import Corpus
from ...corpus.tables import Array
from ...corpus.words import shorten
from ..encoders.base import Encoder
from ..hits import ImageHit
from ..ordering import FUSION_OFFSET, FUSION_SCALE, best_first, page_of_results
from ..storage.snapshot import Snapshot
from ..text.clauses import AllOf, Dated, FileType, Test, Words, is_only_words, satisfying
from ..text.matching import passing
from ..text.query import Query
from .basic import BASIC, CEILING, colour_and_layout
from .centring import CentredVectors

IMAGE_RANKERS = ("model", BASIC)
_TITLE_LENGTH = 200


class ImageRanker(Protocol):
    """Each `by_` method gives a score for every picture record."""

    def by_text(self, query: Query) -> Array: ...

    def by_picture(self, picture: Image.Image) -> Array: ...

    def fit(self, picture: Image.Image, words: str) -> tuple[int, float] | None:
        """Of a picture from outside: its score by text, and the same as a cosine."""


class BasicRanker:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def by_text(self, query: Query) -> Array:
        return self._snapshot.caption_index.scores(query)

    def by_picture(self, picture: Image.Image) -> Array:
        vector = colour_and_layout(picture)
        scores = np.max([index.closeness(vector, CEILING) for index in self._snapshot.basic_vectors], axis=0)
        return np.asarray(scores[self._snapshot.corpus.pictures.groups])

    def fit(self, picture: Image.Image, words: str) -> None:
        return None


class ModelRanker:
    def __init__(
        self, vectors: CentredVectors, groups: Array, encoder: Encoder, allowed: Array | None
    ) -> None:
        """With partitions, a search goes on until it has looked at enough of the `allowed` pictures."""
        self._vectors = vectors
        self._groups = groups
        self._encoder = encoder
        self._allowed = None
        if allowed is not None and vectors.plain.whole.is_partitioned:
            self._allowed = np.zeros(len(groups), bool)
            self._allowed[groups[allowed.astype(bool)]] = True

    def by_text(self, query: Query) -> Array:
        vector = self._encoder.encode([query.text], "query")[0]
        return np.asarray(self._vectors.plain.whole.similarity(vector, self._allowed)[self._groups])

    def by_picture(self, picture: Image.Image) -> Array:
        return self._by_vector(self._encoder.encode([picture], "image")[0])

    def fit(self, picture: Image.Image, words: str) -> tuple[int, float]:
        encode = self._encoder.encode
        score = int(encode([picture], "image")[0].astype(int) @ encode([words], "query")[0].astype(int))
        return score, score / self._encoder.spec.scale**2

    def by_record(self, record: int) -> Array:
        return self._by_vector(self._vectors.plain.whole.vector_of(self._groups[record]))

    def _by_vector(self, vector: Array) -> Array:
        return np.asarray(self._vectors.similarity(vector, self._allowed)[self._groups])


def fused(rankings: list[Array], allowed: Array) -> Array:
    """Reciprocal rank fusion. Equal scores share their last rank, so a common word says little."""
    total = np.zeros(len(allowed), np.int64)
    for scores in rankings:
        ordered = np.sort(scores[allowed])
        ranks = len(ordered) - ordered.searchsorted(scores)
        total += np.where(scores > 0, FUSION_SCALE // (FUSION_OFFSET + ranks), 0)
    return total


def allowed_pictures(snapshot: Snapshot, query: Query) -> Array:
    """Exclusions look at a picture's captions. In results version 1, site: looks only at its own URL."""
    if query.clauses:
        # A description in quotes need not be in a caption, since a model may rank by the pixels alone.
        clauses = tuple(each for each in query.clauses if not is_only_words(each))
        return satisfying(AllOf(clauses), snapshot.corpus.pictures.latest.copy(), partial(_passing, snapshot))
    allowed = snapshot.corpus.pictures.newest_on(query.sites, query.excluded_sites)
    for phrase in query.excluded:
        for record in np.flatnonzero(snapshot.caption_index.with_all(phrase)).tolist():
            allowed[record] &= not snapshot.caption_index.has_phrase(record, phrase)
    return allowed


def _passing(snapshot: Snapshot, test: Test, among: Array) -> Array:
    """A picture has the address, title and date of any page that shows it, as well as its own."""
    (pages, pictures), captions = snapshot.corpus, snapshot.caption_index
    own = passing(pictures, captions, test, among)
    if isinstance(test, FileType) or (isinstance(test, Words) and not test.in_title):
        return own
    shown = passing(pages, snapshot.text_index, test, pages.latest)[captions.facts.placed_on]
    on_a_page = np.diff(np.concatenate(([0], shown.cumsum()))[pictures.first_placement]) > 0
    if isinstance(test, Dated):  # The day of its capture counts only if it is on no page.
        own = own & (np.diff(pictures.first_placement) == 0)
    return np.asarray(own | among & on_a_page)


def image_hits(corpus: Corpus, scores: Array, allowed: Array, k: int, offset: int) -> list[ImageHit]:
    results = page_of_results(best_first(scores, allowed), k, offset, corpus.pictures.groups)
    return [_hit(corpus, record, score) for record, score in results]


def _hit(corpus: Corpus, record: int, score: int) -> ImageHit:
    fields = corpus.pictures.records.json(record)
    page_url = title = caption = ""
    for page, visible, alt in corpus.pictures.placements(record):
        if corpus.pages.latest[page]:
            page_url, caption = corpus.pages.urls.text(page), visible or alt
            title = caption if alt in caption else f"{alt}: {caption}"
            title = shorten(title or corpus.pages.title(page), _TITLE_LENGTH)
            break
    url = corpus.pictures.urls.text(record)
    return ImageHit(fields["id"], fields["image"], url, page_url, title, score, caption)
