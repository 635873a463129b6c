"""Write the picture indexes of a snapshot."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from PIL import Image

from ...common.progress import progress
from ...corpus.pictures import decode
from ...corpus.store import Corpus, Pictures
from ...corpus.tables import Array
from ..text.indexing import write_text_index
from ..vectors.index import write_vectors
from .boxes import Box
from .regions import region_boxes

_CAPTIONS_A_PICTURE = 4
Embed = Callable[[Iterable[Image.Image]], Iterable[Array]]


def write_caption_index(folder: Path, corpus: Corpus) -> None:
    def descriptions() -> Iterator[tuple[str, str]]:
        for number in range(len(corpus.pictures)):
            placements = list(islice(corpus.pictures.placements(number), _CAPTIONS_A_PICTURE))
            texts = [text for placement in placements for text in (placement.alt, placement.caption)]
            texts += [corpus.pages.title(placement.page) for placement in placements[:1]]
            yield "", "\n".join(dict.fromkeys(texts))

    write_text_index(folder, descriptions(), len(corpus.pictures))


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
