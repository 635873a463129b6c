"""A rule-based agent for `level1` questions: no model, real searches. It is a probe for ablations."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from pydantic import Field

from ...common.errors import ToolFault
from ...corpus.colours import COLOURS, MAIN_COLOUR, ZONES, name_pixels
from ...corpus.words import SENTENCE_END, spaced_words
from ...simulator import Hit, Web
from ...simulator.text.terms import ranking_terms, terms_of
from ..episode import Answer, Question, Step, ToolCall, search_call
from ..models.model import Model
from ..settings import AgentSettings

Found = TypeVar("Found")
_NAME = r"[A-ZÀ-Þ][^\s,?.|:()]*(?: (?:(?:and|de|del|du|la|of|the|al|an) ){0,2}[A-ZÀ-Þ][^\s,?.|:()]*)*"
_ONE_SENTENCE = re.compile(r"(?P<ask>.*) of the (?P<picture>\w+) of (?P<clue>.*)\?")
_TWO_SENTENCES = re.compile(r"\w+(?: with)? (?P<clue>.*)\. (?P<ask>.*) of its (?P<picture>\w+)\?")


class Settings(AgentSettings):
    results: int = Field(default=5, ge=1)
    """How many results of each search it reads."""
    retries: int = Field(default=0, ge=0)
    """After a fault or an empty reply."""


class RuleBased:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def __call__(self, question: Question, web: Web, model: Model) -> Answer:
        asked = _TWO_SENTENCES.fullmatch(question.text) or _ONE_SENTENCE.fullmatch(question.text)
        if asked is None:
            return Answer("", "no rule fits")
        hits = self._tried(web.search, asked["clue"])
        model.record(Step("", (search_call(asked["clue"], hits),)))
        name = next((name for hit in hits for name in _names_beside(asked["clue"], hit)), None)
        if name is None:
            return Answer("", "not found")
        query = f"{asked['picture']} of {name}"
        pictures = self._tried(web.search_images, query)
        titles, handles = [each.title for each in pictures], tuple(each.image for each in pictures)
        model.record(
            Step("", (ToolCall("search_images", {"query": query}, {"titles": titles}, images=handles),))
        )
        fitting = [each for each in pictures if spaced_words(each.title) == spaced_words(query)] or pictures
        if not fitting:
            return Answer("", "not found")
        wording = asked["ask"].replace("middle", "centre")
        zone = ZONES[next((zone for zone in ZONES if zone in wording), MAIN_COLOUR)]
        names, _ = name_pixels(web.image(fitting[0].image).resize((100, 100)).crop(zone))
        return Answer(COLOURS[np.bincount(names.ravel()).argmax()])

    def _tried(self, search: Callable[[str, int], list[Found]], query: str) -> list[Found]:
        for _ in range(1 + self._settings.retries):
            try:
                if found := search(query, self._settings.results):
                    return found
            except ToolFault:
                continue
        return []


def _names_beside(clue: str, hit: Hit) -> Iterator[str]:
    """Other names in the sentences that hold the clue's name and its last word before or after that."""
    anchor = re.search(_NAME, clue)
    if anchor is None:
        return
    relation = ranking_terms(terms_of(clue.replace(anchor[0], " ")))[-1:]
    for sentence in SENTENCE_END.split(hit.snippet):
        if anchor[0] in sentence and set(relation) <= set(terms_of(sentence)):
            names = re.findall(_NAME, sentence.replace(anchor[0], "|").removeprefix("The "))
            yield from names
