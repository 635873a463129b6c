"""Numbers in a plain, folded answer, each in one spelling for its value."""

import re
from fractions import Fraction

_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_GROUPED = "|".join(
    (
        *(f"[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}}){{1,12}}" for separator in ", '"),
        "[1-9][0-9]?(?:,[0-9]{2}){1,6},[0-9]{3}",
    )
)
NUMBER = (
    r"(?P<dotted>[0-9]+(?:\.[0-9]+){2,})"
    rf"|(?:(?P<whole>(?:{_GROUPED})(?![0-9]|,[0-9]|/[0-9])|[0-9]+)|(?<![a-z.])(?=\.[0-9]))"
    r"(?:\.(?P<decimals>[0-9]+))?"
    r"(?:(?:e| ?[x×*] ?10\^)(?P<power>[-+]?[0-9]{1,3})(?![0-9a-z]|\.[0-9])"
    rf"| (?P<scale>{'|'.join(_SCALES)})(?![a-z]))?"
)
_TENTH_VERSION = re.compile(r"[1-9][0-9]?\.10")
_FRACTION = re.compile(r"(-?[0-9]{1,9}) ?/ ?([1-9][0-9]{0,8})\.?")
_DECIMAL = re.compile(r"(-?[0-9]{0,9}\.[0-9]{1,18})\.?")


def canonical(number: re.Match[str], follows_a_word: bool, is_alone: bool) -> str:
    """Digits and a power of ten. A code or a version keeps the zeros that a quantity can lose."""
    if number["dotted"]:
        return number["dotted"]
    whole, decimals = re.sub("[, ']", "", number["whole"] or ""), number["decimals"] or ""
    if len(whole) > 2 and whole.startswith("0"):
        return number[0]
    is_version = follows_a_word or (is_alone and _TENTH_VERSION.fullmatch(number[0]))
    if is_version and decimals.endswith("0") and decimals.strip("0"):
        return number[0]
    digits = (whole + decimals).lstrip("0")
    kept = digits.rstrip("0")
    power = int(number["power"] or _SCALES.get(number["scale"], 0)) - len(decimals) + len(digits) - len(kept)
    return f"{kept}e{power}" if kept else "0"


def is_its_decimal(fraction: str, decimal: str) -> bool:
    """As 0.5 is of 1/2. Two fractions are not compared by value, since 3/4 time is not 6/8."""
    parts, number = _FRACTION.fullmatch(fraction), _DECIMAL.fullmatch(decimal)
    return bool(parts and number and Fraction(int(parts[1]), int(parts[2])) == Fraction(number[1]))
