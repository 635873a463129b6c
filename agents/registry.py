"""Agents by name."""

import importlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..corpus.errors import StillwebError, unknown
from . import direct, interlv, pixel_searcher
from .episode import Agent, Wanted
from .pixel_searcher.prompts import PROMPT_VERSION as PIXEL_SEARCHER_VERSION


@dataclass(frozen=True)
class ChosenAgent:
    name: str
    agent: Agent
    settings: dict[str, Any]
    """Complete, so that a replay does not depend on a later release's defaults."""
    prompt_version: int | None

    def needs_boxes(self, wanted: set[Wanted]) -> bool:
        """Must the VLM read or write boxes, for questions that want these things?"""
        if self.name == "pixel-searcher" and wanted & {"box", "mask"}:
            return bool(self.settings["direct_candidate"] or self.settings["proposals"] == "vlm")
        return self.name == "direct" and bool(wanted - {"text"})

    def needs_segmenter(self, wanted: set[Wanted]) -> bool:
        if self.name == "pixel-searcher" and "box" in wanted and self.settings["proposals"] == "sam":
            return True
        return self.name in ("direct", "pixel-searcher") and "mask" in wanted


def choose_agent(name: str, settings: Mapping[str, object], profile: str) -> ChosenAgent:
    if name == "interlv":
        complete = interlv.Settings.complete(settings, profile)
        return ChosenAgent(name, interlv.InterLV(complete), complete.model_dump(), interlv.PROMPT_VERSION)
    if name == "pixel-searcher":
        chosen = pixel_searcher.Settings.complete(settings, profile)
        return ChosenAgent(
            name, pixel_searcher.PixelSearcher(chosen), chosen.model_dump(), PIXEL_SEARCHER_VERSION
        )
    if name != "direct" and ":" not in name:
        raise unknown("agent", name, ("interlv", "pixel-searcher", "direct", "oracle", "module:object"))
    if settings:
        raise StillwebError(f"The agent {name} has no settings, but was given: {', '.join(settings)}.")
    if name == "direct":
        return ChosenAgent(name, direct.direct, {}, direct.PROMPT_VERSION)
    return ChosenAgent(name, _import_agent(name), {}, None)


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
