"""Shortest paths in a graph that is too large to hand to networkx whole."""

from collections.abc import Callable, Iterable, Iterator

import networkx

from ..common.errors import StillwebError


def shortest_paths(
    start: int, end: int, neighbours: Callable[[int], Iterable[int | None]], max_hops: int, max_work: int
) -> Iterator[list[int]]:
    """In order of their nodes' numbers. `neighbours` gives None for a fact that leads nowhere."""
    nearby = _explore(start, end, neighbours, max_hops, max_work)
    distance = networkx.single_source_shortest_path_length(nearby, end, cutoff=max_hops)
    # networkx lists paths in an order of its own, so walk its distances in ours.
    stack = [[start]] if start in distance and start != end else []
    while stack:
        route = stack.pop()
        if route[-1] == end:
            yield route
            continue
        closer = (node for node in nearby[route[-1]] if distance.get(node) == distance[route[-1]] - 1)
        stack.extend([*route, node] for node in sorted(closer, reverse=True))


def _explore(
    start: int, end: int, neighbours: Callable[[int], Iterable[int | None]], max_hops: int, max_work: int
) -> "networkx.Graph[int]":
    """Grow the smaller of two frontiers until they meet."""
    nearby: networkx.Graph[int] = networkx.Graph()
    nearby.add_nodes_from((start, end))
    reached, frontiers, work = [{start}, {end}], [{start}, {end}], 0
    for _ in range(max_hops):
        if reached[0] & reached[1] or not all(frontiers):
            break
        side = int(len(frontiers[1]) < len(frontiers[0]))
        found = set()
        for node in frontiers[side]:
            for neighbour in neighbours(node):
                work += 1
                if work > max_work:
                    raise StillwebError(
                        f"The path search read more than {max_work:,} facts. "
                        "Lower max_hops or name the predicates to follow."
                    )
                if neighbour is not None:
                    nearby.add_edge(node, neighbour)
                    found.add(neighbour)
        frontiers[side] = found - reached[side]
        reached[side] |= found
    return nearby
