"""Assignment 3: multi-hop questions over the graph. The answers come from the cast, not from the graph."""

from datetime import timedelta
from random import Random

from ...snapshots.fiction.cast import CLUB, PERSON, PRODUCT, TOWN, Being
from ..cases import Case, Part, Setting

_LONGEST = 3


def _steps(being: Being) -> dict[str, list[Being]]:
    backwards = {f"~{relation}": others for relation, others in being.named_by.items()}
    return {step: others for step, others in (being.facts | backwards).items() if others}


def _chain(start: Being, chance: Random) -> Case:
    here, path = [start], []
    for _ in range(chance.randint(2, 4)):
        path.append(chance.choice(sorted({step for each in here for step in _steps(each)})))
        here = list(dict.fromkeys(other for each in here for other in _steps(each).get(path[-1], [])))
    return Case((start.name, path), sorted(each.name for each in here), f"{start.name}: {', '.join(path)}")


def _distance(start: Being, hops: int, chance: Random) -> Case:
    rings = [[start]]
    while len(rings) <= hops:
        seen = {each for ring in rings for each in ring}
        around = (other for each in rings[-1] for others in _steps(each).values() for other in others)
        if not (ring := [each for each in dict.fromkeys(around) if each not in seen]):
            break
        rings.append(ring)
    end = chance.choice(rings[-1])
    return Case((start.name, end.name), len(rings) - 1, f"{start.name} to {end.name}")


def _holder(being: Being, chance: Random) -> Case:
    term = chance.choice(being.terms)
    # Its first day, or its last.
    day = term.end - timedelta(1) if term.end and chance.random() < 0.5 else term.start
    return Case((being.name, day.isoformat()), term.holder.name, f"{being.name} on {day}")


def parts(setting: Setting) -> list[Part]:
    chance, kinds = setting.chance, (TOWN, CLUB, PRODUCT, PERSON)
    tools = setting.tools("graph.find", "graph.entity", "graph.facts")
    chains = [_chain(each, chance) for each in setting.draw(12, *kinds)]
    distances = [_distance(each, n % _LONGEST + 1, chance) for n, each in enumerate(setting.draw(9, *kinds))]
    holders = [_holder(each, chance) for each in setting.draw(12, TOWN, CLUB)]
    return [
        Part("chains", 40, "follow", chains, tools, 400),
        Part("distances", 30, "distance", distances, tools, 400),
        Part("dates", 30, "holder", holders, tools, 20),
    ]
