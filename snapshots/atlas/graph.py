"""The entities of the atlas, and the triples between them."""

from collections.abc import Iterator

from ...kg.terms import FOAF, SCHEMA, SKOS, Triple, iri, literal
from ..world import Vocabulary, integer
from .factbook import Place, slug
from .facts import Facts
from .sites import Thing, place_url

NAMESPACE = "https://atlas.test/"
_TERMS = Vocabulary(NAMESPACE)
_OWN_PAGE, _MENTION = iri(FOAF + "isPrimaryTopicOf"), iri(SCHEMA + "subjectOf")
_FOLDERS = {
    "City": "gazetteer.atlas.test/cities",
    "Language": "gazetteer.atlas.test/languages",
    "Peak": "geography.atlas.test/peaks",
    "Region": "geography.atlas.test/regions",
    "Currency": "trade.atlas.test/currencies",
}
_RELATIONS = {
    "City": "capital",
    "Language": "main language",
    "Peak": "highest point",
    "Region": "region",
    "Currency": "currency",
    "Port": "key port",
}


def place_iri(place: Place) -> str:
    return f"{NAMESPACE}country/{slug(place.name)}"


def collect_things(places: list[Place], facts: dict[str, Facts]) -> dict[str, list[Thing]]:
    """For each place, its capital, peak and so on. Places share a thing whose key is the same."""
    things: dict[tuple[str, str], Thing] = {}
    by_place: dict[str, list[Thing]] = {}
    for place in places:
        own = facts[place.code]
        named = [
            ("Region", place.region, place.region),
            *(("Language", language, language) for language in own.languages),
            *(("Port", f"{port} {place.name}", port) for port in own.ports),
        ]
        named += [("City", f"{own.capital} {place.name}", own.capital)] if own.capital else []
        named += [("Peak", f"{own.peak} {own.peak_metres}", own.peak)] if own.peak else []
        named += [("Currency", own.currency.code, own.currency.name)] if own.currency else []
        for kind, name, label in named:
            key = slug(name)
            url = f"https://{_FOLDERS[kind]}/{key}" if kind in _FOLDERS else place_url("trade", place)
            thing = things.setdefault((kind, key), Thing(kind, key, label, url))
            thing.places.append(place)
            by_place.setdefault(place.code, []).append(thing)
    return by_place


def _entity(subject: str, kind: str, label: str) -> Iterator[Triple]:
    return _TERMS.entity(subject, kind, "country or territory" if kind == "Country" else kind.lower(), label)


def place_triples(
    place: Place, facts: Facts, things: list[Thing], places: dict[str, Place], flag_url: str | None
) -> Iterator[Triple]:
    subject = iri(place_iri(place))
    yield from _entity(subject, "Country", place.name)
    yield from ((subject, iri(SKOS + "altLabel"), literal(alias, "en")) for alias in place.aliases)
    yield subject, _OWN_PAGE, iri(place_url("countries", place))
    yield from ((subject, _MENTION, iri(place_url(site, place))) for site in ("geography", "trade"))
    if flag_url:
        yield subject, _MENTION, iri(place_url("flags", place))
        yield from _TERMS.statement(subject, "flag", iri(flag_url))
    for relation, number in (("population", facts.population), ("area in square kilometres", facts.area)):
        if number:
            yield from _TERMS.statement(subject, relation, integer(number))
    for relation, codes in (
        ("borders", facts.neighbours),
        ("main export partner", facts.export_partners[:1]),
        ("main import partner", facts.import_partners[:1]),
    ):
        for code in codes:
            yield from _TERMS.statement(subject, relation, iri(place_iri(places[code])))
    for thing in things:
        other = iri(f"{NAMESPACE}{thing.kind.lower()}/{thing.key}")
        yield from _entity(other, thing.kind, thing.label)
        yield other, _MENTION if thing.kind == "Port" else _OWN_PAGE, iri(thing.url)
        yield from _TERMS.statement(subject, _RELATIONS[thing.kind], other)
        if thing.kind == "Peak" and facts.peak_metres:
            yield from _TERMS.statement(other, "elevation in metres", integer(facts.peak_metres))
