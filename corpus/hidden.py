"""The part of a snapshot that only task makers read: what pictures show, and pictures for questions.

`Web` and the graph never open it, and it is no part of the snapshot's id.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from ..common.canonical import to_json
from .tables import Table, write_table


@dataclass(frozen=True)
class VisualFact:
    entity: str
    image: str
    """The handle of the picture on the web that shows it."""
    attribute: str
    value: str
    origin: str
    """Who says so: "pixels", or the name of a source."""


@dataclass(frozen=True)
class QuestionPicture:
    """Another picture of an entity, which is not on the web."""

    entity: str
    original: bytes


def write_hidden(snapshot: Path, facts: Iterable[VisualFact], pictures: Iterable[QuestionPicture]) -> None:
    ordered = sorted(pictures, key=lambda picture: (picture.entity, picture.original))
    write_table(snapshot / "hidden/facts", sorted(to_json(asdict(fact)) for fact in facts))
    write_table(snapshot / "hidden/picture_entities", (picture.entity.encode() for picture in ordered))
    write_table(snapshot / "hidden/pictures", (picture.original for picture in ordered))


def visual_facts(snapshot: Path) -> list[VisualFact]:
    facts = Table(snapshot / "hidden/facts")
    return [VisualFact(**facts.json(number)) for number in range(len(facts))]


def question_pictures(snapshot: Path, entity: str) -> list[bytes]:
    pictures = Table(snapshot / "hidden/pictures")
    return [pictures[row] for row in Table(snapshot / "hidden/picture_entities").equal_to(entity.encode())]
