"""`fiction`: an invented world of any size. A name gives the same world in every release."""

import re
from typing import NamedTuple

from ...common.errors import StillwebError

NAME = "fiction"
LEAST_ENTITIES, MOST_ENTITIES = 20, 1_000_000


class Size(NamedTuple):
    seed: int = 0
    entities: int = 200


def parse_name(name: str) -> Size:
    given: dict[str, int] = {}
    for part in filter(str.strip, name.partition(":")[2].split(",")):
        found = re.fullmatch(r"\s*(seed|entities)\s*=\s*([0-9]{1,40})\s*", part)
        if found is None or found[1] in given:
            raise StillwebError(
                f"Cannot read {part[:60]!r}. Name the world as fiction:seed=7,entities=200, "
                "with whole numbers, each at most once."
            )
        given[found[1]] = int(found[2])
    size = Size(**given)
    if not LEAST_ENTITIES <= size.entities <= MOST_ENTITIES:
        raise StillwebError(
            f"A fiction world has {LEAST_ENTITIES} to {MOST_ENTITIES:,} entities, not {size.entities:,}."
        )
    return size
