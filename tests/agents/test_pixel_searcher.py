import json
import re
import threading

import pytest
from PIL import Image

from helpers import BERTHS, BoxSegmenter, filled, quay
from stillweb.agents import Model, Question, Web, scripted_model
from stillweb.agents.baselines.direct import direct
from stillweb.agents.models.conventions import Frame, box_convention
from stillweb.agents.models.json_replies import Reply
from stillweb.agents.models.scripted import ScriptedBackend
from stillweb.agents.models.tape import Tape
from stillweb.agents.pixel_searcher import Hypothesis, PixelSearcher, Settings, prompts
from stillweb.agents.pixel_searcher.candidates import Candidate, close_up, framed
from stillweb.agents.pixel_searcher.hypothesis import is_attested
from stillweb.agents.pixel_searcher.ranking import guard, ranked
from stillweb.common.canonical import to_json
from stillweb.corpus import StillwebError

QUESTION = "Where is the pennant of the ferry of 13 metres?"
STAGES = [each for each in vars(prompts).values() if isinstance(each, prompts.Stage)]
RED, GREEN, BLUE = BERTHS.values()


def entity(name, **more):
    return {"entity_name": name, "visual_category": "Pennant"} | more


def verdict(score, *queries):
    return {"is_consistent": score >= 3, "consistency_score": score, "followup_queries": list(queries)}


class Script(ScriptedBackend):
    """Replies by stage: one value, a list to give in turn (its last repeats), or a function."""

    def __init__(self, **replies):
        super().__init__([])
        self.replies = {
            "search": [{"action": "SEARCH", "query": "ferry 13 metres"}, entity("Heron", action="ANSWER")],
            "verify": verdict(5),
            "detect": [{"detections": [{"label": "flag", "bbox": list(b)} for b in BERTHS.values()]}, {}],
            "score": lambda request: {"support_score": 5 if is_green(request.images[1]) else 1},
            "match": lambda request: {"match_score": 5 if is_green(request.images[1]) else 0},
        } | replies
        self.stages = []

    def generate(self, request):
        marked = (
            s
            for s in STAGES
            if re.split("{.*?}", s.template)[-1][-40:] + "\n\nReply with JSON alone: " + s.reply.example
            in request.prompt
        )
        stage = next(marked).name.replace(" ", "_")
        self.stages.append(stage)
        self.requests.append(request)
        reply = self.replies.get(stage, "I cannot say.")
        if isinstance(reply, list):
            reply = reply[min(self.stages.count(stage), len(reply)) - 1]
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, str) else json.dumps(reply)


def is_green(crop):
    red, green, _ = crop.getpixel((crop.width * 3 // 4, crop.height // 2))
    return green > 2 * red


class Unremembering(Tape):
    def call(self, request, compute):
        return compute()


def model_of(script, boxes="pixels"):
    return Model(script, Unremembering(), segmenter=BoxSegmenter(), boxes=boxes)


def asked(web, wants="box", **more):
    return Question("1", QUESTION, "", (web.upload(quay()),), wants, **more)


def calls(model, tool):
    return [call for step in model.steps for call in step.calls if call.tool == tool]


def resolve(web, **replies):
    script = Script(**replies)
    model = model_of(script)
    hypothesis = PixelSearcher().resolve(QUESTION, web, model)
    return (
        hypothesis and hypothesis.name,
        [call.arguments["query"] for call in calls(model, "search")],
        script,
    )


def bind(web, settings=None, **replies):
    script = Script(**replies)
    model = model_of(script)
    answer = PixelSearcher(Settings(**settings or {})).bind(Hypothesis("Heron"), asked(web), web, model)
    return answer, script, model


def test_every_stage_in_order_from_a_question_to_a_mask(harbour):
    script = Script(
        appearance={"visual_description": "green with a white patch"},
        direct_box="```json\n" + json.dumps({"bbox": list(RED), "confidence": 0.9}) + "\n```",
        joint_rank={"best_candidate_id": "candidate_2"},
    )
    answer = PixelSearcher()(asked(harbour, "mask"), harbour, model_of(script))
    assert (answer.text, answer.box, answer.mask) == ("Heron", GREEN, filled(GREEN))
    assert script.stages == [
        *("decompose", "search", "search", "verify", "final_target", "appearance", "direct_box"),
        *("score", "match"),
        *["detect"] * 5,
        "saliency",
        *["score", "match"] * 2,
        "joint_rank",
    ]
    assert not any(request.images for request in script.requests[:6]), "resolving sees no picture"
    assert "green with a white patch" in script.requests[-1].prompt
    assert len(script.requests[-1].images) == 1 + 3 + 1, "the overview, the crops and the reference"


@pytest.mark.parametrize(
    ("turns", "queries", "last_stage"),
    [
        ([{"action": "THINK"}, entity("Heron")], [], "search"),
        (["not JSON", {"action": "THINK"}, entity("Heron", action="?")], ["one"], "search"),
        (
            [{"action": "search", "query": q} for q in ("A", "a", "", "a", "a")],
            ["A", "one", "two", QUESTION, QUESTION],
            "forced_answer",
        ),
        ([entity("unknown", action="ANSWER")], [], "forced_answer"),
        (
            [{"action": "THINK", "reasoning": "hm"}],
            ["one", "two", QUESTION, f"{QUESTION} hm"],
            "forced_answer",
        ),
    ],
)
def test_the_search_loop_and_its_fallbacks(harbour, turns, queries, last_stage):
    decomposed = {"sub_questions": ["one", "two"]}
    name, made, script = resolve(harbour, decompose=decomposed, search=turns, forced_answer=entity("Heron"))
    loop = script.stages[: script.stages.index("verify")]
    assert (name, loop[-1]) == ("Heron", last_stage)
    assert [query for query in made if not query.startswith('"Heron"')] == queries


def test_a_forced_answer_without_json_goes_on_and_one_without_a_name_ends(harbour):
    nobody = entity("", action="ANSWER")
    assert resolve(harbour, search=nobody)[0] == "unknown"
    script = Script(search=nobody, forced_answer=nobody)
    answer = PixelSearcher()(asked(harbour), harbour, model_of(script))
    assert (answer.box, answer.stop_reason, script.stages[-1]) == (None, "no entity", "forced_answer")


@pytest.mark.parametrize(
    ("replies", "name", "repairs"),
    [
        ({"final_target": entity("Tern"), "verify": [verdict(4), verdict(4.25)]}, "Tern", 0),
        ({"final_target": entity("Tern"), "verify": [verdict(4), verdict(4.2)]}, "Heron", 0),
        ({"repair": entity("Tern"), "verify": [verdict(3), verdict(3)]}, "Tern", 1),
        ({"repair": entity("Tern"), "verify": [verdict(3), verdict(2)]}, "Heron", 1),
        ({"repair": entity("Tern"), "final_target": ["", entity("Skua")], "verify": verdict(3)}, "Skua", 1),
        (
            {
                "repair": entity("Tern"),
                "final_target": ["", entity("Skua")],
                "verify": [verdict(1), verdict(3), verdict(4)],
            },
            "Tern",
            1,
        ),
        ({"verify": ["not JSON", verdict(4)], "forced_answer": entity("Skua")}, "Skua", 1),
    ],
)
def test_verify_and_repair(harbour, replies, name, repairs):
    found, _, script = resolve(harbour, **replies)
    assert (found, script.stages.count("repair")) == (name, repairs)


def test_the_models_own_words_do_not_pass_the_lexical_gate(harbour):
    turns = [{"action": "SEARCH", "query": "Albatross"}, entity("Albatross")]
    _, queries, script = resolve(harbour, search=turns)
    assert queries[1] == '"Albatross"' and "repair" in script.stages
    assert is_attested("The Heron edition", "a heron") and is_attested("Grey Heron", "a heron")
    assert not is_attested("Heron 2", "a heron") and not is_attested("Great Grey Heron", "a grey heron")


def test_references_are_those_whose_captions_name_the_target(harbour):
    _, script, model = bind(harbour)
    assert calls(model, "references")[0].images == harbour.graph.entity("Heron").images
    assert "Its appearance: [1] Heron" in script.requests[-1].prompt, "a bad reply leaves the snippets"
    script = Script()
    PixelSearcher().bind(Hypothesis("zzz", "zzz"), asked(harbour), harbour, model_of(script))
    assert "match" not in script.stages and "appearance" not in script.stages


def test_detections_on_tiles_are_moved_filtered_and_ordered(harbour):
    boxes = [[0, 0, 200, 150], [0, 0, 3, 3], list(RED), [10, 10, 58, 40], "junk", list(BLUE)]
    tile = [{"label": "x", "bbox_2d": [20, 10, 68, 42]}]
    detect = [{"detections": [{"bbox": box} for box in boxes]}, "none", json.dumps(tile), {}]
    saliency = {
        "scores": [{"id": "candidate_1", "saliency_score": 0.1}, {"id": "candidate_3", "saliency_score": 1}]
    }
    answer, _, model = bind(harbour, {"candidates": 2}, detect=detect, saliency=saliency)
    assert [tuple(each["box"]) for each in calls(model, "candidates")[0].output["candidates"]] == [
        GREEN,
        BLUE,
    ]
    assert answer.box == GREEN


def test_with_no_candidate_a_finer_sweep_follows_and_then_no_box(harbour):
    answer, script, _ = bind(harbour, detect={})
    assert (answer.box, answer.stop_reason, script.stages.count("detect")) == (None, "no box", 5 + 10)
    answer, script, _ = bind(harbour, detect=[*[{}] * 5, json.dumps([{"bbox": list(GREEN)}]), {}])
    assert answer.box == GREEN and "joint_rank" not in script.stages


def test_a_scene_that_refutes_the_entity_has_it_repaired_once(harbour):
    def score(request):
        is_blue = request.images[1].getpixel((45, 20))[2] > 150
        return f"support_score: {5 if 'Tern' in request.prompt and is_blue else 0}, contradiction_score 1"

    answer, script, _ = bind(harbour, score=score, match="?", visual_repair=entity("Tern"))
    assert (answer.text, answer.box, script.stages.count("visual_repair")) == ("Tern", BLUE, 1)
    answer, script, _ = bind(harbour, score=score, match="?", visual_repair=entity("heron"))
    assert (answer.text, script.stages.count("score")) == ("Heron", 3)


def test_the_joint_rank_can_overrule_the_scores_and_always_sees_the_direct_box(harbour):
    assert bind(harbour, joint_rank={"best_candidate_id": "candidate_3"})[0].box == BLUE
    many = [{"detections": [{"bbox": [x, 10, x + 9, 42]} for x in range(120, 170, 10)]}, {}]
    direct_box = {"bbox": list(RED)}
    _, script, _ = bind(harbour, detect=many, direct_box=direct_box, score=[{}, {"support_score": 5}])
    assert "Frame 4 has the id direct" in script.requests[-1].prompt


def test_the_ablations_of_stages(harbour):
    direct_box = {"bbox": list(RED)}
    answer, script, _ = bind(harbour, {"direct_only": True}, direct_box=direct_box)
    assert (answer.box, script.stages[-1]) == (RED, "direct_box")
    assert "direct_box" not in bind(harbour, {"direct_candidate": False})[1].stages
    assert "match" not in bind(harbour, {"reference_match": False})[1].stages
    with pytest.raises(StillwebError, match="direct_only needs"):
        Settings.complete({"direct_only": "true"}, "laptop")


SCENE = Image.new("RGB", (100, 100))


@pytest.mark.parametrize(
    ("changes", "side", "finals"),
    [
        ({}, 30, [4 - 1 + 0.45 * 2.5 + 0.25, 3 - 0.45 * 1.5 - 0.4 + 0.1]),
        ({}, 45, [4 - 1 + 0.45 * 2.5 + 0.25, 3 - 0.45 * 1.5 - 0.4]),
        ({}, 50, [4 - 1 + 0.45 * 2.5, 3 - 0.45 * 1.5 - 0.4]),
        ({"contradiction": False}, 50, [4 + 0.45 * 2.5, 3 - 0.45 * 1.5 - 0.4]),
        ({"direct_bonus": False}, 30, [4 - 1 + 0.45 * 2.5, 3 - 0.45 * 1.5 - 0.4]),
        ({"support_only": True}, 30, [4, 3]),
    ],
)
def test_final_scores_follow_the_formula(changes, side, finals):
    candidates = [
        Candidate("other", (0, 0, side, side // 3), support=3, match=1),
        Candidate("direct", (0, 0, side, side), support=4, contradiction=1, match=5),
    ]
    assert [each.final for each in ranked(candidates, SCENE, Settings(**changes))] == pytest.approx(finals)


@pytest.mark.parametrize(
    ("side", "direct_scores", "winner", "kept"),
    [
        (50, (3.5, 4, 1), "direct", "other"),
        (23, (3.5, 4, 1), "direct", "other"),
        (21, (3.5, 4, 1), "direct", "direct"),
        (50, (3.7, 4, 1), "direct", "direct"),
        (50, (3.5, 4.4, 1), "direct", "direct"),
        (20, (2.95, 4.2, 0.95), "other", "direct"),
        (20, (2.95, 4.2, 0.9), "other", "other"),
        (20, (2.8, 4.2, 0.95), "other", "other"),
        (20, (2.95, 4.1, 0.95), "other", "other"),
        (21, (2.95, 4.2, 0.95), "other", "other"),
    ],
)
def test_the_guard(side, direct_scores, winner, kept):
    scores = dict(zip(("final", "support", "confidence"), direct_scores, strict=True))
    both = {
        "direct": Candidate("direct", (0, 0, side, side), **scores),
        "other": Candidate("other", (0, 0, 20, 20), support=4, final=3),
    }
    assert guard(both[winner], list(both.values()), SCENE)[0].id == kept


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ({"selected_index": 1}, 1),
        ('{"selected_index": 0, "reason": "cut', 0),
        ({"selected_index": 2}, None),
        ("?", None),
    ],
)
def test_vqa_runs_from_the_region_to_an_option(harbour, reply, choice):
    script = Script(option=["no JSON", entity("Heron")], choose=reply)
    question = asked(
        harbour, "choice", box=GREEN, options=("the ferry of 12 metres", "the ferry of 13 metres")
    )
    paper = PixelSearcher(Settings.complete({"protocol": "paper"}))
    assert paper(question, harbour, model_of(script)).choice == choice
    assert "0. the ferry of 12 metres -> unknown" in script.requests[-1].prompt
    assert "1. the ferry of 13 metres -> Heron" in script.requests[-1].prompt


def test_the_laptop_profile_takes_boxes_from_sam_and_scores_from_the_ranker(harbour):
    agent, model = (
        PixelSearcher(Settings.complete({}, "laptop")),
        model_of(ScriptedBackend(lambda _: "Heron"), None),
    )
    answer = agent(asked(harbour), harbour, model)
    assert (answer.text, answer.box) == ("Heron", GREEN)
    options = ("the pennant of the ferry of 12 metres", "zzz", "the pennant of the ferry of 13 metres")
    model = model_of(ScriptedBackend(lambda prompt: "Heron" if "13" in prompt else "Petrel"), None)
    assert agent(asked(harbour, "choice", box=GREEN, options=options), harbour, model).choice == 2


def test_searches_that_fail_on_purpose_have_no_hits(harbour_folder):
    web = Web.open(harbour_folder, image_ranker="basic", conditions={"off": ["search", "search_images"]})
    script = Script()
    assert PixelSearcher()(asked(web), web, model_of(script)).box == GREEN and "match" not in script.stages


def test_stepwise_follows_nested_hops_from_the_inside_out(atlas):
    question = (
        "Where in the picture is the flag of the main export partner of the country whose capital is Lima?"
    )
    agent = PixelSearcher(Settings.complete({}, "laptop"))
    assert agent.resolve(question, atlas, scripted_model([])) == Hypothesis("China", "flag")


@pytest.mark.parametrize(
    ("convention", "size", "numbers"),
    [
        ("thousandths", (2000, 1000), [500, 0, 1000, 500]),
        ("thousandths", (200, 100), [500, 0, 1000, 500]),
        ("fraction", (200, 100), [0.5, 0, 1, 0.5]),
        ("pixels", (2000, 1000), [1000, 0, 2000, 500]),
        ("pixels", (4096, 1000), [1024, 0, 2048, 250]),
        ("resized", (2000, 1000), [700, 0, 1400, 350]),
    ],
)
def test_boxes_are_read_as_declared_whatever_their_size(convention, size, numbers):
    frame, top_right = Frame(Image.new("RGB", size), convention), (size[0] // 2, 0, size[0], size[1] // 2)
    assert (frame.read(numbers), frame.write(top_right)) == (top_right, numbers)
    assert [frame.read(bad) for bad in (None, "1234", [1, 2, 3], [5, 5, 5, 9], [0, 0, 1, "nan"])] == [
        None
    ] * 5


@pytest.mark.models
@pytest.mark.parametrize("size", [(2000, 1000), (640, 427), (30, 30), (3000, 40)])
def test_qwen_25_leaves_the_resized_picture_alone(size):
    from transformers.models.qwen2_vl.image_processing_qwen2_vl import smart_resize

    width, height = Frame(Image.new("RGB", size), "resized").shown.size
    assert smart_resize(height, width) == (height, width)


def test_conventions_are_declared_by_family_or_by_the_user():
    def of(name, declared=None):
        backend = ScriptedBackend([])
        backend.identity = {"name": name}
        return box_convention(backend, declared)

    names = ("Qwen/Qwen3-VL-8B-Instruct", "qwen2.5vl:7b", "gpt-x")
    assert [*map(of, names), of("gpt-x", "pixels")] == ["thousandths", "resized", None, "pixels"]


def test_direct_gives_a_box_a_mask_or_a_choice_with_no_tool(harbour):
    model = model_of(
        ScriptedBackend(["<think>[1, 1, 9, 9]</think> At [600, 67, 840, 280].", "None.", "Answer: B", "?"]),
        "thousandths",
    )
    assert direct(asked(harbour, "mask"), harbour, model).mask == filled(GREEN)
    assert direct(asked(harbour), harbour, model).box is None
    question = asked(harbour, "choice", box=GREEN, options=("a", "b"))
    assert [direct(question, harbour, model).choice for _ in range(2)] == [1, None]


@pytest.mark.parametrize("said", ['{"n": NaN}', '{"n": [1]}', "[" * 100_000, '{"n": 1e999999', '"n', ""])
def test_odd_replies_read_as_empty(said):
    reply = Reply(said)
    assert (reply.text("m"), reply.texts("m", 3), reply.items("n")) == ("", (), []) and 0 <= reply.number(
        "n", 5
    ) <= 5


SURE = {"bbox": list(GREEN), "confidence": 0.95}


def test_a_direct_box_beyond_doubt_ends_the_search_unless_the_paper_is_followed(harbour):
    answer, script, _ = bind(harbour, direct_box=SURE)
    assert answer.box == GREEN and script.stages[-3:] == ["direct_box", "score", "match"]
    for settings, box in (({"trust_direct": False}, SURE), ({}, SURE | {"confidence": 0.6})):
        assert "detect" in bind(harbour, settings, direct_box=box)[1].stages
    with pytest.raises(StillwebError, match="protocol=paper rules out trust_direct"):
        Settings.complete({"protocol": "paper", "trust_direct": True})


@pytest.mark.parametrize(("drop_fragments", "count"), [(True, 2), (False, 4)])
def test_what_a_tile_cuts_off_an_object_is_no_candidate(harbour, drop_fragments, count):
    """One object lies across the upper tiles' border at x = 100. The left tile also finds a small one."""
    tiles = ([[60, 10, 140, 50]], [[60, 10, 100, 50], [5, 5, 25, 25]], [[0, 10, 40, 50]], [])
    detect = [{"detections": [{"bbox": box} for box in boxes]} for boxes in tiles]
    _, script, _ = bind(harbour, {"drop_fragments": drop_fragments}, detect=detect)
    assert script.stages.count("score") == count


def test_every_saliency_score_counts_among_many_candidates(harbour):
    boxes = [[x, y, x + 18, y + 18] for x in range(0, 200, 25) for y in range(0, 150, 25)]

    def within_512_tokens(request):
        names = re.findall(r"(candidate_[0-9]+):", request.prompt)
        scores = json.dumps(
            {"scores": [{"id": n, "saliency_score": int(n == "candidate_40")} for n in names]}
        )
        return scores if len(names) <= 24 else scores[:1100]

    detect = [{"detections": [{"bbox": box} for box in boxes]}, {}]
    answer, *_ = bind(harbour, {"candidates": 1}, detect=detect, saliency=within_512_tokens)
    assert list(answer.box) == boxes[39]


def test_an_option_gets_several_searches_and_the_choice_sees_its_picture(harbour):
    search = [entity("Petrel", action="ANSWER"), {"action": "SEARCH", "query": "hop two"}, entity("Heron")]
    script = Script(search=search, appearance={"color": "green"}, choose_by_references={"selected_index": 1})
    model, question = model_of(script), asked(harbour, "choice", box=GREEN, options=("one", "two"))
    assert PixelSearcher()(question, harbour, model).choice == 1
    assert [call.arguments["query"] for call in calls(model, "search")][:3] == ["one", "two", "hop two"]
    last = script.requests[-1]
    assert "two -> Heron (pennant)\n   Picture 4 was found for it. Its appearance: green" in last.prompt
    assert is_green(last.images[3]) and not is_green(last.images[2])


def test_a_small_object_is_enlarged_and_its_frame_does_not_hide_it():
    box = (20, 20, 28, 24)
    assert max(close_up(quay(), box, 2).size) >= 192
    assert framed(quay(), [box], 2, numbered=True).crop(box).tobytes() == quay().crop(box).tobytes()


def test_independent_calls_are_made_at_once_to_the_same_tape(harbour):
    def played(is_concurrent):
        together = threading.Barrier(6 if is_concurrent else 1, timeout=30)

        def rate(request):
            together.wait()
            return dict.fromkeys(("support_score", "match_score"), 5 * is_green(request.images[1]))

        def detect(request):
            boxes = BERTHS.values() if request.images[0].size == (200, 150) else ()
            return {"detections": [{"bbox": list(box)} for box in boxes]}

        script = Script(score=rate, match=rate, detect=detect)
        script.details["concurrent"], tape = is_concurrent, Tape()
        model = Model(script, tape, temperature=1.0, boxes="pixels")
        answer = PixelSearcher().bind(Hypothesis("Heron"), asked(harbour), harbour, model)
        return answer.box, model.steps, sorted(map(to_json, tape.entries()))

    assert played(True) == played(False) and played(False)[0] == GREEN


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ("A", 0),
        ("A is right.", 0),
        ("A green flag, so C.", 2),
        ("Not B.\n**Answer:** C", 2),
        ("A flag.", None),
    ],
)
def test_direct_finds_the_letter_in_a_wordy_reply(harbour, reply, choice):
    question = asked(harbour, "choice", box=GREEN, options=("one", "two", "three"))
    assert direct(question, harbour, scripted_model([reply])).choice == choice
