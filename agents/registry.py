"""Agents by name."""

import importlib
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..corpus.errors import StillwebError, unknown
from ..simulator import Web
from . import direct, interlv, pixel_searcher, rule_based, webwatcher
from .episode import Agent, Answer, Question, Wanted
from .model import Model
from .pixel_searcher.prompts import PROMPT_VERSION as PIXEL_SEARCHER_VERSION

SEARCHING_AGENTS = ("interlv", "pixel-searcher", "webwatcher", "auto", "rule-based")


class _Kind(NamedTuple):
    settings: Any
    """The class, with its `complete`."""
    make: Callable[[Any], Agent]
    prompt_version: int


_WITH_SETTINGS = {
    "interlv": _Kind(interlv.Settings, interlv.InterLV, interlv.PROMPT_VERSION),
    "pixel-searcher": _Kind(pixel_searcher.Settings, pixel_searcher.PixelSearcher, PIXEL_SEARCHER_VERSION),
    "webwatcher": _Kind(webwatcher.Settings, webwatcher.WebWatcher, webwatcher.PROMPT_VERSION),
    "rule-based": _Kind(rule_based.Settings, rule_based.RuleBased, rule_based.VERSION),
}


@dataclass(frozen=True)
class ChosenAgent:
    name: str
    agent: Agent
    settings: dict[str, Any]
    """Complete, so that a replay does not depend on a later release's defaults."""
    prompt_version: int | None

    def needs_boxes(self, wanted: set[Wanted]) -> bool:
        """Must the VLM read or write boxes, for questions that want these things?"""
        settings = pixel_searcher_settings(self.name, self.settings)
        if settings and wanted & {"box", "mask"}:
            return bool(settings["direct_candidate"] or settings["proposals"] == "vlm")
        return self.name == "direct" and bool(wanted - {"text"})

    def needs_segmenter(self, wanted: set[Wanted]) -> bool:
        settings = pixel_searcher_settings(self.name, self.settings)
        if "box" in wanted and settings.get("proposals") == "sam":
            return True
        return "mask" in wanted and (bool(settings) or self.name == "direct")


def pixel_searcher_settings(agent: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Empty if the agent does not use Pixel-Searcher."""
    return settings if agent == "pixel-searcher" else settings["pixel-searcher"] if agent == "auto" else {}


def setting_names(agent: str) -> set[str]:
    if agent in _WITH_SETTINGS:
        return set(_WITH_SETTINGS[agent].settings.model_fields)
    return {"withhold"} if agent == "oracle" else set()


def choose_agent(name: str, settings: Mapping[str, object], profile: str) -> ChosenAgent:
    if kind := _WITH_SETTINGS.get(name):
        complete = kind.settings.complete(settings, profile)
        return ChosenAgent(name, kind.make(complete), complete.model_dump(), kind.prompt_version)
    if name == "auto":
        return _by_task(settings, profile)
    if name != "direct" and ":" not in name:
        raise unknown("agent", name, (*SEARCHING_AGENTS, "direct", "oracle", "module:object"))
    if settings:
        raise StillwebError(f"The agent {name} has no settings, but was given: {', '.join(settings)}.")
    if name == "direct":
        return ChosenAgent(name, direct.direct, {}, direct.PROMPT_VERSION)
    return ChosenAgent(name, _import_agent(name), {}, None)


def _by_task(settings: Mapping[str, Any], profile: str) -> ChosenAgent:
    """A stored run has each agent's complete settings under its name."""
    names = ("interlv", "pixel-searcher")
    if not all(name in names and isinstance(each, Mapping) for name, each in settings.items()):
        raise StillwebError("The agent auto takes no --set. To change a setting, run that agent alone.")
    for_words, for_scenes = parts = [choose_agent(name, settings.get(name, {}), profile) for name in names]

    def agent(question: Question, web: Web, model: Model) -> Answer | str:
        return (for_words if question.wants == "text" else for_scenes).agent(question, web, model)

    version = sum(part.prompt_version or 0 for part in parts)
    return ChosenAgent("auto", agent, {part.name: part.settings for part in parts}, version)


def _import_agent(name: str) -> Agent:
    module, _, attribute = name.partition(":")
    # A console script, unlike `python`, does not look in the working directory.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        agent: Agent = getattr(importlib.import_module(module), attribute)
    except Exception as error:  # The user's module can raise anything.
        raise StillwebError(f"Cannot load the agent {name}: {type(error).__name__}: {error}") from error
    if not callable(agent):
        raise StillwebError(f"The agent {name} must be a callable that takes (question, web, model).")
    return agent
