"""Scenes from a COCO file whose objects or categories are linked to entities."""

import logging
from collections import defaultdict
from functools import cache, partial
from pathlib import Path, PurePosixPath
from random import Random
from typing import Any

import numpy as np
from pydantic import BaseModel, FiniteFloat, ValidationError

from ...agents.geometry.masks import Mask, parse_mask
from ...common.canonical import sha256
from ...common.errors import StillwebError, describe_invalid
from ...corpus.pictures import decode
from ...corpus.readers.streams import open_text, read_bytes
from ...simulator.images.boxes import pixel_box
from ..scenes import SceneObject
from .stages import Rendering, Stage
from .survey import Survey

MAX_FILE_CHARACTERS = 2**30
SMALLEST_SIDE = 32
_log = logging.getLogger("stillweb")


class Photograph(BaseModel):
    id: int | str
    file_name: str
    width: int
    height: int


class Category(BaseModel):
    id: int | str
    name: str
    supercategory: str | None = None
    entity: str | None = None


class Annotation(BaseModel):
    image_id: int | str
    category_id: int | str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    segmentation: list[list[FiniteFloat]] | dict[str, Any] | None = None
    iscrowd: bool = False
    entity: str | None = None

    @property
    def is_clear(self) -> bool:
        return bool(self.segmentation) and not self.iscrowd and min(self.bbox[2:]) >= SMALLEST_SIDE

    def as_object(self, size: tuple[int, int], label: str) -> SceneObject:
        x, y, width, height = self.bbox
        box = pixel_box((x, y, x + max(width, 1), y + max(height, 1)), "pixels", size)
        return SceneObject(box, label, _mask(self.segmentation, size) if self.segmentation else None)


class CocoFile(BaseModel):
    images: list[Photograph]
    annotations: list[Annotation]
    categories: list[Category]


def read_coco(path: Path) -> CocoFile:
    try:
        with open_text(path) as file:
            text = file.read(MAX_FILE_CHARACTERS + 1)
        if len(text) > MAX_FILE_CHARACTERS:
            raise StillwebError(f"it is larger than {MAX_FILE_CHARACTERS // 2**20} MB")
        return CocoFile.model_validate_json(text)
    except (StillwebError, ValidationError) as error:
        cause = describe_invalid(error)[:300] if isinstance(error, ValidationError) else error
        raise StillwebError(f"Cannot read the COCO file {path}: {cause}") from error


def _mask(given: list[list[float]] | dict[str, Any], size: tuple[int, int]) -> Mask:
    from pycocotools import mask as rle

    width, height = size
    if isinstance(given, list):
        reach = 2 * max(size)
        polygons = [np.clip(each, -reach, reach).tolist() for each in given if len(each) >= 6]
        if not polygons:
            raise StillwebError("a polygon needs at least three corners")
        return Mask.of(rle.decode(rle.merge(rle.frPyObjects(polygons, height, width))))
    if given.get("size") != [height, width]:
        raise StillwebError(f"a mask's size is {given.get('size')}, not its picture's {[height, width]}")
    try:
        return Mask.of(rle.decode(given)) if isinstance(given.get("counts"), str) else parse_mask(given)
    except ValueError as error:
        raise StillwebError(f"a mask is damaged: {error}") from error


class Photographs:
    """Each has at least two linked entities. All instances of an entity are its question's targets."""

    def __init__(self, path: Path, survey: Survey) -> None:
        coco = read_coco(path)
        self._folder = path.parent
        self._stem = path.stem
        self._survey = survey
        self._categories = {str(category.id): category for category in coco.categories}
        self._link = cache(self._find)
        self._objects: defaultdict[str, list[tuple[str, Annotation]]] = defaultdict(list)
        for annotation in coco.annotations:
            category = self._category(annotation)
            entity = self._link(annotation.entity or category.entity, category.name)
            self._objects[str(annotation.image_id)].append((entity, annotation))
        self._linked = sorted({entity for each in self._objects.values() for entity, _ in each} - {""})
        self._photographs = [
            photograph
            for photograph in sorted(coco.images, key=lambda each: each.file_name)
            if len({entity for entity, _ in self._objects[str(photograph.id)]} - {""}) > 1
        ]
        if not self._photographs:
            raise StillwebError(
                f"No picture in {path} shows two entities of this snapshot. Give objects or categories "
                "an 'entity' (an id or a name), or name the categories as the graph does."
            )

    def _category(self, annotation: Annotation) -> Category:
        if str(annotation.category_id) not in self._categories:
            raise StillwebError(f"The COCO file uses the category {annotation.category_id}, and lacks it.")
        return self._categories[str(annotation.category_id)]

    def _find(self, declared: str | None, name: str) -> str:
        try:
            return self._survey.web.graph.entity(declared or name).id
        except StillwebError as error:
            if declared:
                _log.warning("The link to %r is left out. %s", declared, error)
            return ""

    def draw(self, chance: Random) -> Stage | None:
        photograph = chance.choice(self._photographs)
        objects = sorted(self._objects[str(photograph.id)], key=lambda each: (each[0], each[1].bbox))
        unclear = {entity for entity, annotation in objects if not annotation.is_clear} | {""}
        categories = {
            entity: self._category(annotation).supercategory or self._category(annotation).name
            for entity, annotation in objects
            if entity not in unclear
        }
        # Wrong options describe the picture's other objects first.
        strangers = chance.sample(self._linked, min(len(self._linked), 8))
        bystanders = dict.fromkeys(
            entity for entity in (*(each for each, _ in objects), *strangers) if entity
        )
        render = partial(self._render, photograph, objects)
        return Stage(categories, tuple(bystanders), "", render) if categories else None

    def _render(self, photograph: Photograph, objects: list[tuple[str, Annotation]]) -> Rendering:
        name = PurePosixPath(photograph.file_name.replace("\\", "/"))
        split = self._stem.rpartition("_")[2]  # COCO keeps instances_val2017.json beside ../val2017/.
        paths = [self._folder / folder / name for folder in (".", "images", "../images", f"../{split}")]
        try:
            original = read_bytes(next((path for path in paths if path.is_file()), paths[1]))
            size = decode(original).size
            if size != (photograph.width, photograph.height):
                raise StillwebError(f"upright it has {size[0]} x {size[1]} pixels, unlike in the COCO file")
            shown = [(entity, each.as_object(size, self._label(entity, each))) for entity, each in objects]
        except StillwebError as error:
            raise StillwebError(f"Cannot use the picture {name} of the COCO file: {error}") from error
        return Rendering(sha256(original)[:20] + name.suffix.lower(), original, shown)

    def _label(self, entity: str, annotation: Annotation) -> str:
        return self._survey.profile(entity).label if entity else self._category(annotation).name
