"""Two real sites and a graph: do snippets carry facts, and are pictures found? A rerun resumes.

python benchmarks/countries_world.py [--no-model]
"""

import json
import sys

from shared_data import DATA, share, unpacked_countries_world, workspace

from stillweb.corpus.words import spaced_words
from stillweb.simulator import Web, build

FACTBOOK = "https://www.cia.gov/library/publications/resources/the-world-factbook/"
SHEPP = "https://www.gutenberg.org/files/26037/"
EIFFEL_TOWER = SHEPP + "26037-h/images/fig081.png"
RELATIONS = {"capital": "capital", "highest point": "highestPoint"}


def build_world(out, image_encoder=None, exclude=()):
    files = unpacked_countries_world()
    sources = [
        (files / "factbook", FACTBOOK, "US Central Intelligence Agency"),
        (files / "shepp", SHEPP, "James W. and Daniel B. Shepp; Project Gutenberg"),
        (DATA / "countries-world/facts.ttl", "https://example.org/", "Derived from the two sites"),
    ]
    recipe = out.with_suffix(".toml")
    recipe.write_text(
        "".join(
            f'[[sources]]\npath = {json.dumps(str(path))}\nbase_url = "{url}"\n'
            f'licence = "Public domain"\ncredit = "{credit}"\nexclude = {json.dumps(["*.txt", *exclude])}\n'
            for path, url, credit in sources
        ),
        encoding="utf-8",
    )
    return build(recipe, out, image_encoder=image_encoder, precision="fast")


def answered_by_snippets(web, asked):
    """For each country with that fact: is the graph's answer, as whole words, in the top 3 snippets?"""
    rows = web.graph.sparql(
        "SELECT ?country ?answer {"
        f" ?place <https://example.org/countries-world/prop/{RELATIONS[asked]}> ?it ."
        " ?place rdfs:label ?country . ?it rdfs:label ?answer }"
    )
    outcomes = {}
    for row in rows:
        snippets = [spaced_words(hit.snippet) for hit in web.search(f"{row['country']} {asked}", k=3)]
        found = any(spaced_words(row["answer"]) in snippet for snippet in snippets)
        outcomes[row["country"]] = found or outcomes.get(row["country"], False)
    return outcomes


def _rank(hits):
    return next((rank for rank, hit in enumerate(hits, 1) if hit.image_url == EIFFEL_TOWER), "below 100")


if __name__ == "__main__":
    with_model = "--no-model" not in sys.argv
    out = workspace("countries-world")
    report = build_world(out, None if with_model else "none")
    print(f"{report.pages} pages, {report.images} pictures, {report.entities} entities in {out}")
    web = Web.open(out, image_ranker="model" if with_model else "basic")
    for asked in RELATIONS:
        print(f"<country> {asked}:", share(answered_by_snippets(web, asked).values()))
    print("Eiffel Tower caption:", web.reverse_search(EIFFEL_TOWER, k=1)[0].caption[:70])
    for description in ("Eiffel Tower", "a tall iron lattice tower in Paris"):
        print(f"rank for {description!r}:", _rank(web.search_images(description, k=100)))
    for box in ((0.25, 0.25, 0.75, 0.75), (0, 0, 1, 0.5), (0.1, 0.5, 0.9, 0.95)):
        print(
            f"rank for the crop {box}:",
            _rank(web.reverse_search(web.crop(EIFFEL_TOWER, box, "fraction"), k=100)),
        )
