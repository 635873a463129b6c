"""Turn text into index terms. Any change here needs a new results version."""

import re
import threading
from collections.abc import Iterator
from functools import lru_cache

import Stemmer

from ...corpus.words import WORD, WORD_CHARACTER, fold

STOP_WORDS = frozenset(
    "a an and are as at be but by did do does for from had has have how if in into is it its of on "
    "or such that the their then there these they this to was were what when where which who whose "
    "will with".split()
)
MAX_TERM = 64
# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
)
UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
_IS_PAIR = re.compile(f"[{_UNSPACED}]{{2}}")
_NUMBER = r"[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?(?![0-9])|[0-9]+(?:\.[0-9]+)+"
_LANGUAGE_NAME = r"[A-Za-z](?:\+\+|#)(?![A-Za-z+#])"
TOKEN = re.compile(rf"({_NUMBER}|{_LANGUAGE_NAME})|({WORD_CHARACTER}+)(?:['’][sS](?![A-Za-z]))?")
_local = threading.local()


def english_stem(word: str) -> str:
    if word in STOP_WORDS or not word.isascii():
        return word
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)  # Its own cache is slower than none.
    return str(_local.stemmer.stemWord(word))


@lru_cache(maxsize=200_000)
def word_terms(word: str) -> tuple[tuple[str, int], ...]:
    """(term, offset in the word). Unspaced scripts give each character and each pair of neighbours."""
    terms = []
    folded = fold(word)
    for piece in WORD.finditer(folded):
        offset = piece.start()
        for number, run in enumerate(UNSPACED_RUN.split(piece[0])):
            if number % 2:
                terms += [(run[at : at + n], offset + at) for at in range(len(run)) for n in (1, 2)][:-1]
            elif run:
                terms.append((english_stem(run[:MAX_TERM]), offset))
            offset += len(run)
    return tuple((term, min(offset, len(word) - 1)) for term, offset in terms)


@lru_cache(maxsize=50_000)
def plain_term(word: str) -> str | None:
    """The one term of a word of plain letters, found quickly. None for any other text."""
    return english_stem(word.lower()[:MAX_TERM]) if word.isascii() and word.isalpha() else None


def located_terms(text: str) -> Iterator[tuple[str, int]]:
    """Each term with the offset of its first character."""
    for token in TOKEN.finditer(text):
        start = token.start()
        if token[1]:
            yield token[1].lower().replace(",", "")[:MAX_TERM], start
        else:
            for term, offset in word_terms(token[2]):
                yield term, start + offset


def terms_of(text: str) -> list[str]:
    return [term for term, _ in located_terms(text)]


def ranking_terms(terms: list[str]) -> list[str]:
    """The terms of a query that score: pairs in place of their characters, and no needless stop words."""
    pairs = {place for place, term in enumerate(terms) if _IS_PAIR.fullmatch(term)}
    kept = [term for place, term in enumerate(terms) if place - 1 not in pairs and place + 1 not in pairs]
    return without_stop_words(kept)


def without_stop_words(terms: list[str]) -> list[str]:
    return [term for term in terms if term not in STOP_WORDS] or terms
