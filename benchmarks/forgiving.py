"""Is a fact in the top 3 snippets when it is asked for in the page's words, in others, or with a slip?

python benchmarks/forgiving.py [atlas] [countries-world] [--tuning] [--misses]

`forgiving.json` has two sets of other wordings, both written before the `web` ranker. Its weights were chosen
with the set "tuning". A model that saw neither the pages nor the code wrote the set "held out".
"""

import json
import sys
from pathlib import Path
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

from countries_world import build_world
from shared_data import share, workspace

from stillweb import Web
from stillweb.common.progress import progress
from stillweb.corpus.words import spaced_words

QUERIES = 300
WORDINGS = json.loads(Path(__file__).with_suffix(".json").read_bytes())
# For each world: the start of its properties' IRIs, and each fact's property and wording on the pages.
WORLDS = {
    "atlas": (
        "https://atlas.test/property/",
        {
            "capital": ("capital", "capital of {}"),
            "highestPoint": ("highestPoint", "highest point of {}"),
            "language": ("mainLanguage", "main language of {}"),
            "currency": ("currency", "currency of {}"),
            "port": ("keyPort", "key ports of {}"),
            "exportPartner": ("mainExportPartner", "main export partner of {}"),
            "importPartner": ("mainImportPartner", "main import partner of {}"),
            "population": ("population", "population of {}"),
            "area": ("areaInSquareKilometres", "area of {}"),
            "neighbour": ("borders", "{} borders"),
        },
    ),
    "countries-world": (
        "https://example.org/countries-world/prop/",
        {
            "capital": ("capital", "{} capital"),
            "highestPoint": ("highestPoint", "{} highest point"),
            "language": ("officialLanguage", "{} languages"),
            "port": ("majorSeaport", "{} major seaports"),
            "exportPartner": ("mainExportPartner", "{} exports partners"),
            "importPartner": ("mainImportPartner", "{} imports partners"),
            "population": ("populationEstimate", "{} population"),
            "area": ("areaInSquareKilometres", "{} area"),
            "neighbour": ("sharesLandBorderWith", "{} border countries"),
            "chiefOfState": ("chiefOfState", "{} chief of state"),
            "anthem": ("nationalAnthem", "{} national anthem"),
        },
    ),
}


class Fact(NamedTuple):
    relation: str
    wording: str
    names: tuple[str, ...]
    """The country's, with its label first."""
    answers: list[str]


def facts_of(web, world):
    """An answer that is part of the country's name, as Kuwait's capital is, would be found by accident."""
    namespace, relations = WORLDS[world]
    for relation, (name, wording) in relations.items():
        answers = {}
        pattern = f"?place <{namespace}{name}> ?it OPTIONAL {{ ?it rdfs:label ?label }}"
        for row in web.graph.sparql(f"SELECT ?place ?it ?label {{ {pattern} }}"):
            value = row.get("label", row["it"])
            answers.setdefault(row["place"], []).append(f"{int(value):,}" if value.isdecimal() else value)
        for place, values in answers.items():
            country = web.graph.entity(place)
            if not any(spaced_words(each) in spaced_words(country.label) for each in values):
                yield Fact(relation, wording, (country.label, *country.aliases), values)


def mistyped(query, chance):
    """One letter is dropped, added, changed, or swapped with the next, in a word of four letters or more."""
    words = query.split()
    place = chance.choice([at for at, each in enumerate(words) if len(each) >= 4 and each.isalpha()])
    word = words[place]
    while words[place].lower() == word.lower():
        at, letter = chance.randrange(len(word)), chance.choice(ascii_lowercase)
        start, own, after, rest = word[:at], word[at], word[at + 1 : at + 2], word[at + 2 :]
        words[place] = (
            start + chance.choice((after, letter + own + after, letter + after, after + own)) + rest
        )
    return " ".join(words)


def queries_of(web, world, wordings):
    chance, queries = Random(wordings), {"plain": [], "reworded": [], "mistyped": []}
    for fact in chance.sample(list(facts_of(web, world)), QUERIES):
        plain = fact.wording.format(fact.names[0])
        queries["plain"].append((plain, fact))
        queries["reworded"].append(
            (chance.choice(WORDINGS[wordings][fact.relation]).format(fact.names[0]), fact)
        )
        queries["mistyped"].append((mistyped(plain, chance), fact))
    return queries


def spellings(answer):
    """The Factbook writes the United States as US."""
    initials = "".join(word[0] for word in answer.split())
    return [answer, initials] if len(initials) > 1 and answer.startswith("United ") else [answer]


def is_answered(hits, fact):
    """By one hit that names the country, and whose snippet has an answer as whole words."""
    return any(
        any(
            spaced_words(each) in spaced_words(hit.snippet)
            for answer in fact.answers
            for each in spellings(answer)
        )
        and any(spaced_words(each) in spaced_words(f"{hit.title} {hit.snippet}") for each in fact.names)
        for hit in hits
    )


def opened(world):
    if world != "atlas":
        build_world(world := workspace("countries-world-text"), "none")
    return Web.open(world)


if __name__ == "__main__":
    for world in [each for each in WORLDS if each in sys.argv] or WORLDS:
        web = opened(world)
        for kind, asked in queries_of(web, world, "tuning" if "--tuning" in sys.argv else "held out").items():
            for ranker in ("bm25", "web"):
                outcomes = [
                    (query, is_answered(web.search(query, 3, ranker=ranker), fact))
                    for query, fact in progress(asked, "Searching")
                ]
                print(f"{world}, {kind}, {ranker}: {share(found for _, found in outcomes)}", flush=True)
            if "--misses" in sys.argv:
                print(*(f"  {query}" for query, found in outcomes if not found), sep="\n")
