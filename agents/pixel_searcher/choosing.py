"""VQA, which runs in reverse: from a region to the option that describes it."""

from collections.abc import Sequence
from dataclasses import asdict

from PIL import Image

from ...simulator.images.boxes import Box
from . import prompts
from .candidates import Candidate, close_up, framed
from .hypothesis import NOBODY, Hypothesis, hypothesis_in
from .inquiry import Inquiry, listing
from .ranking import ranked
from .rating import rate_by_encoder
from .references import look_up
from .resolving import Resolver
from .stepwise import resolve_stepwise


def choose(
    inquiry: Inquiry, scene: Image.Image, box: Box, options: Sequence[str]
) -> tuple[Hypothesis, int | None]:
    entities = [_entity(inquiry, option) or NOBODY for option in options]
    way = _by_vlm if inquiry.settings.scorer == "vlm" else _by_encoder
    choice = way(inquiry, scene, box, list(zip(options, entities, strict=True)))
    return NOBODY if choice is None else entities[choice], choice


def _entity(inquiry: Inquiry, option: str) -> Hypothesis | None:
    if inquiry.settings.stepwise:
        return resolve_stepwise(inquiry, option)
    if inquiry.settings.option_search:
        entity = Resolver(inquiry, option).resolve_briefly()
    else:
        evidence = listing(inquiry.search(option, 3)) or "None."
        entity = hypothesis_in(inquiry.ask(prompts.OPTION, question=option, evidence=evidence))
    inquiry.note(f"{option}: {entity or NOBODY}")
    return entity


def _by_vlm(
    inquiry: Inquiry, scene: Image.Image, box: Box, options: list[tuple[str, Hypothesis]]
) -> int | None:
    with_references = inquiry.settings.option_references
    lines, pictures = [], [framed(scene, [box], inquiry.version), close_up(scene, box, inquiry.version)]
    for place, (option, entity) in enumerate(options):
        lines.append(f"{place}. {option} -> {entity}")
        if with_references:
            target = look_up(inquiry, option, entity)
            pictures += target.pictures(1)
            shown = (
                f"Picture {len(pictures)} was found for it." if target.references else "No picture was found."
            )
            lines.append(f"   {shown} Its appearance: {target.fields()['appearance']}")
    stage = prompts.CHOOSE_BY_REFERENCES if with_references else prompts.CHOOSE
    reply = inquiry.ask(stage, pictures, listed="\n".join(lines))
    inquiry.note(reply.text("reason") or "No reason was given.")
    return next((place for place in range(len(options)) if place == reply.raw_number("selected_index")), None)


def _by_encoder(
    inquiry: Inquiry, scene: Image.Image, box: Box, options: list[tuple[str, Hypothesis]]
) -> int | None:
    pairs = [
        (Candidate(f"option_{place}", box, entity.name), look_up(inquiry, option, entity))
        for place, (option, entity) in enumerate(options)
        if entity.is_known
    ]
    rated = ranked(rate_by_encoder(inquiry, scene, pairs), scene, inquiry.settings)
    if not rated:
        return None
    output = {"chosen": rated[0].id, "candidates": [asdict(each) for each in rated]}
    inquiry.note(f"The object is most like {rated[0].label}.", "candidates", output)
    return int(rated[0].id.removeprefix("option_"))
