"""Reverse-image search with SigLIP 2. Stop it at any time: a rerun reuses every vector of the builds.

python benchmarks/reverse_search.py [views] [crops] [flags]
"""

import csv
import json
import sys

from shared_data import DATA, share, workspace

from stillweb.corpus.hidden import question_pictures, visual_facts
from stillweb.corpus.progress import progress
from stillweb.simulator import Web, build
from stillweb.simulator.snapshot import locate


def views():
    """Index the first view of each thing; does another view find it?"""
    with (DATA / "views/views.tsv").open(encoding="utf-8") as file:
        identity = {row["file"]: row["identity"] for row in csv.DictReader(file, delimiter="\t")}
    first = {}
    for name, thing in identity.items():
        first.setdefault(thing, name)
    recipe = workspace("views.toml")
    source = f"path = {json.dumps(str(DATA / 'views'))}\ninclude = {json.dumps(list(first.values()))}"
    recipe.write_text(f"[[sources]]\n{source}\n", encoding="utf-8")
    build(recipe, workspace("views"))
    web = Web.open(workspace("views"))
    queries = [name for name in identity if name not in first.values()]
    found = (web.reverse_search(DATA / "views" / name, k=1)[0].id for name in progress(queries, "Searching"))
    print(
        "views, top 1:",
        share(identity[hit] == identity[name] for name, hit in zip(queries, found, strict=True)),
    )


def crops():
    """Index the scenes and all views; does an object's crop find its photograph?"""
    coco = json.loads((DATA / "scenes/instances.json").read_bytes())
    photographs = {image["id"]: image["file_name"] for image in coco["images"]}
    objects = [each for each in coco["annotations"] if min(each["bbox"][2:]) >= 64 and not each["iscrowd"]]
    for regions in (True, False):
        out = workspace("crops")
        report = build([DATA / "scenes/images", DATA / "views"], out, precision="fast", regions=regions)
        web, outcomes = Web.open(out), []
        for each in progress(objects, "Searching"):
            (x, y, width, height), name = each["bbox"], photographs[each["image_id"]]
            crop = web.crop(DATA / "scenes/images" / name, (x, y, x + width, y + height))
            outcomes.append(web.reverse_search(crop, k=1)[0].id == name)
        print(f"crops among {report.images} pictures, regions {regions}, top 1:", share(outcomes), flush=True)


def flags():
    """Does a country's name, or the other drawing of its flag, find the flag in the atlas?"""
    web, folder = Web.open("atlas"), locate("atlas")
    on_web = {fact.entity: fact.image for fact in visual_facts(folder)}
    by_name, by_drawing = [], []
    for entity, flag in progress(on_web.items(), "Searching"):
        by_name.append(web.search_images(f"flag of {web.graph.entity(entity).label}", k=1)[0].image == flag)
        by_drawing.append(web.reverse_search(question_pictures(folder, entity)[0], k=1)[0].image == flag)
    print("flags by name, top 1:", share(by_name))
    print("flags by the other drawing, top 1:", share(by_drawing))


if __name__ == "__main__":
    for benchmark in sys.argv[1:] or ["views", "crops", "flags"]:
        {"views": views, "crops": crops, "flags": flags}[benchmark]()
