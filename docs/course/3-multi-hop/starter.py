"""Assignment 3: multi-hop questions over the graph."""


def follow(web, name: str, steps: list[str]) -> list[str]:
    """For now, the first step alone, and only forwards."""
    return sorted(fact.object_label for fact in web.graph.facts(name) if fact.predicate_label == steps[0])


def distance(web, start: str, end: str) -> int:
    raise NotImplementedError


def holder(web, name: str, day: str) -> str:
    raise NotImplementedError
