"""Agents by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..common.errors import StillwebError, unknown
from ..simulator import Web
from . import interlv, pixel_searcher, webwatcher
from .baselines import direct, rule_based
from .episode import Agent, Answer, Question, Wanted
from .models.model import Model
from .own_source import Source, import_agent
from .versions import NEWEST, Versions

SEARCHING_AGENTS = ("interlv", "pixel-searcher", "webwatcher", "auto", "rule-based")


class _Kind(NamedTuple):
    settings: Any
    """The class, with its `complete`."""
    make: Callable[[Any], Agent]


_WITH_SETTINGS = {
    "interlv": _Kind(interlv.Settings, interlv.InterLV),
    "pixel-searcher": _Kind(pixel_searcher.Settings, pixel_searcher.PixelSearcher),
    "webwatcher": _Kind(webwatcher.Settings, webwatcher.WebWatcher),
    "rule-based": _Kind(rule_based.Settings, rule_based.RuleBased),
}


@dataclass(frozen=True)
class ChosenAgent:
    name: str
    agent: Agent
    settings: dict[str, Any]
    """Complete, so that a replay does not depend on a later release's defaults."""
    prompt_version: int | None
    source: Source = field(default_factory=dict)
    """Of a user's agent."""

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

    def calls_tools_natively(self) -> bool:
        return bool(self.settings.get("native_tools") or self.settings.get("interlv", {}).get("native_tools"))


def pixel_searcher_settings(agent: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Empty if the agent does not use Pixel-Searcher."""
    return settings if agent == "pixel-searcher" else settings["pixel-searcher"] if agent == "auto" else {}


def setting_names(agent: str) -> set[str]:
    if agent in _WITH_SETTINGS:
        return set(_WITH_SETTINGS[agent].settings.model_fields)
    return {"withhold"} if agent == "oracle" else set()


def choose_agent(
    name: str, settings: Mapping[str, object], profile: str, versions: Versions = NEWEST
) -> ChosenAgent:
    if kind := _WITH_SETTINGS.get(name):
        complete = kind.settings.complete(settings, profile)
        version = rule_based.VERSION if name == "rule-based" else versions[name]
        return ChosenAgent(name, kind.make(complete), complete.model_dump(), version)
    if name == "auto":
        return _by_task(settings, profile, versions)
    if name != "direct" and ":" not in name:
        raise unknown("agent", name, (*SEARCHING_AGENTS, "direct", "oracle", "module:object"))
    if settings:
        raise StillwebError(f"The agent {name} has no settings, but was given: {', '.join(settings)}.")
    if name == "direct":
        return ChosenAgent(name, direct.direct, {}, versions[name])
    own, source = import_agent(name)

    def agent(question: Question, web: Web, model: Model) -> Answer | str:
        answer = own(question, web, model)
        model._check_last_reply()
        return answer

    return ChosenAgent(name, agent, {}, None, source)


def _by_task(settings: Mapping[str, Any], profile: str, versions: Versions) -> ChosenAgent:
    """A stored run has each agent's complete settings under its name."""
    names = ("interlv", "pixel-searcher")
    if not all(name in names and isinstance(each, Mapping) for name, each in settings.items()):
        raise StillwebError("The agent auto takes no --set. To change a setting, run that agent alone.")
    for_words, for_scenes = parts = [choose_agent(n, settings.get(n, {}), profile, versions) for n in names]

    def agent(question: Question, web: Web, model: Model) -> Answer | str:
        return (for_words if question.wants == "text" else for_scenes).agent(question, web, model)

    version = sum(part.prompt_version or 0 for part in parts)
    return ChosenAgent("auto", agent, {part.name: part.settings for part in parts}, version)
