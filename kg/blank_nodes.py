"""Name blank nodes by their content, so that a parser's random names never reach a snapshot.

This is colour refinement on each connected group of blank nodes. rdflib's canonical form has no bound
on its work, and takes the whole graph at once.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ..common.canonical import digest
from ..common.errors import StillwebError
from .terms import Triple

MAX_STEPS_A_GROUP = 3_000_000
Colours = dict[str, str]


def is_blank(key: str) -> bool:
    return key[0] == "B"


def name_blank_nodes(triples: Iterable[Triple]) -> Iterator[Triple]:
    import networkx

    links: networkx.Graph[str] = networkx.Graph()
    touching: defaultdict[str, set[Triple]] = defaultdict(set)
    for triple in triples:
        blanks = list(filter(is_blank, triple))
        networkx.add_path(links, blanks)
        for node in blanks:
            touching[node].add(triple)
    copies: Counter[str] = Counter()
    for nodes in networkx.connected_components(links):
        group = _Group({node: touching[node] for node in nodes})
        colours = group.distinct_colours()
        shape = digest(sorted(colours.values()))
        copies[shape] += 1
        names = {node: "B" + digest([shape, copies[shape], colours[node]])[:24] for node in nodes}
        for subject, predicate, value in set().union(*group.touching.values()):
            yield names.get(subject, subject), names.get(predicate, predicate), names.get(value, value)


class _Group:
    def __init__(self, touching: dict[str, set[Triple]]) -> None:
        self.touching = touching
        self._steps = 0

    def distinct_colours(self) -> Colours:
        colours = self._refine(dict.fromkeys(self.touching, ""))
        while tied := [colour for colour, count in Counter(colours.values()).items() if count > 1]:
            first = min(tied)
            nodes = [node for node, colour in colours.items() if colour == first]
            if len({tuple(self._surroundings(node, {})) for node in nodes}) == 1:
                # Twins have the very same neighbours, so any order of them gives the same triples.
                colours = self._refine(colours | {node: f"{first}{n}" for n, node in enumerate(nodes)})
            else:
                trials = (self._refine(colours | {node: first + "!"}) for node in nodes)
                colours = min(trials, key=lambda trial: sorted(trial.values()))
        return colours

    def _surroundings(self, node: str, colours: Colours) -> list[tuple[str, ...]]:
        self._steps += len(self.touching[node])
        if self._steps > MAX_STEPS_A_GROUP:
            raise StillwebError("too many linked blank nodes look alike; give them IRIs")
        return sorted(
            tuple("*" if key == node else colours.get(key, key) for key in triple)
            for triple in self.touching[node]
        )

    def _refine(self, colours: Colours) -> Colours:
        while True:
            before = len(set(colours.values()))
            colours = {node: digest([colours[node], self._surroundings(node, colours)]) for node in colours}
            if len(set(colours.values())) in (before, len(colours)):
                return colours
