"""The characters that results version 2 takes as equal, beyond those that `fold` does."""

import re

from ...corpus.words import fold

# The zero of each script's digits in Unicode 14, so that a newer Python adds none.
_ZEROS = (
    "660 6f0 7c0 966 9e6 a66 ae6 b66 be6 c66 ce6 d66 de6 e50 ed0 f20 1040 1090 17e0 1810 1946 19d0 1a80 "
    "1a90 1b50 1bb0 1c40 1c50 a620 a8d0 a900 a9d0 a9f0 aa50 abf0 ff10 104a0 10d30 11066 110f0 11136 111d0 "
    "112f0 11450 114d0 11650 116c0 11730 118e0 11950 11c50 11d50 11da0 16a60 16ac0 16b50 1d7ce 1d7d8 "
    "1d7e2 1d7ec 1d7f6 1e140 1e2f0 1e950 1fbf0 "
)
_DIGITS = {int(zero, 16) + value: str(value) for zero in _ZEROS.split() for value in range(10)}
_DIGITS |= {0x66B: ".", 0x66C: ","}  # Arabic's decimal and thousands separators.

# The okina and the other apostrophes that are letters, tatweel, and the small alef.
_SILENT = dict.fromkeys([*range(0x2B9, 0x2C0), 0xA78B, 0xA78C, 0x640, 0x670])
# Arabic's forms of alef, yeh, kaf and heh.
_VARIANTS = {
    0x627: [0x671],
    0x64A: [0x649, 0x6CC],
    0x643: [0x6A9],
    0x647: [0x629, 0x6BE, 0x6C1, 0x6C3, 0x6D5],
}
_LETTERS = _SILENT | {variant: usual for usual, variants in _VARIANTS.items() for variant in variants}
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SYMBOL = re.compile(f"[0-9]*[A-Za-zµμ]{{1,2}}[²³]|[{_RAISED}]+[A-Z][a-z]?")


def with_plain_digits(text: str) -> str:
    """Each character keeps its place."""
    return text if text.isascii() else text.translate(_DIGITS)


def bare_word(word: str) -> str:
    """Without footnote marks and silent letters. The raised digits of km² and ¹⁴C are no footnotes."""
    return (word if _SYMBOL.fullmatch(word) else word.strip(_RAISED) or word).translate(_SILENT)


def plain_letters(word: str) -> str:
    return word.lower() if word.isascii() else fold(word).translate(_LETTERS)
