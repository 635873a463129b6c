"""The pages of the atlas, written as Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ...corpus.records import Document, ImageReference, Link
from ..world import front_page, listed
from .factbook import Place, slug
from .facts import Facts


@dataclass
class Thing:
    """An entity, and the draft of its page."""

    kind: str
    key: str
    label: str
    url: str
    """The page that is about it or, for a port, mentions it."""
    places: list[Place] = field(default_factory=list)

    @property
    def link(self) -> Link:
        return Link(self.url, self.label)


def place_url(site: str, place: Place) -> str:
    return f"https://{site}.atlas.test/{slug(place.name)}"


def page(
    url: str, title: str, blocks: Iterable[str], links: Iterable[Link], flag_of: tuple[str, str] | None = None
) -> Document:
    text = "\n\n".join(filter(None, blocks))
    images = (ImageReference((flag_of[1],), f"Flag of {flag_of[0]}"),) if flag_of else ()
    distinct = tuple({link.url: link for link in links if link.url != url}.values())
    return Document(url, url, title, text, text.encode(), "text/markdown", distinct, images, language="en")


def _sections(place: Place, part: str, names: Sequence[str]) -> Iterator[str]:
    for name in names:
        if paragraphs := place.prose(part, name):
            yield f"## {name}"
            yield from paragraphs


_GOVERNMENT = ("Country name", "Government type", "Dependency status", "Independence", "National holiday")
_PEOPLE = ("Nationality", "Ethnic groups", "Languages", "Religions", "Major urban areas - population")
_GEOGRAPHY = (
    "Location",
    "Area - comparative",
    "Land boundaries",
    "Coastline",
    "Climate",
    "Terrain",
    "Elevation",
    "Natural resources",
    "Major rivers (by length in km)",
    "Natural hazards",
    "Geography - note",
)
_ECONOMY = (
    "Economic overview",
    "Agricultural products",
    "Industries",
    "Exports - partners",
    "Exports - commodities",
    "Imports - partners",
    "Imports - commodities",
)


@dataclass
class PlacePages:
    """The pages about one place, each on its own site."""

    place: Place
    facts: Facts
    things: list[Thing]
    all_places: dict[str, Place]
    flag_url: str | None

    def __iter__(self) -> Iterator[Document]:
        yield from (self._profile(), self._geography(), self._trade())
        if self.flag_url:
            blocks = [f"This is the flag of {self.place.name}."]
            yield page(
                place_url("flags", self.place),
                f"Flag of {self.place.name}",
                blocks,
                self._links(),
                self._flag,
            )

    @property
    def _flag(self) -> tuple[str, str] | None:
        return (self.place.name, self.flag_url) if self.flag_url else None

    def _labels(self, kind: str) -> list[str]:
        return [thing.label for thing in self.things if thing.kind == kind]

    def _sentence(self, one: str, several: str, names: Sequence[str]) -> str:
        if not names:
            return ""
        subject = (
            f"The {one} of {self.place.name} is"
            if len(names) == 1
            else f"The {several} of {self.place.name} are"
        )
        return f"{subject} {listed(names)}."

    def _names(self, codes: Sequence[str]) -> list[str]:
        return [self.all_places[code].name for code in codes]

    def _links(self, *kinds: str, site: str = "", codes: Sequence[str] = ()) -> list[Link]:
        name = self.place.name
        own = {"countries": name, "geography": f"Geography of {name}", "trade": f"Economy of {name}"}
        own |= {"flags": f"Flag of {name}"} if self.flag_url else {}
        return [
            *(Link(place_url(each, self.place), text) for each, text in own.items()),
            *(thing.link for thing in self.things if thing.kind in kinds),
            *(Link(place_url(site, self.all_places[code]), self.all_places[code].name) for code in codes),
        ]

    def _profile(self) -> Document:
        place, population = self.place, self.facts.population
        lead = [
            f"{place.name} is a country or territory in {place.region}.",
            self._sentence("capital", "", self._labels("City")),
            self._sentence("main language", "main languages", self._labels("Language")),
            self._sentence("population", "", [f"{population:,}"] if population else []),
        ]
        blocks = [
            " ".join(filter(None, lead)),
            *_sections(place, "Introduction", ["Background"]),
            *_sections(place, "Government", _GOVERNMENT),
            *_sections(place, "People and Society", _PEOPLE),
        ]
        links = self._links("City", "Language", "Region")
        return page(place_url("countries", place), place.name, blocks, links, self._flag)

    def _geography(self) -> Document:
        place, facts = self.place, self.facts
        peak = [f"{facts.peak}, at {facts.peak_metres:,} m"] if facts.peak else []
        lead = [
            f"{place.name} borders {listed(self._names(facts.neighbours))}." if facts.neighbours else "",
            self._sentence("highest point", "", peak),
            self._sentence("area", "", [f"{facts.area:,} sq km"] if facts.area else []),
        ]
        blocks = [" ".join(filter(None, lead)), *_sections(place, "Geography", _GEOGRAPHY)]
        links = self._links("Peak", "Region", site="geography", codes=facts.neighbours)
        return page(place_url("geography", place), f"Geography of {place.name}", blocks, links)

    def _trade(self) -> Document:
        place, facts = self.place, self.facts
        lead = [
            self._sentence("currency", "", self._labels("Currency")),
            self._sentence("main export partner", "", self._names(facts.export_partners[:1])),
            self._sentence("main import partner", "", self._names(facts.import_partners[:1])),
            self._sentence("key port", "key ports", self._labels("Port")),
        ]
        blocks = [" ".join(filter(None, lead)), *_sections(place, "Economy", _ECONOMY)]
        if not any(blocks):
            blocks = [f"No economic activity is recorded for {place.name}."]
        links = self._links("Currency", site="trade", codes=facts.export_partners + facts.import_partners)
        return page(place_url("trade", place), f"Economy of {place.name}", blocks, links)


def thing_page(thing: Thing, facts: dict[str, Facts]) -> Document:
    places, first = listed(place.name for place in thing.places), thing.places[0]
    blocks = {
        "City": [f"{thing.label} is the capital of {places}.", *first.prose("Government", "Capital")[1:]],
        "Peak": [
            f"{thing.label} is the highest point of {places}. "
            f"It reaches {facts[first.code].peak_metres or 0:,} m."
        ],
        "Currency": [f"{thing.label} ({thing.key.upper()}): the currency of {places}."],
        "Language": [f"{thing.label} is a main language of {places}."],
        "Region": [f"The region {thing.label} holds {places}."],
    }[thing.kind]
    links = (Link(place_url("countries", place), place.name) for place in thing.places)
    return page(thing.url, f"{thing.label} ({thing.kind.lower()})", blocks, links)


def front_pages(pages: Sequence[Document]) -> Iterator[Document]:
    titles = {
        "countries": "Countries of the world",
        "flags": "Flag gallery",
        "gazetteer": "Gazetteer of capitals and languages",
        "geography": "World geography",
        "trade": "World trade",
    }
    fronts = {f"https://{site}.atlas.test/": title for site, title in titles.items()}
    return (front_page(url, fronts, pages, "en") for url in fronts)
