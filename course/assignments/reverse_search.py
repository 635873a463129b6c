"""Assignment 2: reverse-image search."""

from collections.abc import Callable
from random import Random

from PIL import Image

from ...corpus.pictures import decode
from ..cases import Case, Part, Setting

_CASES, _GALLERY = 20, 24


def _framed(picture: Image.Image, chance: Random) -> Image.Image:
    side, wall = chance.randint(60, 120), Image.new("RGB", (200, 160), (chance.randint(150, 255),) * 3)
    wall.paste(picture.resize((side, side)), (chance.randint(4, 196 - side), chance.randint(4, 156 - side)))
    return wall


def _faded(picture: Image.Image, chance: Random) -> Image.Image:
    contrast = chance.randint(25, 50)
    black = chance.randint(0, 255 - 255 * contrast // 100)
    return picture.point(lambda level: black + level * contrast // 100)


def parts(setting: Setting) -> list[Part]:
    chance, emblems = setting.chance, [each.emblem for each in setting.beings if each.emblem]
    pictures = {each: decode(each.on_web()) for each in emblems}

    def cases(change: Callable[[Image.Image, Random], Image.Image]) -> list[Case]:
        made = []
        for number, target in enumerate(chance.sample(emblems, _CASES), 1):
            # Those with its background come first, so that colour alone is not enough.
            gallery = sorted(emblems, key=lambda each: (each != target, each.field != target.field))[
                :_GALLERY
            ]
            chance.shuffle(gallery)
            arguments = [pictures[each] for each in gallery], change(decode(target.printed(chance)), chance)
            made.append(Case(arguments, gallery.index(target), f"picture {number}"))
        return made

    return [
        Part("reprinted", 20, "match", cases(lambda picture, _: picture), may_miss=1),
        Part("framed", 40, "match", cases(_framed), may_miss=1),
        Part("faded", 40, "match", cases(_faded), may_miss=1),
    ]
