"""Other forms of a name, by rules of English and of place names that hold in any graph."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...corpus.words import folded_words


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


@dataclass(frozen=True)
class _Family:
    """Things whose names come with or without a word that only says what they are."""

    kinds: frozenset[str]
    """Words in the name of their type."""
    before: frozenset[str]
    after: frozenset[str]
    usual: tuple[str, ...] = ()
    """How English completes the bare name."""


_FAMILIES = (
    _Family(
        _listed("peak mountain summit volcano point"),
        _listed(
            "mount mt mont monts monte cerro pico pic pik nevado volcan morne gora hora jabal jebel djebel "
            "kuh gunung bukit doi phu phnum phnom foho puncak qullai"
        ),
        _listed("peak mountain volcano massif hill san shan dagi dag"),
        ("Mount {}",),
    ),
    _Family(
        _listed("port seaport harbor harbour"),
        frozenset(),
        _listed("port harbor harbour harbors harbours terminal ko hang gang havn"),
        ("Port of {}", "{} Port", "{} Harbour", "{} Harbor"),
    ),
    _Family(_listed("river"), _listed("river rio"), _listed("river"), ("{} River", "River {}")),
    _Family(_listed("lake"), _listed("lake lac lago loch"), _listed("lake"), ("Lake {}",)),
    _Family(_listed("island"), _listed("island isla ile pulau"), _listed("island atoll"), ("{} Island",)),
    _Family(_listed("ocean sea"), frozenset(), _listed("ocean sea")),
    _Family(_listed("desert"), frozenset(), _listed("desert"), ("{} Desert",)),
    _Family(_listed("city capital town"), frozenset(), _listed("city")),
    _Family(_listed("language"), frozenset(), _listed("language"), ("{} language",)),
    _Family(_listed("country"), frozenset(), frozenset()),
)
_GENERIC = _listed(
    "the a an new old great grand big little high upper lower central north south east west northern "
    "southern eastern western red blue green white black yellow blanc town road main royal national "
    "international oil marine offshore industrial united saint st san santa "
    # Units of money that several countries have, or had.
    "dollar pound franc peso dinar dirham rupee shilling rial riyal lira ruble rouble crown krone krona "
    "koruna mark guilder florin escudo won manat kwacha leu som real cent money currency"
).union(*(family.before | family.after | family.kinds for family in _FAMILIES))
# Plurals that English has borrowed or kept, as its dictionaries list them.
_IRREGULAR = dict(
    pair.split(":")
    for pair in _listed(
        "kroner:krone kronor:krona kronur:krona krooni:kroon koruny:koruna zlotych:zloty lei:leu leva:lev "
        "leke:lek litai:litas lati:lats lire:lira markkaa:markka maloti:loti emalangeni:lilangeni "
        "meticais:metical reais:real colones:colon quetzales:quetzal soles:sol bolivares:bolivar "
        "pence:penny people:person men:man women:woman children:child geese:goose mice:mouse"
    )
)
_ALTERNATIVES = re.compile(r"([^/]{4,})/([^/]{4,})")
_BRACKETED = re.compile(r" \([^()]*\)")
_STYLED = re.compile(
    r"(?:Port|Puerto|Porto|City|(?:\S+ ){0,2}(?:Republic|Kingdom|States)) (?:of|d[aeio]|del) (.+)"
)
_PARTICLES = re.compile(r"^(?:[a-z]{1,3} )+")
_ADJECTIVE = re.compile(r"(an|ish|ese|ic|ine|ch|ss)$")


def is_generic(name: str) -> bool:
    """Does it only say what sort of thing is meant?"""
    return all(word in _GENERIC or _singular(word) in _GENERIC for word in folded_words(name))


def forms_of(name: str, kinds: Sequence[str]) -> list[str]:
    """The name, then its other forms. `kinds` are the names of the thing's types."""
    words = {word for kind in kinds for word in folded_words(kind)}
    family = next((each for each in _FAMILIES if each.kinds & words), None)
    names = [name, _BRACKETED.sub("", name)]
    if (family or "currency" in words) and (either := _ALTERNATIVES.fullmatch(names[-1])):
        names = [name, *(part.strip() for part in either.groups())]
    if family:
        names += [form for each in names if "/" not in each for form in _in_family(each, family)]
    else:
        names += [form for each in names if "/" not in each for form in _in_each_number(each)]
    if re.fullmatch(r"[^\s-]+-[a-z]+", name):
        names.append(name.replace("-", ""))
    # The singular of "dollars" says no less than the name does.
    return list(dict.fromkeys(each for each in names if is_generic(name) or not is_generic(each)))


def _in_family(name: str, family: _Family) -> Iterator[str]:
    styled = _STYLED.fullmatch(name)
    core = styled[1].removeprefix("the ") if styled and not is_generic(styled[1]) else name
    while (shorter := _without_generic_word(core, family)) and not is_generic(shorter):
        yield (core := shorter)
    yield core
    if not any(map(is_generic, folded_words(core))):
        yield from (form.format(core) for form in family.usual)


def _without_generic_word(name: str, family: _Family) -> str:
    first, *rest = re.split("[ -]", name, maxsplit=1)
    if rest and "".join(folded_words(first)) in family.before:
        return _PARTICLES.sub("", rest[0])
    cut = max(name.rfind(" "), name.rfind("-"))
    return name[:cut] if cut > 0 and "".join(folded_words(name[cut:])) in family.after else ""


def _in_each_number(name: str) -> list[str]:
    """Only a common noun, which has no capital, changes its number: the Andes are no Ande."""
    start, space, noun = name.rpartition(" ")
    if not (noun.islower() and noun[-1].isalpha() and len(noun) >= 3):
        return []
    singular = _singular(noun)
    plural = singular + ("es" if singular.endswith(("s", "x", "z", "ch", "sh")) else "s")
    plural = plural if noun in _IRREGULAR else re.sub("(?<=[^aeou])ys$", "ies", plural)
    return [start + space + each for each in (singular, plural)]


def _singular(noun: str) -> str:
    if noun in _IRREGULAR or noun.endswith(("ss", "us", "ics", "series", "species")) or len(noun) < 4:
        return _IRREGULAR.get(noun, noun)
    return re.sub("(?:(?<=ss)|(?<=x)|(?<=[cs]h))es$|s$", "", re.sub("(?<=..)ies$", "y", noun))


def money_forms(name: str, users: Sequence[str], adjectives: Sequence[str]) -> list[str]:
    """A currency's unit with and without its owner, unless the unit alone is generic.

    `users` are the places that use it, and `adjectives` words that may describe them, such as "Japanese".
    """
    owner, _, unit = name.rpartition(" ")
    if not unit.islower() or "/" in name:
        return []
    units = _in_each_number(unit)
    if not owner:
        owners = [each for place in users if len(users) == 1 for each in _describing(place, adjectives)]
        return [f"{each} {form}" for each in owners for form in dict.fromkeys([unit, *units])]
    if is_generic(unit):
        return []
    initials = {word[:2] for place in users for word in folded_words(place)}
    # "Renminbi" names the money itself, where "Indonesian" only says whose it is.
    is_a_name = bool(users) and owner.istitle() and " " not in owner and not _ADJECTIVE.search(owner)
    return [unit, *units, *[owner] * (is_a_name and "".join(folded_words(owner))[:2] not in initials)]


def _describing(place: str, adjectives: Sequence[str]) -> list[str]:
    place = place.removeprefix("The ")
    regular = [f"{place}n"] if re.search("[^mn]a$", place) else [f"{place}i"] * place.endswith(("stan", "sh"))
    return [place, *regular, *(each for each in adjectives if each[:3] == place[:3] and " " not in each)]
