"""Ask the atlas's `level1`, `ground` and `segment` questions in other words, from their gold evidence.

The forms are model-written, and were fixed before any of them was scored. Do not tune them, or an agent
to them: they stand for wordings that nobody foresaw.
"""

from stillweb.corpus.colours import MAIN_COLOUR
from stillweb.tasks.generation.wording import named

RELATIONS_WITH_MANY_VALUES = ("key port", "main language")
BORDERS = "borders"


def facts_first(hops, look):
    """Lima is the capital of a country. Where is its flag?"""
    first, *later = hops
    name = named(first.source_label)
    if first.relation == BORDERS:
        facts = f"Only one country borders {name}."
    elif first.reverse:
        article = "a" if first.relation in RELATIONS_WITH_MANY_VALUES else "the"
        facts = f"{sentence_start(name)} is {article} {first.relation} of a country."
    else:
        facts = f"One country is {possessive(name)} {first.relation}."
    for hop in later:
        facts += f" A second country {predicate(hop, 'it')}."
    flag = "the second country's flag" if later else "its flag"
    if look.attribute:
        return f"{facts} What colour is {flag} {whereabouts(look)}?"
    return f"{facts} Where is {flag}?"


def one_request(hops, look):
    """Find the flag that belongs to the country with Lima as its capital."""
    first, *later = hops
    owner = named(first.source_label)
    if first.relation == BORDERS:
        owner = f"{possessive(owner)} only neighbour by land"
    elif first.reverse:
        owner = f"the country with {owner} as {role(first)}"
    else:
        owner = f"{possessive(owner)} {first.relation}"
    for hop in later:
        if hop.relation == BORDERS:
            owner = f"the only land neighbour of {owner}"
        elif hop.reverse:
            owner = f"the country that has as {role(hop)} {owner}"
        else:
            owner = f"the {hop.relation} of {owner}"
    if look.attribute:
        colour = MAIN_COLOUR if look.attribute == MAIN_COLOUR else f"colour {whereabouts(look)}"
        return f"Name the {colour} of the flag that belongs to {owner}."
    return f"Find the flag that belongs to {owner}."


def step_by_step(hops, look):
    """Work out which country has Lima as its capital, and point to its flag."""
    first, *later = hops
    steps = f"Work out which country {predicate(first, named(first.source_label))}"
    for hop in later:
        steps += f", then which country {predicate(hop, 'that one')}"
    flag = "the second country's flag" if later else "its flag"
    if look.attribute:
        return f"{steps}, and say what colour {flag} is {whereabouts(look)}."
    return f"{steps}, and point to {flag}."


FORMS = (facts_first, one_request, step_by_step)


def form_at(place):
    """The tasks of a file take the forms in turn."""
    return FORMS[place % len(FORMS)]


def reworded(task, place):
    *hops, look = task.evidence
    return form_at(place)(hops, look)


def predicate(hop, other):
    if hop.relation == BORDERS:
        return f"is the only one to border {other}"
    return f"has {other} as {role(hop)}" if hop.reverse else f"is {possessive(other)} {hop.relation}"


def role(hop):
    return (
        f"one of its {hop.relation}s" if hop.relation in RELATIONS_WITH_MANY_VALUES else f"its {hop.relation}"
    )


def whereabouts(look):
    places = {MAIN_COLOUR: "for the most part", "centre": "in the centre"}
    return places.get(look.attribute, f"along the {look.attribute}")


def possessive(name):
    if name == "it":
        return "its"
    return f"{name}'" if name.endswith("Islands") else f"{name}'s"


def sentence_start(name):
    """A name such as iTaukei keeps its small letter."""
    return name[0].upper() + name[1:] if name.split()[0].islower() else name
