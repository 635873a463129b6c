"""Where scenes come from: an object-first task starts with a stage, and then asks for one thing on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from random import Random
from typing import Protocol

import numpy as np
from PIL import Image

from ...agents.geometry.masks import Mask, bounds
from ...corpus.pictures import as_seen, pixel_hash, to_png
from ...corpus.tables import Array
from ...simulator.images.basic import colour_and_layout
from ..scenes import SceneObject
from .collage import Placement, compose, cut_out, lay_out
from .survey import Survey

_OBJECTS = (5, 7)
_COMPARED = 40
TWIN_DISTANCE = 256 * 6**2
"""Pictures whose 256 colour values differ by less than 6 in 127 are too alike to be told apart."""


@dataclass(frozen=True)
class Rendering:
    name: str
    """A file name that depends on the content alone."""
    original: bytes
    objects: Sequence[tuple[str, SceneObject]]
    """Each with its entity, or with "" if it has none."""


@dataclass(frozen=True, eq=False)
class Stage:
    categories: dict[str, str]
    """The entities that a question may ask for, each with its category."""
    bystanders: tuple[str, ...]
    """Further entities, for wrong options."""
    picture: str
    """What the objects are of their entities, such as "flag". Empty if they are the entities themselves."""
    render: Callable[[], Rendering]


class Stages(Protocol):
    def draw(self, chance: Random) -> Stage | None: ...


class Collages:
    """Scenes of look-alike pictures. A world's question pictures are preferred: they are not on its web."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._cut_out = cache(self._load)
        self._vector = cache(self._colours)
        self._owners = cache(self._owners_of)

    def draw(self, chance: Random) -> Stage | None:
        first = self._survey.profile(chance.choice(self._survey.entities))
        if not first.pictures:
            return None
        noun = chance.choice(sorted(first.pictures))
        owners = self._owners(noun)
        compared = chance.sample(owners, min(_COMPARED, len(owners)))
        distance = partial(self._distance, noun)
        cast, count = [first.entity.id], chance.randint(*_OBJECTS)
        for other in sorted(compared, key=partial(distance, cast[0])):
            if len(cast) < count and all(distance(other, each) > TWIN_DISTANCE for each in cast):
                cast.append(other)
        chance.shuffle(cast)
        placements = lay_out([self._cut_out(entity, noun).size for entity in cast], chance)
        if placements is None or len(cast) < 2:
            return None
        render = partial(self._render, cast, noun, placements, chance.getrandbits(64))
        return Stage(dict.fromkeys(cast, noun), (), noun, render)

    def _owners_of(self, noun: str) -> list[str]:
        pictured = (each for each in self._survey.sample if self._survey.web.graph.entity(each).images)
        return [each for each in pictured if noun in self._survey.profile(each).pictures]

    def _load(self, entity: str, noun: str) -> Image.Image:
        web, pictures = self._survey.web, self._survey.profile(entity).pictures
        picture = cut_out(self._survey.unseen_picture(entity) or web.stored_bytes(pictures[noun]))
        picture.thumbnail((400, 400), Image.Resampling.BICUBIC, reducing_gap=None)
        return picture

    def _colours(self, entity: str, noun: str) -> Array:
        return colour_and_layout(as_seen(self._cut_out(entity, noun))).astype(np.int64)

    def _distance(self, noun: str, one: str, other: str) -> int:
        return int(np.square(self._vector(one, noun) - self._vector(other, noun)).sum())

    def _render(self, cast: list[str], noun: str, placements: list[Placement], seed: int) -> Rendering:
        scene, masks = compose([self._cut_out(entity, noun) for entity in cast], placements, Random(seed))
        objects = [
            (entity, SceneObject(box, self._survey.profile(entity).label, Mask.of(mask)))
            for entity, mask in zip(cast, masks, strict=True)
            if (box := bounds(mask))
        ]
        return Rendering(f"{pixel_hash(scene)[:20]}.png", to_png(scene), objects)
