"""The first phase for the smallest VLMs, which can pick a name from a snippet but cannot plan or write JSON.

A question nests its hops: "the flag of the neighbour of the country whose capital is Lima". They are
searched from the inside out, and the model picks each one's answer from the names that the results hold.
"""

import re
from collections.abc import Sequence

from ...corpus.words import SENTENCE_END, folded_words, one_line, shorten, spaced_words
from ...simulator import Hit
from ...simulator.text.terms import terms_of
from .hypothesis import Hypothesis
from .inquiry import Inquiry

_POINTING = re.compile(r"(?i)\b(?:in|of|from) (?:the|this) (?:picture|image|photo|photograph|scene)\b|[?.]+$")
_PHRASE_START = re.compile(r"\b(?=[Tt]he [a-z])")
_CAPITALISED = r"[A-ZÀ-Þ][^\s,?.:;()]*"
_NAME = re.compile(
    rf"{_CAPITALISED}(?:(?: (?:and|da|de|del|du|la|of|the|\([^()]+\))){{0,2}} {_CAPITALISED})*"
)
_MOST_HOPS, _MOST_SENTENCES = 3, 2


def resolve_stepwise(inquiry: Inquiry, question: str) -> Hypothesis | None:
    _, *phrases = _PHRASE_START.split(one_line(_POINTING.sub("", question)).replace('"', ""))
    phrases = phrases or [question]
    *outer, name = phrases[: _MOST_HOPS - 1] + ["".join(phrases[_MOST_HOPS - 1 :])] * (
        len(phrases) >= _MOST_HOPS
    )
    found = _answer(inquiry, name)
    while found and outer:
        phrase = outer.pop()
        # The outermost phrase may be no hop at all, but what there is to see.
        if not outer and _names_a_picture(inquiry, f"{phrase}{found}"):
            return Hypothesis(found, phrase.split(" ", 1)[1].removesuffix(" of ").strip())
        found = _answer(inquiry, f"{phrase}{found}") or found
    return Hypothesis(found) if found else None


def _names_a_picture(inquiry: Inquiry, phrase: str) -> bool:
    wanted = set(terms_of(phrase.split(" ", 1)[1]))
    return any(wanted <= set(terms_of(hit.title)) for hit in inquiry.search_images(phrase, 3))


def _answer(inquiry: Inquiry, phrase: str) -> str | None:
    passages = _best_sentences(phrase, inquiry.search(phrase))
    names = [
        name for sentence, title in passages for name in _names(sentence, title) if _is_new(name, phrase)
    ]
    names = list(dict.fromkeys(names))
    if len(names) > 1:
        known = "\n".join(sentence for sentence, _ in passages)
        names = [
            inquiry.model.ask(
                f"{known}\nQuestion: What is {phrase}?\nGive a very brief answer.", choices=names
            )
        ]
    inquiry.note(f"{phrase[:1].upper()}{phrase[1:]}: {names[0] if names else 'not found'}.")
    return names[0] if names else None


def _best_sentences(phrase: str, hits: Sequence[Hit]) -> list[tuple[str, str]]:
    """Those that share the most terms with the phrase, a name's counting double. With their titles."""
    wanted, named = set(terms_of(phrase)), set(terms_of(" ".join(_NAME.findall(phrase))))
    passages = [(each, hit.title) for hit in hits for each in SENTENCE_END.split(hit.snippet)]
    scores = [len(wanted & set(terms_of(each))) + len(named & set(terms_of(each))) for each, _ in passages]
    best = [each for each, score in zip(passages, scores, strict=True) if 0 < score == max(scores)]
    return best[:_MOST_SENTENCES]


def _names(sentence: str, title: str) -> list[str]:
    """Runs of capitalised words, and the page's own subject if the sentence has it."""
    subject = shorten(title.partition(" (")[0], 80)
    runs = [
        run.removeprefix("The ")
        for run in _NAME.findall(sentence)
        if run not in ("The", "A", "An", "It", "Its")
    ]
    return runs + [subject] * (
        bool(folded_words(subject)) and spaced_words(subject) in spaced_words(sentence)
    )


def _is_new(name: str, phrase: str) -> bool:
    return spaced_words(name) not in spaced_words(phrase)
