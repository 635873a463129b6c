"""Support, contradiction and reference match, from 0 to 5: by the VLM, or by the snapshot's image encoder."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from statistics import fmean

from PIL import Image

from ..models.json_replies import Reply
from ..models.model import Call
from . import prompts
from .candidates import Candidate, close_up, framed
from .inquiry import Inquiry
from .references import Target

_TOP = 5


def rate(
    inquiry: Inquiry, scene: Image.Image, target: Target, candidates: Sequence[Candidate]
) -> list[Candidate]:
    if inquiry.settings.scorer == "vlm":
        calls = [_calls(inquiry, scene, target, candidate) for candidate in candidates]
        replies = iter(inquiry.ask_at_once(list(chain(*calls))))
        return [_rated(each, *islice(replies, len(own))) for each, own in zip(candidates, calls, strict=True)]
    return rate_by_encoder(inquiry, scene, [(each, target) for each in candidates])


def _calls(inquiry: Inquiry, scene: Image.Image, target: Target, candidate: Candidate) -> list[Call]:
    """Its score, and then its match with each reference."""
    crop = close_up(scene, candidate.box, inquiry.version)
    pictures = [framed(scene, [candidate.box], inquiry.version), crop, *target.pictures(2)]
    references = target.references.values() if inquiry.settings.reference_match else ()
    return [
        inquiry.call(prompts.SCORE, pictures, None, **target.fields()),
        *(inquiry.call(prompts.MATCH, [each, crop], name=target.hypothesis.name) for each in references),
    ]


def _rated(candidate: Candidate, reply: Reply, *matches: Reply) -> Candidate:
    scores = [score for each in matches if (score := each.number("match_score", _TOP, -1)) >= 0]
    match = fmean(scores or [0.0]) if matches else None
    return replace(
        candidate,
        support=reply.number("support_score", _TOP),
        contradiction=reply.number("contradiction_score", _TOP),
        match=match,
        reason=reply.text("reason"),
    )


def rate_by_encoder(
    inquiry: Inquiry, scene: Image.Image, pairs: Sequence[tuple[Candidate, Target]]
) -> list[Candidate]:
    """Support is likeness to the target's name, and match is likeness to its pictures, each spread over the
    pairs. Contradiction is how many of the web's other pictures look more like the crop than those do.
    """
    web, by_name, by_picture, rated = inquiry.web, [], [], []
    for candidate, target in pairs:
        crop, hypothesis = scene.crop(candidate.box), target.hypothesis
        fit = web.fit_to_words(crop, f"{hypothesis.name} {hypothesis.category}".removesuffix(" object"))
        by_name.append(fit[0] if fit else None)
        by_picture.append(web.likeness(crop, list(target.references)))
        hits = inquiry.despite_faults(partial(web.reverse_search, crop, _TOP)) if target.references else []
        ahead = next((rank for rank, hit in enumerate(hits) if hit.image in target.references), len(hits))
        rated.append(
            replace(
                candidate, contradiction=float(ahead), reason=f"Most like: {hits[0].title}" if hits else ""
            )
        )
    has_match = inquiry.settings.reference_match and any(target.references for _, target in pairs)
    return [
        replace(candidate, support=support, match=match if has_match else None)
        for candidate, support, match in zip(rated, _spread(by_name), _spread(by_picture), strict=True)
    ]


def _spread(scores: Sequence[int | None]) -> list[float]:
    """The lowest becomes 0 and the highest 5, since an encoder's scores have no scale of their own."""
    known = [score for score in scores if score is not None]
    low, high = min(known, default=0), max(known, default=0)
    return [
        0.0 if each is None else _TOP * (each - low) / (high - low) if high > low else _TOP / 2
        for each in scores
    ]
