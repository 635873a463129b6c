"""Is a prediction the answer, in a model's judgement?"""

import re
from collections.abc import Iterable

from ..agents import Model
from ..agents.json_replies import Reply, Slot, shape, text, without_reasoning
from ..agents.models.base import Backend, Completion, Request
from ..corpus.errors import StillwebError
from .matching import bare_answer

_VERDICT = shape(
    {
        "extracted_final_answer": text("its answer"),
        "reasoning": text("how the two differ, if they do"),
        "correct": Slot('"yes" or "no"', '"(?:yes|no)"'),
    }
)


def judged_right(judge: Model, question: str, accepted: Iterable[str], prediction: str) -> bool:
    """As lenient as InterLV-Search's judge. The first YES or NO counts, and neither means no."""
    answer = bare_answer(prediction)
    if not answer:
        return False
    prompt = (
        "Decide whether a response gives the right answer. Use only what is written here. Other wordings, "
        "other names for the same thing, digits for words, a more exact answer and harmless extra text "
        "all count as right.\n\n"
        f"Question: {question}\nRight answer: {' / '.join(accepted)}\nResponse: {answer}\n\n"
        "Is the response right? Reply YES or NO."
    )
    verdict = re.search(
        r"(?i)\b(yes|no)\b", without_reasoning(judge.ask(prompt, max_tokens=16, pattern=" ?(YES|NO|Yes|No)"))
    )
    return verdict is not None and verdict[1].lower() == "yes"


def judged_strictly(judge: Model, question: str, answer: str, prediction: str) -> bool:
    """As BrowseComp-VL's judge: one right answer, and no doubt. A verdict that cannot be read is a no."""
    if not prediction.strip():
        return False
    prompt = (
        f"Question: {question}\nResponse: {prediction}\nRight answer: {answer}\n\n"
        "Copy out the response's final answer, or None if it has none. Then say whether it is the right "
        "answer, without solving the question yourself. A number may be off by a small margin. Whatever is "
        "ambiguous, inconsistent or not equivalent is wrong.\n\n"
        f"Reply with JSON alone: {_VERDICT.example}"
    )
    verdict = Reply(judge.ask(prompt, max_tokens=1024, pattern=_VERDICT.pattern))
    return verdict.text("correct").lower() == "yes" and verdict.text("extracted_final_answer") != "None"


class StrictJudge:
    """A judge whose identity says that it is asked strictly, so that a replay asks in the same way."""

    def __init__(self, backend: Backend) -> None:
        self.identity = backend.identity | {"strict": True}
        self.details = backend.details
        self._backend = backend

    def generate(self, request: Request) -> Completion | str:
        return self._backend.generate(request)


def has_judge(name: str | None, endpoint: str | None, is_strict: bool) -> bool:
    if is_strict and name is None:
        raise StillwebError("The strict judge needs a model: name one with --judge.")
    return name is not None or endpoint is not None
