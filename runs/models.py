"""Load a run's models, and try each once, so that a missing one is one clear error."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from ..agents import Web
from ..agents.models.base import Backend, Request, Segmenter
from ..agents.models.budget import Budget
from ..agents.models.conventions import UNDECLARED, box_convention
from ..agents.models.hosted.backend import EndpointBackend
from ..agents.models.hosted.vendors import Server, find_server, vendor_named
from ..agents.models.local.profiles import choose_profile, load_segmenter
from ..agents.models.opening import is_elsewhere, load_backend
from ..agents.models.options import ModelOptions
from ..agents.models.relay import RelayBackend
from ..agents.models.reuse import Reusable
from ..agents.registry import SEARCHING_AGENTS, ChosenAgent
from ..agents.versions import NEWEST, Versions
from ..common.canonical import to_json
from ..common.errors import StillwebError
from ..simulator.builder.assembly import installed_versions
from ..simulator.storage.probes import probe_picture
from ..tasks.task import Task
from .player import NoModel, agent_for
from .scoring.judge import has_judge, strict
from .settings import RunSettings
from .teacher import ORACLE, OracleTeacher, taught_settings

_LIBRARIES = ("stillweb", "torch", "transformers", "llguidance", "pydantic-monty", "pillow", "genai-prices")
_log = logging.getLogger("stillweb")


def _tried_backend(
    role: str,
    profile: str,
    model: str | None,
    server: Server | None,
    threads: int | None,
    options: str,
    needs_pictures: bool,
) -> Backend:
    """`options` are JSON, so that they can key a cache."""
    backend = load_backend(profile, model, server, threads, ModelOptions.model_validate_json(options))
    shown = (
        f"{name}: {value}" for name, value in backend.details.items() if name not in ("address", "concurrent")
    )
    _log.info("%s %s (%s)", role, backend.identity["name"], ", ".join(shown))
    pictures = (probe_picture().resize((64, 64)),) if role == "Model" else ()
    trial = Request("Say yes.", pictures, 2, None, 0.0, 0)
    if isinstance(backend, EndpointBackend):
        # A whole reply shows whether the model thinks first.
        backend.try_out(replace(trial, max_tokens=64, whole=True), needs_pictures=needs_pictures)
    elif not isinstance(backend, RelayBackend):
        backend.generate(trial)
    return backend


def _tried_segmenter(profile: str, name: str | None, threads: int | None) -> Segmenter:
    segmenter = load_segmenter(profile, name, threads)
    _log.info("Segmenter %s", segmenter.identity["name"])
    segmenter.mask(probe_picture(), (0, 0, 8, 8))
    return segmenter


class Shared:
    """What the runs of one ablation have in common: loaded models, their responses, and a budget."""

    def __init__(self, calls: Reusable | None = None, budget: Budget | None = None) -> None:
        self.calls, self.budget = calls, budget
        self.backend = lru_cache(maxsize=1)(partial(_tried_backend, "Model"))
        self.judge = lru_cache(maxsize=1)(partial(_tried_backend, "Judge", "gpu", needs_pictures=False))
        self.segmenter = lru_cache(maxsize=1)(_tried_segmenter)


@dataclass(frozen=True)
class Cast:
    """The agent of a run, with its models."""

    profile: str
    agent: ChosenAgent
    backend: Backend
    segmenter: Segmenter | None
    boxes: str | None

    def described(self) -> dict[str, Any]:
        """For the run's header."""
        return {
            "agent": self.agent.name,
            "agent_settings": self.agent.settings,
            "agent_source": self.agent.source,
            "prompt_version": self.agent.prompt_version,
            "profile": self.profile,
            "model": self.backend.identity,
            "model_details": self.backend.details,
            "segmenter": self.segmenter.identity if self.segmenter else None,
            "boxes": self.boxes,
            "libraries": installed_versions(_LIBRARIES),
        }


def has_model(settings: RunSettings) -> bool:
    return settings.agent not in ("oracle", "rule-based") and settings.model != "none"


def _check_repeats(settings: RunSettings) -> None:
    is_own = ":" in settings.agent and not has_model(settings)
    if (
        settings.repeats == 1
        or is_own
        or (has_model(settings) and is_elsewhere(settings.model, settings.endpoint))
    ):
        return
    if not has_model(settings) or settings.model == ORACLE:
        raise StillwebError("This run has no model to sample, so every repeat would be the same.")
    if settings.temperature == 0:
        raise StillwebError(
            "At temperature 0 this model gives every repeat the same replies. Give --temperature."
        )


def load_cast(
    settings: RunSettings, tasks: Sequence[Task], web: Web, shared: Shared, versions: Versions = NEWEST
) -> Cast:
    _check_repeats(settings)
    profile = choose_profile(settings.profile, settings.model) if has_model(settings) else "none"
    taught = taught_settings(settings.agent) if settings.model == ORACLE else {}
    agent = agent_for(settings.agent, {**taught, **settings.agent_settings}, profile, tasks, versions)
    server = _agents_server(settings)
    if agent.calls_tools_natively() and server is None:
        raise StillwebError("native_tools needs a model behind a server, which does the tool calling.")
    backend: Backend = NoModel()
    if settings.model == ORACLE:
        backend = OracleTeacher(settings.agent, web)
    elif has_model(settings):
        options, has_pictures = (
            to_json(dict(settings.model_options)).decode(),
            any(each.images for each in tasks),
        )
        backend = shared.backend(profile, settings.model, server, settings.threads, options, has_pictures)
    if settings.agent in SEARCHING_AGENTS:
        web.source.visible.try_rankers()
    wanted, boxes = {task.asked().wants for task in tasks}, box_convention(backend, settings.boxes)
    if boxes is None and agent.needs_boxes(wanted):
        raise StillwebError(UNDECLARED)
    segments = settings.segmenter is not None or agent.needs_segmenter(wanted)
    segmenter = shared.segmenter(profile, settings.segmenter, settings.threads) if segments else None
    return Cast(profile, agent, backend, segmenter, boxes)


def _agents_server(settings: RunSettings) -> Server | None:
    server = find_server(settings.model, settings.endpoint) if has_model(settings) else None
    return server and server.with_key_from(ModelOptions.parse(settings.model_options).key_variable)


def load_judge(settings: RunSettings, shared: Shared) -> Backend | None:
    name, options = settings.judge, dict(settings.judge_options)
    if not has_judge(name, settings.judge_endpoint, settings.strict_judge, bool(options)):
        return None
    # A judge that says where it is, as openai:gpt-5 does, is not sought at the agent's endpoint. But a
    # gateway that takes the agent's name in that form takes the judge's too.
    is_placed = is_elsewhere(name, None) and not vendor_named(settings.model)
    server = find_server(name, settings.judge_endpoint or (None if is_placed else settings.endpoint))
    server = server and server.as_judge_of(_agents_server(settings))
    judge = shared.judge(name, server, settings.threads, to_json(options).decode())
    return strict(judge) if settings.strict_judge else judge
