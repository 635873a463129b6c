"""An entity of Wikidata's JSON, as the triples of its best statements."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from ..common.canonical import encodable
from ..common.errors import StillwebError
from ..corpus.readers.rows import Row
from .terms import (
    DESCRIPTION,
    LABEL,
    OWN_PAGE,
    SKOS,
    TYPE,
    WIKIDATA,
    WIKIDATA_PROPERTY,
    XSD,
    Triple,
    iri,
    literal,
)

_FILES = "https://commons.wikimedia.org/wiki/Special:FilePath/"


def is_wikidata(row: Row) -> bool:
    return bool(re.fullmatch("[QP][0-9]+", str(row.get("id")))) and not row.keys().isdisjoint(
        ("claims", "labels")
    )


def wikidata_triples(entity: Row, languages: Sequence[str]) -> list[Triple]:
    try:
        subject = iri(WIKIDATA + entity["id"])
        triples = [
            (subject, iri(name), encodable(value))
            for name, value in (*_names(entity, languages), *_claims(entity))
        ]
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise StillwebError(
            f"{entity['id']} is not as Wikidata writes it ({type(error).__name__}: {error})"
        ) from error
    # Facts are named by the property's other IRI.
    direct = iri(WIKIDATA_PROPERTY + entity["id"])
    return triples + [
        (direct, p, o) for _, p, o in triples if p == iri(LABEL) and entity["id"].startswith("P")
    ]


def _names(entity: Row, languages: Sequence[str]) -> Iterator[tuple[str, str]]:
    labels, descriptions, aliases, sites = (
        entity.get(part) or {} for part in ("labels", "descriptions", "aliases", "sitelinks")
    )
    for language in [each for each in (*languages, "mul") if each in labels] or sorted(labels)[:1]:
        yield LABEL, literal(labels[language]["value"], language)
    for language in languages:
        if language in descriptions:
            yield DESCRIPTION, literal(descriptions[language]["value"], language)
        yield from (
            (SKOS + "altLabel", literal(each["value"], language)) for each in aliases.get(language, [])
        )
        if site := sites.get(f"{language}wiki"):
            yield OWN_PAGE, iri(f"https://{language}.wikipedia.org/wiki/{_in_url(site['title'])}")


def _in_url(title: str) -> str:
    return quote(encodable(title).replace(" ", "_"), safe="/:@!$&'()*+,;=")


def _claims(entity: Row) -> Iterator[tuple[str, str]]:
    for name, statements in (entity.get("claims") or {}).items():
        best = "preferred" if any(each.get("rank") == "preferred" for each in statements) else "normal"
        for snak in (each["mainsnak"] for each in statements if each.get("rank", "normal") == best):
            if value := "datavalue" in snak and _value(
                snak["datavalue"]["type"], snak["datavalue"]["value"], snak.get("datatype")
            ):
                yield from (
                    (predicate, value) for predicate in [WIKIDATA_PROPERTY + name, *[TYPE] * (name == "P31")]
                )


def _value(kind: str, value: Any, datatype: str | None) -> str | None:
    if kind == "wikibase-entityid":
        return iri(
            WIKIDATA
            + (
                value.get("id")
                or f"{'P' if value['entity-type'] == 'property' else 'Q'}{value['numeric-id']}"
            )
        )
    if kind == "time":
        sign, year, month, day = re.findall(r"^([+-]?)0*([0-9]{4,})-(..)-(..)", value["time"])[0]
        parts = [sign.strip("+") + year, month, day][: max(min(value["precision"] - 8, 3), 1)]
        return literal("-".join(parts), datatype=XSD + ("gYear", "gYearMonth", "date")[len(parts) - 1])
    if kind == "quantity":
        return literal(value["amount"].lstrip("+"), datatype=XSD + "decimal")
    if kind == "monolingualtext":
        return literal(value["text"], value["language"])
    if kind == "globecoordinate":
        return literal(f"{value['latitude']}, {value['longitude']}")
    return (
        literal(_FILES + _in_url(value) if datatype == "commonsMedia" else str(value))
        if kind == "string"
        else None
    )
