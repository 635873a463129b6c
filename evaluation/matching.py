"""Is a prediction the answer? By normalised match, or by a model's judgement."""

import re
from collections.abc import Iterable

from ..agents import Model
from ..agents.interlv.actions import without_reasoning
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


def bare_answer(prediction: str) -> str:
    """Without reasoning blocks, answer tags or a "Final answer:" label."""
    text = without_reasoning(prediction)
    tagged = _TAGGED.findall(text)
    return (tagged[-1][1] if tagged else _LABEL.split(text)[-1]).strip()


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
