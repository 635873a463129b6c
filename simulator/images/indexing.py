"""Write the picture indexes of a snapshot."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from PIL import Image

from ...common.progress import progress
from ...corpus.pictures import decode
from ...corpus.store import Corpus, Pictures
from ...corpus.tables import Array
from ..text.bulk_terms import Page
from ..vectors.index import write_vectors
from .boxes import Box
from .regions import region_boxes

_CAPTIONS_A_PICTURE = 4
Embed = Callable[[Iterable[Image.Image]], Iterable[Array]]


def descriptions(corpus: Corpus) -> Iterator[Page]:
    """Each picture's captions, with the title and language of its first page."""
    for number in range(len(corpus.pictures)):
        placements = list(islice(corpus.pictures.placements(number), _CAPTIONS_A_PICTURE))
        texts = [text for placement in placements for text in (placement.alt, placement.caption)]
        pages = [corpus.pages.records.json(placement.page) for placement in placements[:1]]
        texts += [page["title"] for page in pages]
        yield "", "\n".join(dict.fromkeys(texts)), pages[0]["language"] if pages else ""


def write_picture_vectors(folder: Path, pictures: Pictures, regions: bool, embed: Embed, label: str) -> None:
    """Pictures with the same bytes share the vectors of the first."""
    distinct = [number for number in range(len(pictures)) if pictures.groups[number] == number]

    def boxes_of(number: int, whole: bool) -> list[Box]:
        record = pictures.records.json(number)
        if whole:
            return [(0, 0, record["width"], record["height"])]
        return region_boxes(record["width"], record["height"]) if regions else []

    def crops(whole: bool) -> Iterator[Image.Image]:
        for number in distinct:
            if boxes := boxes_of(number, whole):
                yield from map(decode(pictures.original(number)).crop, boxes)

    for part, whole in (("whole", True), ("regions", False)):
        owners = [number for number in distinct for _ in boxes_of(number, whole)]
        write_vectors(folder / part, owners, progress(embed(crops(whole)), f"{label} ({part})", len(owners)))
