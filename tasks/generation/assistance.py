"""The optional help of a model in making tasks."""

from dataclasses import replace

from PIL import Image

from ...agents import Model
from ...corpus.words import folded_words, one_line
from ..evidence import mentions
from .drafts import Draft
from .wording import in_words

_A_FEW_WORDS = " ?[A-Za-z]+( [a-z]+)?\\.?"
_SUBJECT_QUESTIONS = (
    "What is the main object in this picture? Answer with one word.",
    "Name the most prominent thing that you see. Answer with one word.",
)


def label_picture(model: Model, picture: Image.Image) -> tuple[str, str] | None:
    """A label only if the model gives the same one to two wordings."""
    replies = {
        " ".join(
            folded_words(model.reply(q, [picture], max_tokens=8, pattern=_A_FEW_WORDS, whole=False).said)
        )
        for q in _SUBJECT_QUESTIONS
    }
    label = replies.pop()
    return ("main subject", label) if not replies and 0 < len(label.split()) <= 2 else None


def rephrased(model: Model, draft: Draft) -> Draft | None:
    """None if the model dropped a name, relation or clue. Nothing can check that it kept the sense."""
    prompt = (
        "Rewrite this question in natural English. Keep every name, relation and colour, add no fact, "
        f"and do not answer it. Reply with the question alone.\n\n{draft.question}"
    )
    question = one_line(model.reply(prompt, max_tokens=300, whole=False).said)
    parts = (
        part
        for hop in draft.hops
        for part in (hop.source_label, in_words(hop.relation), hop.picture, hop.attribute, hop.value)
    )
    kept = all(mentions(question, part) for part in parts if mentions(draft.question, part))
    return replace(draft, question=question) if kept and question.endswith("?") else None
