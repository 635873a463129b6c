"""What the VLM is asked at each stage, and the JSON that it owes. Any change needs a new version."""

from typing import NamedTuple

from ..models.json_replies import Slot, either, list_of, number, shape, text
from ..versions import NEWEST

PROMPT_VERSION = NEWEST["pixel-searcher"]


class Stage(NamedTuple):
    name: str
    max_tokens: int
    template: str
    reply: Slot
    """`BOX` in its pattern stands for the model's own way of writing a box."""


def _word(word: str) -> Slot:
    return Slot(f'"{word}"', f'"{word}"')


BOX = "<box>"
_BOX = Slot("[x1, y1, x2, y2]", BOX)
_ID = Slot("<an id, as a string>", '"[a-z_0-9]{1,20}"')
_WHY = {"confidence": number(1), "reason": text("one sentence")}
_ENTITY = {
    "entity_name": text("its exact name"),
    "visual_category": text("what kind of thing there is to see"),
    "entity_type": either(*map(_word, ("device", "person", "character", "vehicle", "object"))),
    "key_cues": list_of(text("something visible that sets it apart"), 5),
    "confidence": number(1),
}
_CASE = "Question: {question}\n\nEvidence:\n{evidence}\n\n"
_TARGET = "Question: {question}\nTarget: {target}\nIts appearance: {appearance}\n\n"

DECOMPOSE = Stage(
    "decompose",
    512,
    "This question points at something in a picture by way of facts.\nQuestion: {question}\n\n"
    "Split it into one to three questions that a single web search could answer each, in the order in "
    "which they must be asked. The last one must still be about the thing that is pointed at.",
    shape({"sub_questions": list_of(text("a question"), 3)}),
)
SEARCH = Stage(
    "search",
    768,
    _CASE + "Steps to take:\n{steps}\n\nThis is round {round} of {rounds}. Work out which entity the "
    "question points at. Search for what is still missing, think over what is there, or answer once the "
    "evidence names the entity. In the last round, answer.",
    either(
        shape({"action": _word("SEARCH"), "query": text("a new query")}),
        shape({"action": _word("THINK"), "reasoning": text("what follows from the evidence")}),
        shape({"action": _word("ANSWER")} | _ENTITY),
    ),
)
FORCE = Stage(
    "forced answer",
    512,
    _CASE + "No more searches are possible. Name the entity that the question most likely points at.",
    shape(_ENTITY | {"remaining_ambiguities": list_of(text("a doubt"), 3)}),
)
VERIFY = Stage(
    "verify",
    384,
    _CASE + "Proposed entity: {target}\n\nDoes the evidence show that the question points at this entity? "
    "It does not if the entity is wrong, unsupported, vaguer than the evidence allows, or only a step on the "
    "way to the target.",
    shape(
        {
            "is_consistent": Slot("<true or false>", "(?:true|false)"),
            "consistency_score": number(5),
            "issues": list_of(text("a problem"), 4),
            "followup_queries": list_of(text("a search that would settle it"), 2),
        }
    ),
)
FINAL_TARGET = Stage(
    "final target",
    384,
    _CASE + "Follow the question to its end. Name the entity that must be found in the picture, and not "
    "one that merely leads to it.",
    shape(_ENTITY),
)
REPAIR = Stage(
    "repair",
    384,
    _CASE + "The entity {target} was proposed, and a check found: {issues}\n\nName the entity that fits "
    "the question and the evidence best. It may be the same one.",
    shape(_ENTITY),
)
APPEARANCE = Stage(
    "appearance",
    512,
    "Search results on {target}:\n{evidence}\n\nFrom these and from what you know of it, say how someone "
    "would know it by sight. Leave out what you do not know, and say nothing of the results themselves.",
    shape(
        {
            "visual_description": text("one or two sentences"),
            "shape": text("its shape"),
            "color": text("its colours"),
            "distinctive_features": list_of(text("a feature"), 5),
        }
    ),
)
DIRECT = Stage(
    "direct box",
    512,
    _TARGET + "The first picture is the scene. Any others show the target, for reference. Give one tight "
    "box around one instance of the target in the scene, or null if it is not there. {boxes}",
    shape({"bbox": either(_BOX, Slot("null", "null"))} | _WHY),
)
DETECT = Stage(
    "detect",
    2048,
    "List up to {most} separate objects, people and characters in this picture, each in a tight box. {boxes}",
    shape({"detections": list_of(shape({"label": text("a word or two"), "bbox": _BOX}), 60)}),
)
SALIENCY = Stage(
    "saliency",
    512,
    "These boxes were proposed for the picture. {boxes}\n{listed}\n\nRate each by how much it is one whole, "
    "prominent object, and not a part, a group or background.",
    shape({"scores": list_of(shape({"id": _ID, "saliency_score": number(1)}), 60)}),
)
SCORE = Stage(
    "score",
    512,
    _TARGET + "The first picture is the scene with one candidate framed in yellow, and the second is that "
    "candidate close up. Any others show the target, for reference. Rate how much speaks for the candidate "
    "being the target, and how much against. A loose box, or one around several objects, deserves little.",
    shape({"support_score": number(5), "contradiction_score": number(5)} | _WHY),
)
MATCH = Stage(
    "match",
    256,
    "The first picture shows {name}. Rate how surely the second does too. If that names one person, product "
    "or design, a look-alike deserves little. If it names a kind of thing, any one of that kind is a match.",
    shape({"match_score": number(5), "reason": text("one sentence")}),
)
VISUAL_REPAIR = Stage(
    "visual repair",
    384,
    "Question: {question}\nNothing in the scene looks much like {target}. The best candidates were:\n"
    "{listed}\n\nName the entity that the question most likely points at, given what the scene holds.",
    shape(_ENTITY),
)
JOINT_RANK = Stage(
    "joint rank",
    512,
    _TARGET + "The first picture is the scene with the candidates framed. A close-up of each follows in "
    "this order, and then any reference pictures of the target.\n{listed}\n\nCompare them, and choose the "
    "one that frames the target most exactly.",
    shape({"best_candidate_id": _ID, "runner_up_candidate_id": _ID} | _WHY),
)
OPTION = Stage(
    "option",
    512,
    "Description: {question}\n\nSearch results:\n{evidence}\n\nName the entity that it describes.",
    shape(_ENTITY),
)
_CHOICE = shape({"selected_index": Slot("<its number>", "[12]?[0-9]")} | _WHY)
CHOOSE = Stage(
    "choose",
    512,
    "The first picture is a scene with one object framed in yellow, and the second is that object close "
    "up. Each option is followed by the entity that it seems to describe.\n{listed}\n\n"
    "Choose the option that describes the object.",
    _CHOICE,
)
CHOOSE_BY_REFERENCES = Stage(
    "choose by references",
    512,
    "The first picture is a scene with one object framed in yellow, and the second is that object close "
    "up. Any others show the options' entities, for reference: another example of each, and not the very "
    "object. Each option is followed by the entity that it seems to describe.\n{listed}\n\n"
    "Choose the option whose entity the framed object is.",
    _CHOICE,
)

TEMPLATES_OF_VERSION_1 = {
    VERIFY.name: _CASE
    + "Proposed entity: {target}\n\nDoes the evidence show that the question points at this entity? "
    "It does not if the entity is wrong, generic, unsupported, or only a step on the way to the target.",
    APPEARANCE.name: "Search results on {target}:\n{evidence}\n\n"
    "From these, say how someone would know it by sight.",
    MATCH.name: "The first picture shows {name}. "
    "Rate how surely the second shows the very same, and not a look-alike.",
}
