"""Snowball stems in a page's own language.

Such a term carries its language, as in "fr:maison". A query may then ask for a word in every language,
and only one of those terms can be on any page.
"""

import threading
import unicodedata

import Stemmer

from .letters import plain_letters
from .terms import MAX_TERM

_NAMES = (
    "ar:arabic ca:catalan cs:czech da:danish de:german el:greek eo:esperanto es:spanish et:estonian "
    "eu:basque fa:persian fi:finnish fr:french ga:irish hi:hindi hu:hungarian hy:armenian id:indonesian "
    "it:italian lt:lithuanian nb:norwegian ne:nepali nl:dutch nn:norwegian no:norwegian pl:polish "
    "pt:portuguese ro:romanian ru:russian sr:serbian st:sesotho sv:swedish ta:tamil tr:turkish yi:yiddish"
)
STEMMERS = dict(name.split(":") for name in _NAMES.split())
"""A page in any other language, or in none, has the terms of an English one."""
_local = threading.local()


def stem_in(language: str, word: str) -> str:
    """The stemmers need a word's accents, so those are dropped afterwards."""
    stemmers = vars(_local)
    if language not in stemmers:
        stemmers[language] = Stemmer.Stemmer(STEMMERS[language], 0)
    lower = unicodedata.normalize("NFKC", word).casefold().replace("i\u0307", "i")[:MAX_TERM]
    return f"{language}:{plain_letters(stemmers[language].stemWord(lower) or lower)}"


def stems_in(language: str, word: str) -> tuple[str, str]:
    """Of the word as it is, and as someone would type it without accents."""
    stem = stem_in(language, word)
    return stem, stem if word.isascii() else stem_in(language, plain_letters(word))
