"""Turn Markdown, LaTeX and typographic characters into one plain spelling.

Characters are named by fixed tables, not by their Unicode category, which each Python release extends.
"""

import re
import unicodedata

from ...corpus.words import WORD, fold


def _code_points(*ranges: tuple[int, int]) -> list[str]:
    return [chr(point) for first, last in ranges for point in range(first, last + 1)]


_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ"
_RAISED = re.compile(f"[{_SUPERSCRIPTS}]+")
_LOWERED = str.maketrans(_SUPERSCRIPTS, "0123456789+-n")
_SAME_AS = {
    "": "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0e\ufe0f™®©",
    " ": "\t\r\xa0\u202f\u205f\u3000" + "".join(_code_points((0x2000, 0x200A))),
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u02d7\u2796\ufe58\ufe63\uff0d\u058a\u05be",
    "'": "\u2018\u2019\u201a\u201b\u2032\xb4\u02b9\u02bb\u02bc\u02bd\u02be\u02bf",
    '"': "\u201c\u201d\u201e\u201f\u2033\u02ba",
    "/": "\u2044\u2215÷",
    "~": "≈\u223c\u301c",
    "#": "♯",
    "°": "\u02da",
    "×": "\u22c5\u2715",
    "+": "\u2795",
    "≤": "⩽≦",
    "≥": "⩾≧",
}
_CHARACTERS = str.maketrans(
    # Full-width and small forms, units in one character, and the like.
    {
        each: unicodedata.normalize("NFKC", each)
        for each in (*_code_points((0xFF01, 0xFF5E), (0xFFE0, 0xFFE6), (0xFE50, 0xFE6B)), *"℃℉№㎞㎝㎜㎏")
    }
    # The space keeps 1½ apart from 11/2.
    | {
        each: " " + unicodedata.normalize("NFKC", each).replace("\u2044", "/")
        for each in _code_points((0xBC, 0xBE), (0x2150, 0x215E))
    }
    | {each: plain for plain, others in _SAME_AS.items() for each in others}
)
_COMMANDS = {
    **dict.fromkeys(("left", "right", "displaystyle", "!"), ""),
    **dict.fromkeys((",", ";", ":", " ", "quad", "qquad", "(", ")", "[", "]"), " "),
    **dict.fromkeys(("times", "cdot"), "×"),
    **dict.fromkeys(("le", "leq"), "≤"),
    **dict.fromkeys(("ge", "geq"), "≥"),
    **dict.fromkeys(("ne", "neq"), "≠"),
    **dict.fromkeys(("approx", "sim"), "~"),
    **dict.fromkeys(("circ", "degree"), "°"),
    **{"lt": "<", "gt": ">", "pm": "±", "div": "/", "infty": "∞", "sqrt": "√", "pounds": "£", "euro": "€"},
    **{name: unicodedata.lookup(f"GREEK SMALL LETTER {name}") for name in ("alpha", "beta", "mu", "pi")},
    **{each: each for each in "%$#&_{}*"},
}
_STYLED = re.compile(r"\\(?:boxed|[fm]box|emph|operatorname|(?:text|math)(?:bf|it|rm|sf|tt)?) ?\{([^{}]*)\}")
_FRACTION = re.compile(r"\\[dt]?frac ?(?:\{([^{}]*)\} ?\{([^{}]*)\}|([0-9])([0-9]))")
_ARGUMENT = re.compile(r"([\^_√])\{([^{}]*)\}")
_SIMPLE = re.compile(r"-?(?:[0-9.]+|[A-Za-z]+|[0-9]?[+-]|√?.)")
_COMMAND = re.compile(r"\\([A-Za-z]+|.)")
_MOST_NESTED = 6
# Two dollar signs are LaTeX's if they hug their contents, as they do not in "$5 to $10".
_MATHS = re.compile(r"(?<!\\)\$\$([^$]+)\$\$|(?<![\\A-Z])\$(?! )((?:\\\$|[^$])+)(?<![ \\])\$(?![0-9])")
_EMPHASIS = re.compile(r"(?<![0-9A-Za-z)*])(\*{1,3})([^*]+)\1")
_SPELLINGS = tuple(
    (re.compile(pattern, re.MULTILINE), plain)
    for pattern, plain in (
        (r"""\A(["'])(.+)\1\.?\Z""", r"\2"),
        (r"\A\$ ([^$]+) \$\Z", r"\1"),
        (r"</?(?:b|i|u|em|strong|code)>", ""),
        (r"\[([^\[\]]+)\]\(https?://[^ ()\[\]]+\)", r"\1"),
        (r"^ ?(?:> (?=[^-0-9.$£€])|[*+] (?=[A-Za-z]))", ""),
        (r"(?<=[0-9])º|\^ ?°", "°"),
        (r"<=", "≤"),
        (r">=", "≥"),
        (r"!=|=\u0338", "≠"),
        (r"\+/-", "±"),
        (r"(?<=[0-9])''", '"'),
    )
)


def plain(text: str) -> str:
    """Folded, with one spelling of each sign."""
    text = _RAISED.sub(lambda run: "^" + run[0].translate(_LOWERED), text).translate(_CHARACTERS)
    text = _EMPHASIS.sub(r"\2", _without_latex(text))
    text = re.sub(" +", " ", text).strip()
    for pattern, spelling in _SPELLINGS:
        text = pattern.sub(spelling, text)
    return re.sub("[ \n]+", " ", WORD.sub(lambda word: fold(word[0]), text)).strip()


def _without_latex(text: str) -> str:
    text = _MATHS.sub(lambda maths: maths[1] or maths[2], text).replace("{,}", ",")
    text = _COMMAND.sub(lambda command: _COMMANDS.get(command[1], command[0]), text)
    for _ in range(_MOST_NESTED):
        text = _STYLED.sub(r"\1", text)
        text = _ARGUMENT.sub(lambda found: found[1] + _grouped(found[2]), text)
        text = _FRACTION.sub(_with_a_slash, text)
    return text


def _with_a_slash(fraction: re.Match[str]) -> str:
    follows_a_whole = re.fullmatch("[0-9]", fraction.string[fraction.start() - 1 : fraction.start()])
    return " " * bool(follows_a_whole) + "/".join(_grouped(p) for p in fraction.groups() if p is not None)


def _grouped(part: str) -> str:
    return part.strip() if _SIMPLE.fullmatch(part.strip()) else f"({part})"
