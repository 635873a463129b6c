"""Reverse-image search with SigLIP 2. Stop it at any time: a rerun reuses every vector of the builds.

python benchmarks/reverse_search.py [views] [crops] [regions] [int8] [float]
"""

import csv
import json
import sys

from shared_data import DATA, share, workspace

from stillweb.common.progress import progress
from stillweb.simulator import Web, build
from stillweb.simulator.encoders.lazy import INT8_SIGLIP2, SIGLIP2


def views(encoder):
    """Index the first view of each thing; does another view find it?"""
    with (DATA / "views/views.tsv").open(encoding="utf-8") as file:
        identity = {row["file"]: row["identity"] for row in csv.DictReader(file, delimiter="\t")}
    first = {}
    for name, thing in identity.items():
        first.setdefault(thing, name)
    recipe = workspace("views.toml")
    source = f"path = {json.dumps(str(DATA / 'views'))}\ninclude = {json.dumps(list(first.values()))}"
    recipe.write_text(f"[[sources]]\n{source}\n", encoding="utf-8")
    build(recipe, workspace("views"), image_encoder=encoder)
    web = Web.open(workspace("views"))
    queries = [name for name in identity if name not in first.values()]
    found = (web.reverse_search(DATA / "views" / name, k=1)[0].id for name in progress(queries, "Searching"))
    return share(identity[hit] == identity[name] for name, hit in zip(queries, found, strict=True))


def crops(encoder, **settings):
    """Index the scenes and all views; does an object's crop find its photograph?"""
    coco = json.loads((DATA / "scenes/instances.json").read_bytes())
    photographs = {image["id"]: image["file_name"] for image in coco["images"]}
    objects = [each for each in coco["annotations"] if min(each["bbox"][2:]) >= 64 and not each["iscrowd"]]
    build([DATA / "scenes/images", DATA / "views"], workspace("crops"), image_encoder=encoder, **settings)
    web, outcomes = Web.open(workspace("crops")), []
    for each in progress(objects, "Searching"):
        (x, y, width, height), name = each["bbox"], photographs[each["image_id"]]
        crop = web.crop(DATA / "scenes/images" / name, (x, y, x + width, y + height))
        outcomes.append(web.reverse_search(crop, k=1)[0].id == name)
    return share(outcomes)


def regions(encoder):
    """Thousands of regions would take hours in float64, so they are indexed in float32."""
    return crops(encoder, regions=True, precision="fast")


def chosen(choices):
    return [each for name, each in choices.items() if name in sys.argv] or choices.values()


if __name__ == "__main__":
    for benchmark in chosen({"views": views, "crops": crops, "regions": regions}):
        for spec in chosen({"int8": INT8_SIGLIP2, "float": SIGLIP2}):
            print(f"{benchmark.__name__}, {spec.name}, top 1: {benchmark(spec.name)}", flush=True)
