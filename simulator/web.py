"""`Web`: the tools of a search agent, answered from a snapshot."""

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from ..common.errors import NotFound, StillwebError, Unavailable, check_count, require, unknown
from ..corpus.records import Page
from ..corpus.urls import MAX_REDIRECTS
from ..kg import Graph
from .encoders.base import Encoder
from .encoders.caching import RecentQueries
from .encoders.lazy import LazyEncoder, Modality
from .hits import Hit, ImageHit
from .images.basic import BASIC
from .images.boxes import Units
from .images.handles import Handles, ImageLike
from .images.search import (
    IMAGE_RANKERS,
    BasicRanker,
    ImageRanker,
    ModelRanker,
    allowed_pictures,
    fused,
    image_hits,
)
from .storage.snapshot import Snapshot, locate
from .storage.verification import check_quick_probes
from .text.query import Query, parse_query
from .text.rankers import RANKERS, Bm25Ranker, DenseRanker, FusedRanker, Ranker
from .text.search import search_pages

_MODALITIES: tuple[Modality, ...] = ("image", "text")


class Web:
    """A web that holds still. Make one with `Web.open`; threads may share it."""

    def __init__(self, snapshot: Snapshot, ranker: str, image_ranker: str, uploads: Path | None) -> None:
        self._snapshot = snapshot
        self._ranker = ranker
        self._image_ranker = BASIC if snapshot.manifest.recipe["image_encoder"] == BASIC else image_ranker
        self._handles = Handles(snapshot.corpus.pictures, uploads)
        self._whoosh: Ranker | None = None
        self._encoders: dict[str, Encoder] = {
            modality: RecentQueries(LazyEncoder(spec, modality))
            for modality in _MODALITIES
            if (spec := snapshot.manifest.encoder(modality))
        }

    @classmethod
    def open(
        cls,
        snapshot: str | os.PathLike[str],
        *,
        id: str | None = None,
        ranker: str = "bm25",
        image_ranker: str = "model",
        uploads: str | os.PathLike[str] | None = None,
        conditions: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    ) -> "Web":
        """Open a snapshot folder, a pack, or a built-in world such as "atlas".

        `id` refuses any other snapshot. `ranker` is the default of `search`. `image_ranker` is "model"
        (the snapshot's image encoder) or "basic". `uploads` is a folder for pictures from outside.
        `conditions` change the web on purpose: a TOML file, or its content as a dictionary.
        """
        if ranker not in RANKERS:
            raise unknown("ranker", ranker, RANKERS)
        if image_ranker not in IMAGE_RANKERS:
            raise unknown("image ranker", image_ranker, IMAGE_RANKERS)
        opened = Snapshot(locate(snapshot))
        if id is not None and id != opened.manifest.id:
            raise StillwebError(f"The snapshot {snapshot} has the id {opened.manifest.id}, not {id}.")
        check_quick_probes(opened.folder, opened.manifest)
        web = cls(opened, ranker, image_ranker, None if uploads is None else Path(uploads))
        if conditions is None:
            return web
        from .conditions.settings import load_conditions
        from .conditions.source import ConditionedWeb

        return ConditionedWeb(web, load_conditions(conditions))

    def __repr__(self) -> str:
        return f"<Web {self.id}>"

    @property
    def id(self) -> str:
        return self._snapshot.manifest.id

    @property
    def graph(self) -> Graph:
        return self._snapshot.graph

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        offset: int = 0,
        ranker: str | None = None,
        keep_duplicates: bool = False,
    ) -> list[Hit]:
        """Pages for a query, which may use "phrases", site:host and -word. `offset` skips that many hits."""
        return [hit for _, hit in self._search(query, k, offset, ranker, keep_duplicates)]

    def read(self, url: str) -> Page:
        """The newest capture of a page. Raises `NotFound` if the snapshot has none."""
        pages = self._snapshot.corpus.pages
        if not isinstance(url, str):
            raise StillwebError(f"A URL must be text, not {type(url).__name__}.")
        record, trail = pages.follow(url)
        if record is None and trail and self._snapshot.corpus.pictures.find(url) is None:
            is_loop = len(set(trail)) < len(trail) or len(trail) > MAX_REDIRECTS
            end = "in a loop" if is_loop else f"to {trail[-1][:200]}, which the snapshot lacks"
            raise NotFound(f"{url[:200]!r} redirects {end}.")
        if record is None:
            is_picture = self._snapshot.corpus.pictures.find(url) is not None
            raise NotFound(f"The snapshot has no page {url[:200]!r}." + " That is a picture." * is_picture)
        return pages.page(record)

    def search_images(
        self, query: str, k: int = 10, *, offset: int = 0, image: ImageLike | None = None
    ) -> list[ImageHit]:
        """Pictures that fit a description; with `image`, those that also look like it come first."""
        check_paging(k, offset)
        parsed, picture = _parsed(query), None if image is None else self.image(image)
        if not ((parsed.terms or picture) and len(self._snapshot.corpus.pictures)):
            return []
        ranker, allowed = self._picture_ranker(), allowed_pictures(self._snapshot, parsed)
        rankings = [ranker.by_text(parsed)] if parsed.terms else []
        scores = rankings[0] if picture is None else fused([*rankings, ranker.by_picture(picture)], allowed)
        return image_hits(self._snapshot.corpus, scores, allowed, k, offset)

    def reverse_search(self, image: ImageLike, k: int = 10, *, offset: int = 0) -> list[ImageHit]:
        """Pictures that look like `image`: a handle, snapshot URL, `pathlib.Path`, bytes or PIL image."""
        check_paging(k, offset)
        snapshot, record = self._snapshot, self._handles.record_of(image)
        corpus, is_exact = snapshot.corpus, snapshot.manifest.recipe["precision"] == "exact"
        # In float64, encoding a picture again would only give its stored vector.
        if record is not None and is_exact and isinstance(ranker := self._picture_ranker(), ModelRanker):
            scores = ranker.by_record(record)
        else:
            picture = self.image(image)
            if not len(corpus.pictures):
                return []
            scores = self._picture_ranker().by_picture(picture)
        return image_hits(corpus, scores, corpus.pictures.latest, k, offset)

    def crop(self, image: ImageLike, box: Sequence[float], units: Units = "pixels") -> str:
        """The handle of the box (x1, y1, x2, y2), in "pixels", "fraction" or "thousandths"."""
        return self._handles.crop(image, box, units)

    def image(self, handle: ImageLike) -> Image.Image:
        """The pixels: upright, RGB, with transparency on white."""
        return self._handles.image(handle)

    def upload(self, image: ImageLike) -> str:
        """A handle for a picture from outside. It is kept beside the snapshot, and never becomes a result."""
        return self._handles.upload(image)

    def image_url(self, image: ImageLike) -> str:
        """A URL by which the tools know a picture, upload or crop."""
        return self._handles.url(image)

    def _search(
        self,
        query: str,
        k: int,
        offset: int,
        ranker: str | None = None,
        keep_duplicates: bool = False,
        keep: Callable[[int], bool] | None = None,
    ) -> Sequence[tuple[int | None, Hit]]:
        check_paging(k, offset)
        chosen = self._text_ranker(ranker or self._ranker)
        return search_pages(self._snapshot, chosen, _parsed(query), k, offset, keep_duplicates, keep)

    def _likeness(self, picture: Image.Image, handles: Sequence[str]) -> int | None:
        """The best score that reverse search gives any of these pictures of the snapshot."""
        records = [
            each for each in map(self._snapshot.corpus.pictures.with_handle, handles) if each is not None
        ]
        return int(self._picture_ranker().by_picture(picture)[records].max()) if records else None

    def _fit_to_words(self, picture: Image.Image, words: str) -> int | None:
        """The score that image search would give a picture from outside. The basic ranker has none."""
        if self._image_ranker == BASIC:
            return None
        self._picture_ranker()
        encode = self._encoders["image"].encode
        return int(encode([picture], "image")[0].astype(int) @ encode([words], "query")[0].astype(int))

    def _cosine_to_words(self, picture: Image.Image, words: str) -> float | None:
        fit = self._fit_to_words(picture, words)
        return None if fit is None else fit / self._encoders["image"].spec.scale ** 2

    def _try_rankers(self, *, pictures: bool = True) -> None:
        """So that a missing model is one error now, and not one in every call."""
        self.search("a", 1)
        if pictures:
            self.search_images("a", 1)

    def _with_encoders(self, wrap: Callable[[Encoder], Encoder]) -> "Web":
        """The same web with its encoders wrapped, which is how a tape records and replays them."""
        twin = copy.copy(self)
        twin._encoders = {modality: wrap(encoder) for modality, encoder in self._encoders.items()}
        return twin

    def _text_ranker(self, name: str) -> Ranker:
        snapshot = self._snapshot
        if name not in RANKERS:
            raise unknown("ranker", name, RANKERS)
        if name == "bm25":
            return Bm25Ranker(snapshot.text_index)
        if name == "whoosh":
            require("whoosh", "The whoosh ranker", "whoosh")
            from .text.whoosh_ranker import WhooshRanker

            self._whoosh = self._whoosh or WhooshRanker(snapshot.corpus.pages, self.id)
            return self._whoosh
        if snapshot.text_vectors is None:
            raise Unavailable(
                f"The {name} ranker needs text vectors, and this snapshot has none. "
                "Build it with --text-encoder sentence-transformers/all-MiniLM-L6-v2."
            )
        dense = DenseRanker(snapshot.text_vectors, self._encoders["text"])
        return dense if name == "dense" else FusedRanker(Bm25Ranker(snapshot.text_index), dense)

    def _picture_ranker(self) -> ImageRanker:
        snapshot = self._snapshot
        if self._image_ranker == BASIC:
            return BasicRanker(snapshot)
        if snapshot.image_vectors is None:
            raise Unavailable(
                "This snapshot was built without an image encoder. Build it with one, or choose the "
                'model-free ranker: --image-ranker basic, or Web.open(..., image_ranker="basic").'
            )
        return ModelRanker(snapshot.image_vectors, snapshot.corpus.pictures.groups, self._encoders["image"])


def check_paging(k: int, offset: int) -> None:
    check_count("k", k)
    check_count("offset", offset)


def _parsed(query: str) -> Query:
    if not isinstance(query, str):
        raise StillwebError(f"A query must be text, not {type(query).__name__}.")
    return parse_query(query)
