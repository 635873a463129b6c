"""The second phase: from a hypothesis to a box in the scene."""

from collections.abc import Sequence
from dataclasses import asdict

from PIL import Image

from ...simulator.images.boxes import Box
from ..geometry.boxes import iou
from . import prompts
from .candidates import DIRECT_ID, Candidate
from .hypothesis import Hypothesis, hypothesis_in
from .inquiry import Inquiry
from .proposals import FINER_SWEEP, propose, shortlist
from .ranking import guard, is_beyond_doubt, joint_rank, nothing_fits, ranked
from .rating import rate
from .references import Target, look_up

_SAME_BOX_IOU = 0.7


def bind(
    inquiry: Inquiry, question: str, hypothesis: Hypothesis, scene: Image.Image
) -> tuple[Hypothesis, Box | None]:
    """The box, and the hypothesis that led to it: what the scene holds may overturn the first."""
    settings, target = inquiry.settings, look_up(inquiry, question, hypothesis)
    direct = _direct_box(inquiry, scene, target)
    if settings.direct_only:
        return hypothesis, direct[0].box if direct else None
    rated = rate(inquiry, scene, target, direct) if settings.trust_direct and settings.scorer == "vlm" else []
    proposed: list[Candidate] = []
    if not any(is_beyond_doubt(each, scene) for each in rated):
        proposed = propose(inquiry, scene) or ([] if direct else propose(inquiry, scene, FINER_SWEEP))
    candidates = _rated(inquiry, scene, target, direct, proposed, rated)
    if not candidates:
        inquiry.note("The scene gave no candidate.")
        return hypothesis, None
    if (
        not settings.stepwise
        and nothing_fits(candidates)
        and (other := _repaired(inquiry, target, candidates))
    ):
        second = look_up(inquiry, question, other)
        if again := _rated(inquiry, scene, second, _direct_box(inquiry, scene, second), proposed):
            target, candidates = second, again
    best = joint_rank(inquiry, scene, target, candidates) if settings.scorer == "vlm" else candidates[0]
    chosen, why = guard(best, candidates, scene)
    output = {"chosen": chosen.id, "candidates": [asdict(each) for each in candidates]}
    inquiry.note(f"Chose {chosen.id} of {len(candidates)}: {why}.", "candidates", output)
    return target.hypothesis, chosen.box


def _direct_box(inquiry: Inquiry, scene: Image.Image, target: Target) -> list[Candidate]:
    if not inquiry.settings.direct_candidate:
        return []
    frame = inquiry.model.frame(scene)
    reply = inquiry.ask(prompts.DIRECT, target.pictures(3), frame, **target.fields())
    box = frame.read(reply.get("bbox") or reply.get("bbox_2d"))
    return [Candidate(DIRECT_ID, box, target.hypothesis.name, reply.number("confidence", 1))] if box else []


def _rated(
    inquiry: Inquiry,
    scene: Image.Image,
    target: Target,
    direct: list[Candidate],
    proposed: list[Candidate],
    rated: Sequence[Candidate] = (),
) -> list[Candidate]:
    """`rated` is the direct box, if it has been rated already."""
    listed = shortlist(inquiry, scene, target, proposed)
    others = [each for each in listed if all(iou(each.box, one.box) < _SAME_BOX_IOU for one in direct)]
    return ranked(
        [*rated, *rate(inquiry, scene, target, others if rated else direct + others)], scene, inquiry.settings
    )


def _repaired(inquiry: Inquiry, target: Target, candidates: list[Candidate]) -> Hypothesis | None:
    listed = "\n".join(
        f"{each.label or 'object'} at {list(each.box)}: support {each.support:g}, "
        f"contradiction {each.contradiction:g}. {each.reason}"
        for each in candidates[:6]
    )
    other = hypothesis_in(inquiry.ask(prompts.VISUAL_REPAIR, (), None, **target.fields(), listed=listed))
    return other if other and other.differs_from(target.hypothesis) else None
