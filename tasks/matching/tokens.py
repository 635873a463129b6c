"""Split a plain answer into what bears its meaning: words, numbers and signs.

Whether a mark matters depends on its neighbours. So the rules read the answer's skeleton, in which each
word is `w`, each single letter `l` and each number `0`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...corpus.words import WORD_CHARACTER
from .numbers import NUMBER, canonical

_ATOM = re.compile(rf"{NUMBER}|(?P<word>(?:(?![0-9]){WORD_CHARACTER})+)")
_MONEY = "[$¢£¤¥\u20a0-\u20cf฿]"
# The skeleton holds no letters of the answer's own, so capitals can stand for the marks that are kept.
_KEPT = {
    "M": "minus",
    "D": "-",
    "H": "#",
    "S": "*",
    "C": ":",
    "F": "/",
    "P": "'",
    "Q": '"',
    "O": ".",
    "B": "!",
    **dict(zip("RTUVYZ", "()[]{}", strict=True)),
}
_IN_A_FORMULA = str.maketrans({sign: code for code, sign in _KEPT.items() if sign in "-()[]{}/!"})
_JOINED = "J"
_PUNCTUATION = re.compile(
    r"[\x00-\x20!\"#'()*,./:;?\[\\\]_`{}\x7f-\xa1«»·\-\u060c\u061b\u061f\u06d4\u0964\u0965\u2000-\u202f"
    r"\u2032-\u206f\u3000-\u303f\u30fb\ufe00-\ufe0f\uff5f-\uff65\u2700-\u27bf\U0001f000-\U0001faff]"
)
_FORMULA = re.compile(r"[lw0)\]] ?[+^×*/=] ?[-lw0(√]|√|[0)]\(|\A[\[(] ?-?[0∞], ?-?[0∞] ?[\])]\.?\Z")
_LONG_WORD = 4


def _rules(*rules: tuple[str, str]) -> tuple[tuple[re.Pattern[str], str], ...]:
    return tuple((re.compile(pattern), replacement) for pattern, replacement in rules)


_SIGNS = _rules(
    (r"\A--(?=0)", "M"),
    (r"(?<=[lw0)]) ?\*\* ?(?=-?0)", "^"),
    (r"(?<=[0)]) ?[*·] ?(?=[-0(])", "×"),
    (rf"(?<![lw0%°)'\"+-])-(?={_MONEY}?0|l(?![-'])|[√∞(])|(?<=['\"])(?<![lw0].)-(?=0)", "M"),
    (rf"(?<![lw0%°)+])(?<![lw0%°)] )\+(?={_MONEY}?0)", ""),
    (rf"(?<![-lw0%°)+])(?<![lw0%°)] )- (?={_MONEY}?0)", "D"),
    (rf"({_MONEY})M0", r"M\g<1>0"),
    (rf"0 ?({_MONEY})(?! ?0)", r"\g<1>0"),
)
_MARKS = _rules(
    (rf"(?<=[0%°]) ?-{{1,2}} ?(?=M?{_MONEY}?0|-0)", "D"),
    (r"(?<=D)-(?=0)", "M"),
    (r"(?<=[lw0^])-(?![-lw0(]|['\"][lw0])", "D"),
    (r"(?<=[lw0])#|(?<=l) #(?![lw0])", "H"),
    (r"(?<=[lw0])\*(?!\*)", "S"),
    (r"(?<=0) ?: ?(?=0)", "C"),
    (r"(?<=0) ?/|/ ?(?=0)", "F"),
    (r"(?<=0)\.(?=0)", "O"),
    (r"(?<=[lw])[-'.·](?=[lw])|(?<=l)\. (?=l)", _JOINED),
)
_QUOTES = ((re.compile(r"(?<![lw0])'"), r"(?<=0)'(?!l)", "P"), (re.compile(r'(?<![lw0])"'), '(?<=0)"', "Q"))


@dataclass(frozen=True)
class Token:
    text: str
    is_word: bool = False
    gap: str = ""
    """Before a word or number: " " for a space alone, "-" for a mark that may be left out, else ","."""


def tokens_of(text: str) -> Iterator[Token]:
    atoms: list[str] = []
    # The blood group "AB -" is AB-.
    text = re.sub(r"(?<![a-z])([a-z]{1,2}) -\.?\Z", r"\1-", text)
    skeleton = _marked(_skeleton(text, atoms), atoms)
    values, gap = iter(atoms), ""
    for place in skeleton:
        if place in "lw0":
            yield Token(next(values), place != "0", {" ": " ", _JOINED: "-"}.get(gap, ","))
        elif place == _JOINED or _PUNCTUATION.match(place):
            gap = gap[:1] + place
            continue
        else:
            yield Token(_KEPT.get(place, place))
        gap = ""


def _skeleton(text: str, atoms: list[str]) -> str:
    """Each word and number that it takes out is added to `atoms`."""
    found = list(_ATOM.finditer(text))
    parts, end, last = [], 0, ""
    for atom in found:
        gap, end = text[end : atom.start()], atom.end()
        follows_a_word = last in ("l", "w") and gap in ("", " ", "-", ". ", ".")
        is_alone = len(found) == 1 and not re.search(f"[-+%°]|{_MONEY}", text)
        atoms.append(atom["word"] or canonical(atom, follows_a_word, is_alone))
        last = "0" if not atom["word"] else "l" if len(atom[0]) == 1 else "w"
        parts += [gap, last]
    return "".join([*parts, text[end:]])


def _marked(skeleton: str, atoms: list[str]) -> str:
    """With a capital in place of each mark that matters where it stands."""
    skeleton = re.sub(r"\A\(([^(),]*)\)\.?\Z", r"\1", skeleton)
    words = (atom for atom, place in zip(atoms, re.findall("[lw0]", skeleton), strict=True) if place != "0")
    is_formula = _FORMULA.search(skeleton) and all(len(word) < _LONG_WORD for word in words)
    for pattern, replacement in _SIGNS:
        skeleton = pattern.sub(replacement, skeleton)
    if is_formula:
        skeleton = re.sub(r"(?<=[lw0)]) ?M", "-", skeleton).translate(_IN_A_FORMULA)
    for opening, prime, code in _QUOTES:
        # After a number it means feet or inches, unless it closes a quotation.
        skeleton = skeleton if opening.search(skeleton) else re.sub(prime, code, skeleton)
    for pattern, replacement in _MARKS:
        skeleton = pattern.sub(replacement, skeleton)
    return skeleton
