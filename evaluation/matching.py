"""Is a prediction the answer? By normalised match, or by a model's judgement."""

import re
from collections.abc import Iterable

from ..agents import Model
from ..agents.json_replies import Reply, Slot, shape, text, without_reasoning
from ..agents.models.base import Backend, Request
from ..corpus.errors import StillwebError
from ..corpus.words import folded_words

_ARTICLES = ("a", "an", "the")
_TAGGED = re.compile(r"<(answer|final_answer|done)>(.*?)</\1>", re.IGNORECASE | re.DOTALL)
_LABEL = re.compile(r"(?:final answer|^answer)\W{0,3}:", re.IGNORECASE | re.MULTILINE)
# Folding drops punctuation, but in a number it matters.
_NUMBER_MARKS = (
    (r"(?<=[0-9]),(?=[0-9]{3}\b)", ""),
    (r"(?<=[0-9])\.(?=[0-9])", "point"),
    (r"(?<!\w)[-−](?=[0-9])", "minus"),
)
_VERDICT = shape(
    {
        "extracted_final_answer": text("its answer"),
        "reasoning": text("how the two differ, if they do"),
        "correct": Slot('"yes" or "no"', '"(?:yes|no)"'),
    }
)


def bare_answer(prediction: str) -> str:
    """Without reasoning blocks, answer tags or a "Final answer:" label."""
    said = without_reasoning(prediction)
    tagged = _TAGGED.findall(said)
    return (tagged[-1][1] if tagged else _LABEL.split(said)[-1]).strip()


def _normalised(answer: str) -> list[str]:
    for mark, word in _NUMBER_MARKS:
        answer = re.sub(mark, word, answer)
    words = folded_words(answer)
    return [word for word in words if word not in _ARTICLES] or words or [answer.strip()]


def matches(prediction: str, accepted: Iterable[str]) -> bool:
    """Equal to one of them, but for case, accents, punctuation and articles."""
    answer = bare_answer(prediction)
    return bool(answer) and _normalised(answer) in map(_normalised, accepted)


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

    def generate(self, request: Request) -> str:
        return self._backend.generate(request)


def has_judge(name: str | None, endpoint: str | None, is_strict: bool) -> bool:
    if is_strict and name is None:
        raise StillwebError("The strict judge needs a model: name one with --judge.")
    return name is not None or endpoint is not None
