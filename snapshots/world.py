"""What a built-in world's generator gives to the builder."""

from dataclasses import dataclass, field

from ..corpus.hidden import QuestionPicture, VisualFact
from ..corpus.records import Document, PictureFile
from ..kg.terms import Triple


@dataclass
class WorldSource:
    name: str
    licence: str
    credit: str
    records: list[Document | PictureFile] = field(default_factory=list)


@dataclass
class World:
    sources: list[WorldSource]
    triples: list[Triple]
    visual_facts: list[VisualFact]
    question_pictures: list[QuestionPicture]
