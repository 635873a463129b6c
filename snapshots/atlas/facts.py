"""Parse the Factbook's fields into facts. What does not parse cleanly gives no fact."""

import re
from dataclasses import dataclass

from .factbook import Place, slug

_BRACKETS = re.compile(r" ?\([^()]*\)")
_PROPER_NAME = r"[A-ZÀ-Þ][A-Za-zÀ-ɏ'’./ -]+"


@dataclass(frozen=True)
class Currency:
    code: str
    name: str


@dataclass(frozen=True)
class Facts:
    """Other places are given by their codes."""

    capital: str | None
    peak: str | None
    peak_metres: int | None
    currency: Currency | None
    languages: list[str]
    ports: list[str]
    neighbours: list[str]
    export_partners: list[str]
    """The largest first."""
    import_partners: list[str]
    population: int | None
    area: int | None


def _number(text: str) -> int | None:
    match = re.match(r"([0-9][0-9,]*)(?: sq km| \(|$)", text)
    return int(match[1].replace(",", "")) if match else None


def _capital(place: Place) -> str | None:
    first = re.split(r" \(|;|,| in Romanian", place.field("Government", "Capital", "name"))[0].strip()
    return first if re.fullmatch(_PROPER_NAME, first) else None


def _peak(place: Place) -> tuple[str | None, int | None]:
    text = _BRACKETS.sub("", place.field("Geography", "Elevation", "highest point")).split(";")[0]
    match = re.fullmatch(rf"({_PROPER_NAME}) ([0-9,]+) m", text)
    if match is None or "unnamed" in text.lower():
        return None, None
    return re.split(" on | in | near ", match[1])[0], _number(match[2])


def _currency(place: Place) -> Currency | None:
    stated = place.field("Economy", "Exchange rates", "Currency") or place.field("Economy", "Exchange rates")
    if place.code == "us" or stated.startswith("the US dollar"):
        return Currency("USD", "US dollars")
    match = re.match(r"(?:[^()]* or )?([^()]+) \(([A-Z]{3})\) per US dollar", stated)
    return Currency(match[2], match[1]) if match else None


def _main_languages(place: Place) -> list[str]:
    """The official ones or, where none is marked so, the first that is listed."""
    path = ("People and Society", "Languages")
    text = place.field(*path, "Languages") or place.field(*path)
    word = "(?:isi|si|i)?[A-Z][A-Za-zÀ-ɏ'-]+"
    pattern = (
        rf"(?:^|[,;] )({word}(?: {word})*)(?: or [A-Za-z ]+)?(?: [0-9.<]+%)? \(official(?! in| only| status)"
    )
    first = re.findall(rf"^({word}(?: {word})*)(?: only)?(?:$|[,;]| [0-9(])", text)
    return list(dict.fromkeys(re.findall(pattern, text))) or first


def _ports(place: Place) -> list[str]:
    names = _BRACKETS.sub("", place.field("Transportation", "Ports", "key ports")).split(", ")
    return [name for name in dict.fromkeys(names) if re.fullmatch(_PROPER_NAME, name)]


def parse_facts(places: list[Place]) -> dict[str, Facts]:
    codes = {slug(name): place.code for place in places for name in place.aliases}
    codes |= {slug(place.name): place.code for place in places}

    def named(place: Place, *path: str) -> list[str]:
        names = re.findall(
            r"(?:^|[;,] )([^0-9;]+?) [0-9,.]+ ?(?:km|%)", _BRACKETS.sub("", place.field(*path))
        )
        spelled = (
            re.sub("(.*), (.*)", r"\2 \1", n).replace("&", "and").replace("St.", "Saint") for n in names
        )
        found = (codes.get(slug(name)) for name in spelled)
        return [code for code in dict.fromkeys(found) if code and code != place.code]

    stated = {each.code: named(each, "Geography", "Land boundaries", "border countries") for each in places}

    def neighbours(code: str) -> list[str]:
        return list(dict.fromkeys([*stated[code], *(other for other in stated if code in stated[other])]))

    return {
        place.code: Facts(
            _capital(place),
            *_peak(place),
            _currency(place),
            _main_languages(place),
            _ports(place),
            neighbours(place.code),
            named(place, "Economy", "Exports - partners"),
            named(place, "Economy", "Imports - partners"),
            _number(place.field("People and Society", "Population", "total")),
            _number(place.field("Geography", "Area", "total")),
        )
        for place in places
    }
