"""Reverse-image search with SigLIP 2. Stop it at any time: a rerun reuses every vector of the builds.

python benchmarks/reverse_search.py [views] [crops]
"""

import csv
import json
import sys

from shared_data import DATA, share, workspace

from stillweb.common.progress import progress
from stillweb.simulator import Web, build
from stillweb.simulator.encoders.caching import RecentQueries
from stillweb.simulator.encoders.lazy import SIGLIP2, LazyEncoder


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
    encoder = RecentQueries(LazyEncoder(SIGLIP2, "image"))  # So that each crop is encoded once.
    for regions in (True, False):
        out = workspace("crops")
        report = build([DATA / "scenes/images", DATA / "views"], out, precision="fast", regions=regions)
        web, outcomes = Web(Web.open(out).source.with_encoders(lambda _: encoder)), []
        for each in progress(objects, "Searching"):
            (x, y, width, height), name = each["bbox"], photographs[each["image_id"]]
            crop = web.crop(DATA / "scenes/images" / name, (x, y, x + width, y + height))
            outcomes.append(web.reverse_search(crop, k=1)[0].id == name)
        print(f"crops among {report.images} pictures, regions {regions}, top 1:", share(outcomes), flush=True)


if __name__ == "__main__":
    for benchmark in sys.argv[1:] or ["views", "crops"]:
        {"views": views, "crops": crops}[benchmark]()
