"""The InterLV agent with the real laptop VLM, on questions drawn from each world's graph.

python benchmarks/interlv_episodes.py [atlas] [countries-world]

Each world gets two live runs (one worker, then two) and a replay. The second world is built by
countries_world.py. This checks the agent's mechanics: the questions have one hop and fixed wordings.
"""

import json
import random
import shutil
import sys
from collections import Counter
from statistics import median

from shared_data import share, workspace

from stillweb.corpus.hidden import question_pictures
from stillweb.evaluation import RunSettings, replay, run
from stillweb.simulator import Web
from stillweb.simulator.storage.snapshot import locate

TASKS_A_FORM = 4


def sample(web, pattern):
    return random.Random(pattern).sample(web.graph.sparql(f"SELECT * {{ {pattern} }}"), TASKS_A_FORM)


def text_questions(web, prefix):
    for row in sample(web, f"?x <{prefix}highestPoint>/rdfs:label ?answer ; rdfs:label ?name"):
        yield f"What is the highest point of {row['name']}?", row["answer"], None


def atlas_questions(web):
    prefix = "https://atlas.test/property/"
    yield from text_questions(web, prefix)
    for row in sample(web, f"?x <{prefix}flag> ?flag ; rdfs:label ?answer"):
        yield (
            "Which country has the flag in the picture?",
            row["answer"],
            question_pictures(locate("atlas"), row["x"])[0],
        )
    for country, symbol in [
        ("Canada", "red maple leaf"),
        ("Bhutan", "white dragon"),
        ("Barbados", "black trident"),
        ("Cambodia", "white temple"),
    ]:
        yield f"Which country's flag is shown in a picture of a {symbol}?", country, None


def countries_world_questions(web):
    prefix = "https://example.org/countries-world/prop/"
    yield from text_questions(web, prefix)
    sights = f"?x <{prefix}photograph> ?photograph ; <{prefix}city>/rdfs:label ?answer"
    for row in sample(web, sights):
        crop = web.crop(row["photograph"], (0.1, 0.1, 0.9, 0.9), "fraction")
        yield "In which city was the given picture taken?", row["answer"], crop
    for row in sample(web, f"{sights} ; rdfs:label ?name FILTER(!CONTAINS(?name, ?answer))"):
        yield f"Which city is shown in an old photograph of {row['name']}?", row["answer"], None


def write_tasks(folder, questions):
    with (folder / "tasks.jsonl").open("w", encoding="utf-8") as tasks:
        for number, (question, answer, picture) in enumerate(questions):
            if isinstance(picture, bytes):
                (folder / f"{number}.png").write_bytes(picture)
                picture = f"{number}.png"
            row = {
                "kind": ("level3", "level2")[number % 2],
                "question": question,
                "answer": answer,
                "image": picture,
            }
            print(json.dumps(row), file=tasks)
    return folder / "tasks.jsonl"


def measure(world):
    snapshot = "atlas" if world == "atlas" else workspace(world)
    questions = (atlas_questions if world == "atlas" else countries_world_questions)(Web.open(snapshot))
    folder = workspace(f"episodes-{world}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    write_tasks(folder, questions)

    def live(name, **settings):
        return run(snapshot, folder / "tasks.jsonl", folder / name, RunSettings(profile="laptop", **settings))

    first, second, direct = live("first"), live("second", workers=2), live("direct", agent="direct")
    episodes = [json.loads(line) for line in (folder / "first/episodes.jsonl").read_bytes().splitlines()]
    calls = [call for episode in episodes for step in episode["steps"] for call in step["calls"]]
    print(f"{world}: {first.episodes} episodes, {len(first.failed)} failed, in {folder}")
    print("  invalid actions:", sum(not call["valid"] for call in calls), "of", len(calls))
    print("  used a tool:", share(any(step["calls"] for step in episode["steps"]) for episode in episodes))
    print("  calls:", dict(Counter(call["tool"] for call in calls)))
    print(f"  accuracy {first.metrics['accuracy']:.3f}; with no tools {direct.metrics['accuracy']:.3f}")
    print(f"  median seconds an episode: {median(episode['seconds'] for episode in episodes):.0f}")
    print("  digests:", {first.digest, second.digest, replay(folder / "first").digest}, flush=True)


if __name__ == "__main__":
    for world in sys.argv[1:] or ["atlas", "countries-world"]:
        measure(world)
