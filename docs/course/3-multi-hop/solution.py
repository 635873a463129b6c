"""Assignment 3: a reference solution."""


def neighbours(web, entity: str) -> list[tuple[str, str]]:
    """(step, name) for each fact between this entity and another."""
    forwards = [fact for fact in web.graph.facts(entity) if fact.object_kind == "entity"]
    backwards = [fact for fact in web.graph.facts(entity, incoming=True) if not fact.subject.startswith("_:")]
    return [(fact.predicate_label, fact.object_label) for fact in forwards] + [
        (f"~{fact.predicate_label}", fact.subject_label) for fact in backwards
    ]


def follow(web, name: str, steps: list[str]) -> list[str]:
    here = {name}
    for wanted in steps:
        here = {other for each in here for step, other in neighbours(web, each) if step == wanted}
    return sorted(here)


def distance(web, start: str, end: str) -> int:
    seen, ring, hops = {start}, {start}, 0
    while ring and end not in ring:
        ring = {other for each in ring for _, other in neighbours(web, each)} - seen
        seen |= ring
        hops += 1
    return hops


def holder(web, name: str, day: str) -> str:
    for fact in web.graph.facts(name):
        if fact.predicate_label == "term of office":
            term = {each.predicate_label: each.object_label for each in web.graph.facts(fact.object)}
            if term["startDate"] <= day < term.get("endDate", "9999"):
                return term["holder"]
    return ""
