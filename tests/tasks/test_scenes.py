import base64
import json
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as coco

from helpers import (
    BERTHS,
    BoxSegmenter,
    browser_at,
    chat_server,
    encoded,
    filled,
    python,
    quay,
    web_of,
    write,
    write_rows,
)
from stillweb.agents import Answer, Mask
from stillweb.agents.geometry.boxes import iou
from stillweb.agents.geometry.masks import mask_row
from stillweb.common.canonical import sha256
from stillweb.corpus import StillwebError
from stillweb.evaluation import RunSettings, export_webeyes, generate_tasks, replay, run, score, write_report
from stillweb.evaluation.predictions.files import read_predictions
from stillweb.runs.scoring.overlap import overlap
from stillweb.tasks.evidence import mentions
from stillweb.tasks.formats.reading import read_tasks
from stillweb.tasks.generation.collage import compose, lay_out
from stillweb.tasks.scenes import Scene, SceneObject, mask_png
from stillweb.tasks.task import Task

RED, GREEN, BLUE = BERTHS.values()
PIXELS = arrays(bool, (5, 7))
BOXES = st.tuples(*[st.integers(0, 30)] * 4).map(lambda b: (b[0], b[1], b[0] + b[2], b[1] + b[3]))


def rle(pixels):
    return coco.encode(np.asfortranarray(pixels, np.uint8))


@given(PIXELS, PIXELS, PIXELS)
def test_mask_arithmetic_agrees_with_pycocotools(one, other, predicted):
    assert coco.frPyObjects(mask_row(Mask.of(one)), 5, 7) == rle(one)
    scene = Scene(targets=tuple(SceneObject(RED, "", Mask.of(each)) for each in (one, other)))
    found = overlap(
        Task("1", "segment", "?", None, (), (), (), scene=scene), {"mask": mask_row(Mask.of(predicted))}
    )
    pair = [coco.merge([rle(one), rle(other)]), rle(predicted)]
    assert found.pixels == (coco.area(coco.merge(pair, intersect=True)), coco.area(coco.merge(pair)))
    assert found.iou == pytest.approx(coco.iou(pair[:1], pair[1:], [0])[0, 0])


@given(BOXES, BOXES)
def test_box_iou_agrees_with_pycocotools(one, other):
    sized = [np.array([[x1, y1, x2 - x1, y2 - y1]], float) for x1, y1, x2, y2 in (one, other)]
    assert iou(one, other) == pytest.approx(coco.iou(*sized, [0])[0, 0])


@pytest.mark.parametrize("seed", range(4))
def test_a_collages_masks_are_exactly_where_its_pictures_show(seed):
    colours = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 0, 255), (0, 0, 0)]
    pictures = [Image.new("RGBA", (60, 40), colour) for colour in colours]
    placements = lay_out([each.size for each in pictures], Random(seed))
    scene, masks = compose(pictures, placements, Random(seed))
    for colour, mask, placement in zip(colours, masks, placements, strict=True):
        pure = (np.asarray(scene) == colour).all(axis=2)
        assert not (pure & ~mask).any() and pure.sum() > 0.93 * mask.sum()
        assert 0.6 < mask.sum() / np.prod(placement.size) < 1.03


@pytest.fixture(scope="module")
def generated(atlas, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    for kind in ("segment", "vqa"):
        generate_tasks("atlas", kind, 8, folder / f"{kind}.jsonl", seed=3)
    return write(
        folder / "tasks.jsonl", b"".join(path.read_bytes() for path in sorted(folder.glob("*.jsonl")))
    )


def test_a_seed_gives_pinned_tasks_and_pixels_and_ground_asks_what_segment_does(generated, tmp_path):
    code = "import sys, stillweb.evaluation as e; e.generate_tasks('atlas', 'ground', 8, sys.argv[1], seed=3)"
    python(code, tmp_path / "ground.jsonl", PYTHONHASHSEED=5)
    ground = (tmp_path / "ground.jsonl").read_bytes()
    assert ground.replace(b'"ground', b'"segment') == (generated.parent / "segment.jsonl").read_bytes()
    assert sha256(generated.read_bytes())[:16] == "3c485a086dfeddfc"


def test_questions_hide_their_object_among_several(generated):
    for task in read_tasks(generated):
        asked = task.asked()
        assert len(task.scene.others) >= 4 and not mentions(
            " ".join((asked.text, *asked.options)), task.answer
        )
        assert (asked.box, len(asked.options)) == (
            (task.scene.targets[0].box, 4) if task.kind == "vqa" else (None, 0)
        )


@pytest.mark.parametrize(("withhold", "share"), [(False, 1.0), (True, 0.0)])
def test_the_oracle_finds_all_and_with_the_gold_withheld_none(generated, tmp_path, withhold, share):
    result = run(
        "atlas", generated, tmp_path, RunSettings(agent="oracle", agent_settings={"withhold": withhold})
    )
    assert result.metrics == {"accuracy": share, "giou": share, "ciou": share}
    assert replay(tmp_path) == result


@pytest.fixture
def coco_world(tmp_path):
    names = {"kite": "leija", "boat": "vene", "buoy": "poiju"}
    facts = "@prefix : <https://kg.test/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
    facts += "".join(
        f':{a} rdfs:label "{a}" ; :nickname :{b} . :{b} rdfs:label "{b}" .\n' for a, b in names.items()
    )
    web_of(tmp_path, [f"The nickname of the {a} is {b}." for a, b in names.items()], {"facts.ttl": facts})
    write(tmp_path / "images/quay.png", encoded(quay()))
    compressed = rle(filled(GREEN).array())
    shapes = [
        [[10, 10, 58, 10, 58, 42, 10, 42]],
        compressed | {"counts": compressed["counts"].decode()},
        mask_row(filled(BLUE)),
    ]
    return {
        "images": [{"id": 1, "file_name": "quay.png", "width": 200, "height": 150}],
        "categories": [{"id": 1, "name": "Kite", "supercategory": "toy"}, {"id": 2, "name": "other"}],
        "annotations": [
            {
                "image_id": 1,
                "category_id": 1 + (box == GREEN),
                "bbox": [*box[:2], 48, 32],
                "segmentation": shape,
            }
            | ({"entity": "https://kg.test/boat"} if box == GREEN else {})
            for box, shape in zip(BERTHS.values(), shapes, strict=True)
        ],
    }


def from_coco(content, folder):
    path = write(folder / "instances.json", json.dumps(content).encode("utf-16"))
    generate_tasks(folder / "snapshot", "segment", 2, folder / "out/tasks.jsonl", scenes=path)
    return {task.answer: task for task in read_tasks(folder / "out/tasks.jsonl")}


def test_coco_objects_and_categories_are_linked_and_every_kind_of_mask_is_read(coco_world, tmp_path):
    tasks = from_coco(coco_world, tmp_path)
    assert [(each.box, each.mask) for each in tasks["kite"].scene.targets] == [
        (RED, filled(RED)),
        (BLUE, filled(BLUE)),
    ]
    assert tasks["boat"].scene.true_mask() == filled(GREEN) and tasks["kite"].scene.category == "toy"
    assert (tmp_path / "out" / tasks["boat"].images[0]).read_bytes() == encoded(quay())


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("images", {"file_name": "gone.png"}, "gone.png"),
        ("images", {"width": 150, "height": 200}, "200 x 150 pixels"),
        ("categories", {"name": "zeppelin"}, "shows two entities"),
        ("annotations", {"category_id": 9}, "category 9"),
        ("annotations", {"bbox": [1, 2]}, "annotations.1.bbox"),
        ("annotations", {"segmentation": {"size": [150, 200], "counts": [5]}}, "add up"),
    ],
)
def test_a_bad_coco_file_names_its_fault(coco_world, tmp_path, part, change, message):
    coco_world[part][0] |= change
    with pytest.raises(StillwebError, match=message):
        from_coco(coco_world, tmp_path)


@pytest.fixture
def webeyes(tmp_path):
    """A data set in WebEyes' layout. Question 1 has two targets."""
    write(tmp_path / "images/quay.png", encoded(quay()))
    rows = []
    for name, box, qa in (("Petrel", RED, "q1"), ("Tern", BLUE, "q1"), ("Heron", GREEN, "q2")):
        write(tmp_path / f"masks/{name}.png", mask_png(filled(box)))
        thing = {"object_id": name, "bbox_xyxy": box, "mask": {"rel_path": f"masks/{name}.png"}}
        pair = {"qa_id": qa, "question_en": "Where?", "choice": {"options": ["a", "b"], "answer_index": 1}}
        rows.append(
            {"sample_id": "s", "image": {"rel_path": "images/quay.png"}, "qa_pairs": [pair]}
            | {"object": thing | {"name_en": name, "category": "Vehicles" if qa == "q1" else "ICON"}}
        )
    export_webeyes(write_rows(tmp_path / "annotations/dataset.jsonl", rows), tmp_path / "flat")
    return tmp_path


def scored(folder, name, rows):
    return score(folder / f"flat/data/search_{name}.jsonl", write_rows(folder / "predictions.jsonl", rows))


def test_boxes_score_as_in_webeyes(webeyes):
    rows = [
        {"qa_id": "q1", "predicted_bbox": list(GREEN)},
        {"qa_id": "q1", "predicted_bbox": None, "bbox": [58.4, 106, 10, 90]},
        {"qa_id": "q2", "predicted_bbox": [1, 2, 3], "resolved_entity": {"entity_name": "Skua"}},
    ]
    scores = scored(webeyes, "grounding", rows)
    assert scores.fractions() == {"mean_iou": 0.25, "recall_iou50": 0.5}
    assert scores.by_category["Vehicles"] == {"mean_iou": 0.5, "recall_iou50": 1.0}
    assert scores.overall.failures == {"search or entity": 1}
    everything = score(webeyes / "annotations/dataset.jsonl", webeyes / "predictions.jsonl")
    assert everything.by_kind["ground"] == scores.overall and everything.overall.tasks == 6


def test_masks_score_as_in_webeyes(webeyes):
    half_size = mask_png(filled((5, 5, 29, 21), (100, 75)))
    one_of_two = {"qa_id": "q1", "mask_png_b64": base64.b64encode(half_size).decode()}
    write(webeyes / "empty.png", mask_png(filled((0, 0, 0, 0))))
    for second in (
        [],
        [{"qa_id": "q2", "mask_path": "empty.png"}],
        [{"qa_id": "q2", "mask_path": "gone.png"}],
    ):
        assert scored(webeyes, "segmentation", [one_of_two, *second]).fractions() == {
            "giou": 0.25,
            "ciou": 1 / 3,
        }
    write(webeyes / "guessed/q2.png", mask_png(filled(GREEN)))
    assert (
        score(webeyes / "flat/data/search_segmentation.jsonl", webeyes / "guessed").fractions()["giou"] == 0.5
    )
    write(webeyes / "empty.png", "damaged")
    tasks = {task.id: task for task in read_tasks(webeyes / "flat/data/search_segmentation.jsonl")}
    for bad in (
        {"qa_id": "q2", "mask_path": "empty.png"},
        {"qa_id": "q2", "mask_path": "x" * 5000},
        *({"qa_id": "q2", "mask_png_b64": each} for each in ("AAAA", "A", "é", ["AAAA"])),
        *({"qa_id": "q2", "mask": each} for each in ("junk", 7, {"size": [2, 2], "counts": [1]})),
        {"task": "Search-based Segmentation", "mask_png_b64": one_of_two["mask_png_b64"]},
        {"qa_id": ["q2"]},
    ):
        assert scored(webeyes, "segmentation", [bad, one_of_two]).fractions()["giou"] == 0.25
        episodes = read_predictions(webeyes / "predictions.jsonl", tasks).values()
        assert [each["note"] for each in episodes if "note" in each] == [
            "its mask cannot be read" if bad.get("qa_id") == "q2" else "it has no id"
        ]
    write(webeyes / "guessed/q1.png", "damaged")
    assert (
        score(webeyes / "flat/data/search_segmentation.jsonl", webeyes / "guessed").fractions()["giou"] == 0.5
    )


def test_a_copy_of_the_gold_box_or_index_earns_nothing(webeyes):
    copied = {"qa_id": "q2", "bbox_xyxy": list(GREEN)}
    for others, mean in (({}, 0.5), ({"predicted_bbox": None}, 0), ({"selected_index": 0}, 0)):
        assert scored(webeyes, "grounding", [copied | others]).fractions()["mean_iou"] == mean
    rows = [{"qa_id": "q1", "selected_index": 0, "answer_index": 1}, {"qa_id": "q2", "answer_index": 1}]
    assert scored(webeyes, "vqa", rows).fractions() == {"accuracy": 0}
    with pytest.raises(StillwebError, match=r"'answer_index' equals the gold.*'guess'"):
        scored(webeyes, "vqa", [{"qa_id": "q1", "answer_index": 1, "guess": 0}])


@pytest.mark.parametrize(
    ("row", "accuracy"),
    [
        ({"selected_index": None, "answer_index": 1}, 0),
        ({"answer_index": 1, "error": "timeout"}, 0),
        ({"prediction": "UNKNOWN"}, 0),
        ({"selected_index": None, "choice_index": "option 1"}, 0.5),
        ({"selected_index": 1.0, "answer_index": 0}, 0.5),
        ({"answer_index": 1}, 0.5),
        ({"answer_index": 1, "error": "False"}, 0.5),
        ({"selected_index": float("nan"), "choice_index": 1}, 0.5),
    ],
)
def test_a_null_choice_is_wrong_even_beside_the_gold_index(webeyes, row, accuracy):
    assert scored(webeyes, "vqa", [{"qa_id": "q1"} | row]).fractions() == {"accuracy": accuracy}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image": None}, "needs an 'image'"),
        ({"targets": [{"box": [1, 2]}]}, "four numbers"),
        ({"kind": "segment"}, "need a 'mask'"),
        ({"kind": "vqa", "options": ["a"]}, "2 to 26"),
        ({"kind": "vqa", "options": ["a", "b"], "answer_index": 2}, "from 0 to 1"),
    ],
)
def test_a_bad_task_row_names_its_fault(tmp_path, change, message):
    row = {"kind": "ground", "question": "?", "image": "a.png", "targets": [{"box": RED}]}
    with pytest.raises(StillwebError, match=f"line 1: .*{message}"):
        read_tasks(write_rows(tmp_path / "tasks.jsonl", [row | change]))


def test_a_question_in_words_may_still_call_its_kind_vqa(tmp_path):
    rows = [{"kind": "vqa", "question": "?", "answer": "a", "options": ["a", "b"]}]
    assert read_tasks(write_rows(tmp_path / "tasks.jsonl", rows))[0].asked().wants == "text"


def erring(question, web, model):
    return {
        "entity": Answer("Grey Heron", box=RED, mask=filled(RED)),
        "region": Answer("the Heron's pennant", box=RED, mask=filled(RED)),
        "mask": Answer("Heron", box=GREEN, mask=filled((120, 10, 130, 20))),
        "none": Answer("Heron", box=GREEN, mask=model.segment(web.image(question.images[0]), GREEN)),
        "junk": Answer("Heron", mask=np.ones((2, 2))),
    }[question.id]


def quay_tasks(folder, names):
    write(folder / "quay.png", encoded(quay()))
    task = {
        "kind": "segment",
        "question": "Where is the pennant of the ferry of 13 metres?",
        "answer": "Heron",
    }
    task |= {"image": "quay.png", "targets": [{"box": GREEN, "mask": mask_row(filled(GREEN))}]}
    task |= {"others": [{"box": RED, "label": "Grey Heron"}], "category": "<b>pennant"}
    return write_rows(folder / "tasks.jsonl", [task | {"id": name} for name in names])


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setattr("stillweb.runs.models.load_segmenter", lambda *choice: BoxSegmenter())
    with chat_server(lambda *request: "Heron") as url:
        yield {"model": "m", "endpoint": url, "image_ranker": "basic"}


def test_failures_are_split_as_in_the_paper_and_an_export_scores_the_same(harbour_folder, endpoint, tmp_path):
    tasks = quay_tasks(tmp_path, ("entity", "region", "mask", "none", "junk"))
    result = run(
        harbour_folder,
        tasks,
        tmp_path / "run",
        RunSettings(agent=f"{__name__}:erring", segmenter="s", **endpoint),
    )
    assert [mark.cause for mark in result.scores.marks[:4]] == [
        "search or entity",
        "region",
        "box-to-mask",
        None,
    ]
    assert "Mask.of" in result.failed["junk"]
    exported = export_webeyes(tmp_path / "run", tmp_path / "out")
    assert score(*exported).fractions() == result.metrics
    with pytest.raises(StillwebError, match="not an empty folder"):
        export_webeyes(tmp_path / "run", tmp_path)


def test_an_undeclared_box_convention_is_refused_before_the_first_task(harbour_folder, endpoint, tmp_path):
    with pytest.raises(StillwebError, match="--boxes"):
        run(
            harbour_folder,
            quay_tasks(tmp_path, "a"),
            tmp_path / "run",
            RunSettings(agent="direct", **endpoint),
        )


def test_a_segmentation_replays_and_is_drawn_in_the_report(harbour_folder, endpoint, tmp_path):
    settings = RunSettings(agent="pixel-searcher", profile="laptop", **endpoint)
    result = run(harbour_folder, quay_tasks(tmp_path, "a"), tmp_path / "run", settings)
    assert result.metrics == {"giou": 1.0, "ciou": 1.0} and replay(tmp_path / "run") == result
    with browser_at(write_report(tmp_path / "run").as_uri()) as page:
        assert "proposals come from SAM" in page.inner_text("body")
        assert page.locator("#categories td").all_inner_texts() == ["<b>pennant", "1", "100.0%", "100.0%"]
        page.click("#open")
        assert page.locator("svg .candidate").count() == page.locator(".scene tbody tr").count() == 4
        assert (
            page.get_attribute("rect.chosen", "x") == "120" and page.locator(".scene .picture").count() == 1
        )
        page.uncheck("[data-layer=mask]")
        assert page.locator("image.truth").is_visible() and not page.locator("image.mask").is_visible()
