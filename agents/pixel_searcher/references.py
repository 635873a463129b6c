"""What the target looks like: in words, and in pictures from the web."""

from dataclasses import dataclass

from PIL import Image

from ...corpus.words import spaced_words
from ...simulator import ImageHit
from . import prompts
from .hypothesis import Hypothesis
from .inquiry import Inquiry, listing

_HITS_A_QUERY, _ENOUGH_HITS, _SMALLEST_SIDE = 3, 6, 32


@dataclass(frozen=True)
class Target:
    question: str
    hypothesis: Hypothesis
    appearance: str
    references: dict[str, Image.Image]
    """By handle."""

    def pictures(self, most: int) -> list[Image.Image]:
        return list(self.references.values())[:most]

    def fields(self) -> dict[str, str]:
        return {
            "question": self.question,
            "target": str(self.hypothesis),
            "appearance": self.appearance or "not known",
        }


def look_up(inquiry: Inquiry, question: str, hypothesis: Hypothesis) -> Target:
    if not hypothesis.is_known:
        return Target(question, hypothesis, "", {})
    appearance = "" if inquiry.settings.stepwise else _appearance(inquiry, hypothesis)
    references = _references(inquiry, hypothesis)
    words = f"Looking for {hypothesis}. {appearance}".strip()
    inquiry.note(words, "references", images=list(references))
    return Target(question, hypothesis, appearance, references)


def _appearance(inquiry: Inquiry, hypothesis: Hypothesis) -> str:
    queries = (f"{hypothesis.name} design shape colour", f"what {hypothesis.name} looks like")
    hits = [hit for query in queries for hit in inquiry.search(query, _HITS_A_QUERY)]
    snippets = listing(
        hits if inquiry.version == 1 else list({(e.title, e.snippet): e for e in hits}.values())
    )
    if not snippets:
        return ""
    reply = inquiry.ask(prompts.APPEARANCE, target=hypothesis, evidence=snippets)
    parts = (
        *map(reply.text, ("visual_description", "shape", "color")),
        *reply.texts("distinctive_features", 5),
    )
    return "; ".join(filter(None, parts)) or snippets[:500]


def _references(inquiry: Inquiry, hypothesis: Hypothesis) -> dict[str, Image.Image]:
    """A ranker always finds something, so pictures whose captions name the target are preferred."""
    portrait = ["portrait"] * (hypothesis.entity_type in ("person", "character"))
    kinds = [hypothesis.category, "official image", "press image", "photo", *portrait, *hypothesis.cues[:3]]
    hits: dict[str, ImageHit] = {}
    for kind in kinds if inquiry.settings.references else ():
        if len(hits) < _ENOUGH_HITS:
            query = f'"{hypothesis.name}" {kind}'
            hits |= {hit.image: hit for hit in inquiry.search_images(query, _HITS_A_QUERY)}
    named = [each for each, hit in hits.items() if spaced_words(hypothesis.name) in spaced_words(hit.title)]
    pictures = ((handle, inquiry.web.image(handle)) for handle in named or hits)
    usable = [(handle, picture) for handle, picture in pictures if min(picture.size) >= _SMALLEST_SIDE]
    return dict(usable[: inquiry.settings.references])
