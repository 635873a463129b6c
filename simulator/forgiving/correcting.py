"""Correct the words of a query that no page has."""

from collections.abc import Iterable

from ...corpus.tables import Array
from ...corpus.words import WORD, fold
from ..encoders.base import Encoder
from ..storage.snapshot import Snapshot
from ..text.grammar import free_words
from ..text.index import TextIndex
from ..text.spelling import terms_of
from ..text.terms import STOP_WORDS
from .vocabulary import Entry, Vocabulary, is_spellable

_MOST_UNKNOWN = 8
_SHORTEST, _FOR_TWO_EDITS, _SHORTEST_MISTAKEN = 3, 8, 5
_LIKELY_SLIP = 25
"""There are 25 ways to type a wrong letter in one place, and only one way to leave a letter out."""
_SAME_CASE = 8
_NEAR_IN_MEANING = 55
"""A cosine, in hundredths."""


class Corrector:
    """Only the visible pages count, so a correction never gives away a word of a hidden one."""

    def __init__(self, snapshot: Snapshot, vocabulary: Vocabulary, encoder: Encoder) -> None:
        self._snapshot, self._vocabulary, self._encoder = snapshot, vocabulary, encoder
        self._planted = {
            fold(word) for text in snapshot.corpus.pages.planted() for word in WORD.findall(text)
        }

    def corrected(self, raw: str) -> str:
        """Quoted words, exclusions and operators stay as they are."""
        pieces, done, fixes = [], 0, dict[str, str]()
        for start, end in free_words(raw):
            if not WORD.fullmatch(raw, start, end) and self._is_held(raw[start:end]):
                continue
            for found in WORD.finditer(raw, start, end):
                typed = found[0]
                is_contraction = raw[found.end() : found.end() + 2] in ("'t", "’t")
                if is_contraction or not self._is_unknown(typed):
                    continue
                if typed not in fixes and len(fixes) < _MOST_UNKNOWN:
                    fixes[typed] = self._fix(typed)
                pieces += [raw[done : found.start()], fixes.get(typed, typed)]
                done = found.end()
        return "".join(pieces) + raw[done:]

    def _is_unknown(self, typed: str) -> bool:
        word = fold(typed)
        if len(word) < _SHORTEST or word in STOP_WORDS or word in self._planted or not is_spellable(word):
            return False
        is_acronym = len(word) <= _SHORTEST_MISTAKEN and typed.isascii() and typed.isupper()
        entry = self._vocabulary.get(word)
        return not (is_acronym or (entry and self._is_visible(entry)))

    def _is_visible(self, entry: Entry) -> bool:
        return entry.is_in_graph or (entry.uses > 0 and self._is_held(entry.spelling))

    def _is_held(self, text: str) -> bool:
        """Whether search finds it as it is, by its stem or another spelling."""
        snapshot, (pages, pictures) = self._snapshot, self._snapshot.corpus
        return _holds(snapshot.text_index, pages.latest, text) or _holds(
            snapshot.caption_index, pictures.latest, text
        )

    def _fix(self, typed: str) -> str:
        word = fold(typed)
        near = list(self._vocabulary.near(word, 1))
        if self._is_held(typed) and (self._is_english(word) or self._is_inflected(word, near)):
            return typed
        if self._is_english(word):
            # Two words that differ only at the end are mostly forms of one.
            others = (each for each in near if each.word[: len(word) - 1] != word[:-1])
            fix = self._likeliest(typed, others) if len(word) >= _SHORTEST_MISTAKEN else None
            return fix if fix and self._is_near_in_meaning(word, fold(fix)) else typed
        further = self._vocabulary.near(word, 2) if len(word) >= _FOR_TWO_EDITS else ()
        return self._likeliest(typed, near) or self._split(typed) or self._likeliest(typed, further) or typed

    def _is_inflected(self, word: str, near: list[Entry]) -> bool:
        """Of a word that search finds. The stemmer also makes "languag" and "aree" match, by accident."""
        is_bare = terms_of(word) in ([word], [word.removesuffix("e")])
        is_foreign = len(self._snapshot.text_index.readings(word)) > 1
        return is_foreign or not is_bare or any(each.word in (f"{word}s", f"{word}d") for each in near)

    def _is_english(self, word: str) -> bool:
        entries = map(self._vocabulary.get, {word, word.removesuffix("s")})
        return any(each and each.is_english and len(each.word) > _SHORTEST for each in entries)

    def _likeliest(self, typed: str, candidates: Iterable[Entry]) -> str | None:
        word, is_capitalised = fold(typed), typed[0] != typed[0].casefold()

        def likelihood(entry: Entry) -> tuple[int, str]:
            slip = _LIKELY_SLIP if _is_likely_slip(word, entry.word) else 1
            case = _SAME_CASE if is_capitalised != entry.is_lower_case else 1
            return entry.uses * slip * case, entry.word

        best = next(filter(self._is_visible, sorted(candidates, key=likelihood, reverse=True)), None)
        if best is None:
            return None
        if typed == typed.casefold():
            return best.spelling.casefold() if best.is_english else best.spelling
        keeps_capital = best.is_lower_case and fold(typed[0]) == best.word[0]
        return typed[0] + best.spelling[1:] if keeps_capital else best.spelling

    def _split(self, typed: str) -> str | None:
        """For a space that was left out."""
        counts = {}
        for place in range(2, len(typed) - 1):
            parts = [self._vocabulary.get(fold(each)) for each in (typed[:place], typed[place:])]
            found = [each for each in parts if each and _stands_alone(each) and self._is_visible(each)]
            if len(found) == 2:
                counts[f"{typed[:place]} {typed[place:]}"] = min(each.uses for each in found)
        return max(counts, key=counts.__getitem__, default=None)

    def _is_near_in_meaning(self, word: str, other: str) -> bool:
        """A "capitol" may be meant as a "capital", but a "horse" is no "house"."""
        one, two = self._encoder.encode([word, other], "query").astype(int)
        return bool(100 * (one @ two) >= _NEAR_IN_MEANING * self._encoder.spec.scale**2)


def _holds(index: TextIndex, visible: Array, text: str) -> bool:
    def is_visible(term: str) -> bool:
        if (number := index.number(term)) is None:
            return False
        records = index.containing(number)
        return bool(len(records) and (visible[records[0]] or visible[records].any()))

    readings = index.readings(text)
    whole = (0, max((each.end for each in readings), default=0))
    return any((each.first, each.end) == whole and all(map(is_visible, each.listed)) for each in readings)


def _stands_alone(entry: Entry) -> bool:
    return len(entry.word) > _SHORTEST or entry.word in STOP_WORDS


def _is_likely_slip(typed: str, meant: str) -> bool:
    """Letters were left out, doubled or swapped, and no wrong key was hit."""
    doubled = (typed[:at] + typed[at + 1 :] for at in range(1, len(typed)) if typed[at] == typed[at - 1])
    return len(typed) < len(meant) or sorted(typed) == sorted(meant) or meant in doubled
