"""Invented words, of which no two start alike."""

from random import Random

_ONSETS = "b br d dr f g gr h k kl l m n p pr r s sk t tr v z".split()
_VOWELS = "a e i o u".split()
_ENDINGS = "k l m n r th v x sk nt rk lm".split()
_TOLD_APART_BY = 5
_TRIES_A_LENGTH = 20


class Words:
    def __init__(self, chance: Random) -> None:
        self._chance = chance
        self._starts: set[str] = set()
        self._syllables = 2

    def new(self) -> str:
        """Words grow a syllable when the short ones run out."""
        while True:
            for _ in range(_TRIES_A_LENGTH):
                parts = (_ONSETS, _VOWELS) * self._syllables + (_ENDINGS,)
                word = "".join(map(self._chance.choice, parts))
                start = word[: _TOLD_APART_BY + 2 * (self._syllables - 2)]
                if start not in self._starts:
                    self._starts.add(start)
                    return word.title()
            self._syllables += 1
