"""From each candidate's scores to one box: the final score, the joint rank and the guard."""

from collections.abc import Sequence
from dataclasses import replace

from PIL import Image

from ..geometry.boxes import area, iou
from . import prompts
from .candidates import DIRECT_ID, Candidate, close_up, framed
from .inquiry import Inquiry
from .references import Target
from .settings import Settings

_BROAD, _NARROW = 0.22, 0.16
"""Shares of the scene."""
_SHORTLIST = 4


def _direct_among(candidates: Sequence[Candidate]) -> Candidate | None:
    return next((each for each in candidates if each.id == DIRECT_ID), None)


def ranked(candidates: Sequence[Candidate], scene: Image.Image, settings: Settings) -> list[Candidate]:
    direct = _direct_among(candidates) if settings.direct_bonus else None

    def final(candidate: Candidate) -> float:
        if settings.support_only:
            return candidate.support
        score = candidate.support - candidate.contradiction * settings.contradiction
        if candidate.match is not None:
            score += 0.45 * (candidate.match - 2.5) - 0.4 * (candidate.match <= 1)
        if direct:
            overlap, share = iou(candidate.box, direct.box), direct.share_of(scene)
            score += 0.25 if overlap >= 0.5 and share < _BROAD else 0.1 * (overlap >= 0.2 and share < _NARROW)
        return score

    scored = (replace(each, final=round(final(each), 6)) for each in candidates)
    return sorted(scored, key=lambda each: -each.final)


def is_beyond_doubt(direct: Candidate, scene: Image.Image) -> bool:
    """The model was sure of its box, and on a closer look found much for it and next to nothing against."""
    is_supported = direct.support >= 4.5 and direct.contradiction <= 0.5
    return is_supported and direct.confidence >= 0.9 and direct.share_of(scene) < 0.9


def nothing_fits(candidates: Sequence[Candidate]) -> bool:
    is_refuted = all(each.support <= 1 and each.contradiction >= 4 for each in candidates[:6])
    return candidates[0].final < 0.75 or (is_refuted and all(each.support < 2 for each in candidates))


def joint_rank(
    inquiry: Inquiry, scene: Image.Image, target: Target, candidates: Sequence[Candidate]
) -> Candidate:
    shortlist, direct = list(candidates[:_SHORTLIST]), _direct_among(candidates)
    if direct and direct not in shortlist:
        shortlist[-1] = direct
    if len(shortlist) == 1:
        return shortlist[0]
    boxes = [each.box for each in shortlist]
    pictures = [
        framed(scene, boxes, inquiry.version, numbered=True),
        *(close_up(scene, box, inquiry.version) for box in boxes),
        *target.pictures(2),
    ]
    listed = "\n".join(
        f"Frame {number} has the id {each.id}, covers {each.share_of(scene):.1%} of the scene, "
        f"and scored {each.final:.2f}."
        for number, each in enumerate(shortlist, 1)
    )
    best = inquiry.ask(prompts.JOINT_RANK, pictures, None, **target.fields(), listed=listed).text(
        "best_candidate_id"
    )
    return next((each for each in shortlist if each.id == best), shortlist[0])


def guard(winner: Candidate, candidates: Sequence[Candidate], scene: Image.Image) -> tuple[Candidate, str]:
    """A loose direct box yields to a precise one that is nearly as good; a sure and tight one is kept."""
    direct = _direct_among(candidates)
    other = next((each for each in candidates if each is not direct), None)
    if direct is None or other is None:
        return winner, "best rank"
    is_broad = direct.share_of(scene) >= _BROAD
    if winner is direct:
        is_close = direct.final - other.final <= 0.6 and _evidence(other) >= _evidence(direct) - 0.35
        if is_close and (is_broad or area(direct.box) > 1.2 * area(other.box)):
            return other, "more precise than the direct box"
    elif (
        not is_broad
        and direct.confidence >= 0.95
        and winner.final - direct.final <= 0.1
        and _evidence(direct) >= _evidence(winner) + 0.15
        and area(direct.box) <= 1.05 * area(winner.box)
    ):
        return direct, "the direct box is sure and tight"
    return winner, "best rank"


def _evidence(candidate: Candidate) -> float:
    return candidate.support + 0.5 * (candidate.match or 0)
