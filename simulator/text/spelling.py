"""The words of a text under results version 2, and the runs of them that may be written as one.

A text is cut where version 1 cuts it, so that English pages keep their lengths and scores. What joins
`Node.js` with `nodejs` is kept beside the words.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from .letters import bare_word, plain_letters, with_plain_digits
from .stemming import stems_in
from .terms import MAX_TERM, TOKEN, UNSPACED_RUN, english_stem, word_terms

HYPHENS = "-\u2010\u2011"
THIN_SPACES = "\xa0\u2007\u2008\u2009\u200a\u202f"
_APOSTROPHES = "'’‘`´"
_LINE_END = re.compile(f"[{HYPHENS}][ \t\n]+")
_SHORT_VERBS = frozenset(("ll", "re", "ve", "d", "m"))
"""Or "we'll" would be "well"."""
_CONJUNCTIONS = frozenset(("and", "or", "to"))
"""They follow a hanging hyphen, as in "ten- or twelvefold"."""
_LEADING_GROUP, _GROUP = re.compile("[0-9]{1,3}"), re.compile(r"[0-9]{3}(?:\.[0-9]+)?")
_UNIT = "(?!(?i:st|nd|rd|th)s?$)(?:[A-Za-zµμ]{2,7}|[mglthAJLNVW])[²³]?"
"""Not the end of 3rd, 1990s, 5G or 3D."""
_MEASURE = re.compile(f"([0-9]+)({_UNIT})")
_DIGIT = re.compile("[0-9]")
_MOST_PARTS = 8

Span = tuple[int, int]
"""The number of a run's first word, and of the word after its last."""


class Word(NamedTuple):
    term: str
    """As an English page has it."""
    spelled: str
    """Empty if it can be neither stemmed nor joined."""
    start: int = 0
    end: int = 0

    def terms_in(self, language: str) -> tuple[str, str]:
        """With and without its accents. The language is empty for English."""
        if language and self.spelled and not _DIGIT.search(self.term):
            return stems_in(language, self.spelled)
        return self.term, self.term


@lru_cache(maxsize=100_000)
def _pieces(word: str) -> tuple[tuple[str, str, int], ...]:
    """(term, spelling, offset in the word)."""
    bare = word if word.isascii() else bare_word(word)
    terms = word_terms.__wrapped__(plain := plain_letters(bare))
    spelled = bare if len(terms) == 1 and not UNSPACED_RUN.search(plain) else ""
    return tuple((term, spelled, min(offset, len(word) - 1)) for term, offset in terms)


def words_of(text: str) -> list[Word]:
    words = []
    for token in TOKEN.finditer(with_plain_digits(text)):
        start = token.start()
        if token[1]:
            term = token[1].lower().replace(",", "")[:MAX_TERM]
            words.append(Word(term, term * term[0].isdigit(), start, token.end()))
        else:
            words += [
                Word(term, spelled, start + at, token.end(2)) for term, spelled, at in _pieces(token[2])
            ]
    return words


def terms_of(text: str) -> list[str]:
    return [term for chunk in text.split() for term in _chunk_terms(chunk)]


@lru_cache(maxsize=50_000)
def _chunk_terms(chunk: str) -> list[str]:
    return [word.term for word in words_of(chunk)]


def as_one(words: list[Word]) -> Word:
    spelled = "".join(word.spelled for word in words)
    return Word(english_stem(plain_letters(spelled)[:MAX_TERM]), spelled)


def number_and_unit(word: Word) -> list[Word]:
    """The two parts of `747km`. Other words have none."""
    measure = _MEASURE.fullmatch(word.spelled)
    return words_of(" ".join(measure.groups())) if measure else []


def compounds(text: str, words: list[Word]) -> list[Span]:
    """A hyphen binds loosely, so `U.S.-based` holds `US`, which `U.S.S.R.` does not."""
    spans: list[Span] = []
    cuts = [0]
    for place in range(1, len(words) + 1):
        bond = _bond(text, words[place - 1], words[place]) if place < len(words) else None
        if bond != "tight":
            cuts.append(place)
        if bond is None:
            spans += _runs(cuts)
            cuts = [place]
    return [(first, end) for first, end in dict.fromkeys(spans) if 1 < end - first <= _MOST_PARTS]


def _runs(cuts: list[int]) -> Iterator[Span]:
    """Each part between hyphens, each pair of neighbours, and the whole."""
    yield from pairwise(cuts)
    yield from zip(cuts, cuts[2:], strict=False)
    yield cuts[0], cuts[-1]


def _bond(text: str, left: Word, right: Word) -> str | None:
    gap = text[left.end : right.start]
    if not (left.spelled and right.spelled and gap):
        return None
    if _DIGIT.match(left.term[-1]) and _DIGIT.match(right.term):
        is_grouped = _LEADING_GROUP.fullmatch(left.term) and _GROUP.fullmatch(right.term)
        return "tight" if is_grouped and len(gap) == 1 and gap in THIN_SPACES + "'’" else None
    if len(gap) > 1:
        return "loose" if _LINE_END.fullmatch(gap) and right.term not in _CONJUNCTIONS else None
    if gap in _APOSTROPHES:
        return None if right.spelled.lower() in _SHORT_VERBS else "tight"
    return "loose" if gap in HYPHENS else "tight" if gap in ".·\u200c\u200d" else None
