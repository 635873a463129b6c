"""Real photographs from COCO: SAM's masks from the true boxes, and tasks made from them, end to end."""

import csv
import json
import shutil
from statistics import fmean

from PIL import Image
from shared_data import DATA, workspace

from stillweb.agents.models.local.profiles import load_segmenter
from stillweb.evaluation import RunSettings, generate_tasks, run
from stillweb.simulator import build
from stillweb.tasks.generation.coco import read_coco

SCENES = DATA / "scenes"
SITE = "https://things.test/"
# A question must hide its object's name, and a word in another language does.
FINNISH = dict(
    pair.split("=")
    for pair in (
        "person=ihminen,dog=koira,cat=kissa,horse=hevonen,cow=lehmä,bird=lintu,car=auto,truck=rekka,"
        "train=juna,boat=vene,bicycle=polkupyörä,motorcycle=moottoripyörä,chair=tuoli,couch=sohva,bed=sänky,"
        "dining table=ruokapöytä,toilet=vessanpönttö,sink=pesuallas,bottle=pullo,cup=kuppi,bowl=kulho,"
        "knife=veitsi,spoon=lusikka,book=kirja,clock=kello,vase=maljakko,laptop=kannettava,tv=televisio,"
        "keyboard=näppäimistö,umbrella=sateenvarjo,bench=penkki,oven=uuni,refrigerator=jääkaappi,"
        "microwave=mikroaaltouuni,apple=omena,cake=kakku,potted plant=ruukkukasvi,backpack=reppu,"
        "handbag=käsilaukku,skateboard=rullalauta"
    ).split(",")
)


def masks_from_true_boxes():
    coco, sam = read_coco(SCENES / "instances.json"), load_segmenter("laptop", None, None)
    overlaps = []
    for photograph in coco.images:
        picture = Image.open(SCENES / "images" / photograph.file_name).convert("RGB")
        for annotation in coco.annotations:
            if annotation.image_id == photograph.id and annotation.is_clear:
                truth = annotation.as_object(picture.size, "")
                found, wanted = sam.mask(picture, truth.box).array(), truth.mask.array()
                overlaps.append(((found & wanted).sum(), (found | wanted).sum()))
    giou, ciou = fmean(a / b for a, b in overlaps), sum(a for a, _ in overlaps) / sum(b for _, b in overlaps)
    print(f"{len(overlaps)} objects: gIoU {giou:.3f}, cIoU {ciou:.3f}", flush=True)


def write_world(folder):
    """Reference pictures are cut from train2017's photographs, and the scenes are val2017's."""
    coco = json.loads((SCENES / "instances.json").read_bytes())
    with (SCENES / "attribution.tsv").open(encoding="utf-8") as file:
        for_scenes = {
            row[0].rpartition("/")[2] for row in csv.reader(file, delimiter="\t") if "val2017" in row
        }
    files = {each["id"]: each["file_name"] for each in coco["images"]}
    names = {each["id"]: each["name"] for each in coco["categories"]}
    by_size = sorted(coco["annotations"], key=lambda each: each["area"])
    largest = {
        names[each["category_id"]]: each for each in by_size if files[each["image_id"]] not in for_scenes
    }
    (folder / "site").mkdir(parents=True, exist_ok=True)
    triples = [
        "@prefix : <https://things.test/id/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."
    ]
    triples.append(':finnishName rdfs:label "Finnish name" . :Thing rdfs:label "thing" .')
    for number, (name, word) in enumerate(FINNISH.items()):
        page = f"<title>{name}</title><p>The Finnish name of the {name} is {word}.</p>"
        if name in largest:
            x, y, width, height = largest[name]["bbox"]
            photograph = Image.open(SCENES / "images" / files[largest[name]["image_id"]])
            photograph.crop((x, y, x + width, y + height)).save(folder / f"site/{number}.png")
            page += f'<figure><img src="{number}.png"><figcaption>A {name}</figcaption></figure>'
        (folder / f"site/{number}.html").write_text(page, "utf-8")
        triples.append(f':t{number} a :Thing ; rdfs:label "{name}" ; :finnishName :w{number} .')
        triples.append(f':w{number} rdfs:label "{word}" .')
    (folder / "facts.ttl").write_text("\n".join(triples), "utf-8")
    coco["images"] = [each for each in coco["images"] if each["file_name"] in for_scenes]
    (folder / "instances.json").write_text(json.dumps(coco))
    shutil.copytree(SCENES / "images", folder / "images", dirs_exist_ok=True)
    return [folder / "site", folder / "facts.ttl"]


def end_to_end(folder):
    build(write_world(folder), folder / "world", base_url=SITE)
    earlier = None
    for kind in ("ground", "segment", "vqa"):
        tasks = folder / f"{kind}.jsonl"
        generate_tasks(folder / "world", kind, 10, tasks, seed=1, scenes=folder / "instances.json")
        for agent in ("oracle", "pixel-searcher"):
            settings = RunSettings(agent=agent, profile="laptop", reuse=earlier)
            result = run(folder / "world", tasks, folder / f"{kind}-{agent}", settings)
            print(kind, agent, result.episodes, result.metrics, len(result.failed), "failed", flush=True)
        earlier = folder / f"{kind}-pixel-searcher"


if __name__ == "__main__":
    masks_from_true_boxes()
    end_to_end(workspace("photographs"))
