"""False pages, at chosen ranks."""

from collections.abc import Callable, Sequence

import numpy as np

from ...corpus.records import Page
from ...corpus.urls import site_of, spellings
from ...corpus.words import clean_text, one_line, shorten
from ..hits import Hit
from ..text.clauses import AllOf, Dated, Not, OnSite, Test, Words, is_only_words, satisfying
from ..text.matching import url_pattern
from ..text.query import Query
from ..text.search import Numbered
from ..text.spelling import terms_of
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


def _passes(plant: Plant, test: Test) -> bool:
    match test:
        case OnSite(host, start):
            path = "/" + plant.url.split("/", 3)[3]
            return f".{site_of(plant.url)}".endswith(f".{host}") and path.startswith(start)
        case Words(text, in_title):
            fields = (plant.title,) if in_title else (plant.title, plant.text)
            return any(_spaced_terms(text) in _spaced_terms(field) for field in fields)
        case Dated():
            return False
    return bool(url_pattern(test).search(plant.url.encode().lower()))


def _spaced_terms(text: str) -> str:
    return f" {' '.join(terms_of(text))} "


def _is_allowed(plant: Plant, query: Query) -> bool:
    """Phrases and excluded words do not keep a planted page away, and the other operators do."""
    if not query.clauses:
        is_on = any(_passes(plant, OnSite(*site)) for site in query.sites) or not query.sites
        return is_on and not any(_passes(plant, OnSite(*site)) for site in query.excluded_sites)
    clauses = (
        each for each in query.clauses if not is_only_words(each.clause if isinstance(each, Not) else each)
    )
    return bool(
        satisfying(AllOf(tuple(clauses)), np.ones(1, bool), lambda test, among: among & _passes(plant, test))
    )


def _answers(plant: Plant, query: Query, parse: Parse) -> bool:
    asked, words = set(query.terms), set(parse(plant.query or plant.title).terms)
    fits = words <= asked if plant.query else bool(words & asked)
    return fits and _is_allowed(plant, query)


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
