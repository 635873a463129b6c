"""Is a prediction the answer? By normalised match."""

import re
from collections.abc import Iterable

from ..agents.thoughts import without_thoughts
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
    said = without_thoughts(prediction)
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
