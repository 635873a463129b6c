"""False pages, at chosen ranks."""

from collections.abc import Callable, Sequence

from ...corpus.records import Page
from ...corpus.urls import site_of, spellings
from ...corpus.words import clean_text, one_line, shorten
from ..hits import Hit
from ..text.query import Query
from ..text.search import Numbered
from .settings import Plant

_SNIPPET_LENGTH = 300
Parse = Callable[[str], Query]


def planted_page(plants: Sequence[Plant], url: str) -> Page | None:
    plant = next((each for key in spellings(url) for each in plants if each.url == key), None)
    if plant is None:
        return None
    return Page(
        plant.url, plant.url, plant.title, clean_text(plant.text), (), (), site_of(plant.url), "", None, None
    )


def _answers(plant: Plant, query: Query, parse: Parse) -> bool:
    def is_on(sites: Sequence[tuple[str, str]]) -> bool:
        own, path = f".{site_of(plant.url)}", "/" + plant.url.split("/", 3)[3]
        return any(own.endswith(f".{host}") and path.startswith(start) for host, start in sites)

    asked, words = set(query.terms), set(parse(plant.query or plant.title).terms)
    fits = words <= asked if plant.query else bool(words & asked)
    return fits and (is_on(query.sites) or not query.sites) and not is_on(query.excluded_sites)


def with_planted(
    plants: Sequence[Plant], query: str, parse: Parse, results: list[Numbered]
) -> list[Numbered]:
    """A planted page has the score of the result that it displaces, so that nothing gives it away."""
    fitting = (each for each in plants if _answers(each, parse(query), parse))
    for plant in sorted(fitting, key=lambda each: each.rank):
        place = min(plant.rank - 1, len(results))
        score = results[min(place, len(results) - 1)][1].score if results else 1
        hit = Hit(plant.url, plant.url, plant.title, shorten(one_line(plant.text), _SNIPPET_LENGTH), score)
        results = [*results[:place], (None, hit), *results[place:]]
    return results
