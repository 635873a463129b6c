"""Load a run's models, and try each once, so that a missing one is one clear error."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from ..agents import Agent, Web
from ..agents.models.base import Backend, Request, Segmenter
from ..agents.models.budget import Budget
from ..agents.models.conventions import UNDECLARED, box_convention
from ..agents.models.hosted.backend import EndpointBackend
from ..agents.models.hosted.vendors import Server, find_server, vendor_named
from ..agents.models.local.profiles import choose_profile, load_segmenter
from ..agents.models.opening import backend_name, load_backend
from ..agents.models.options import ModelOptions
from ..agents.models.relay import RelayBackend
from ..agents.models.reuse import Reusable
from ..agents.registry import prompt_version, settings_by_part
from ..agents.versions import NEWEST, Versions
from ..common.canonical import to_json
from ..common.errors import StillwebError
from ..common.libraries import installed_versions
from ..simulator.storage.probes import probe_picture
from ..tasks.task import Task
from .agents import agent_table, choose_agent, find_agent
from .player import NoModel
from .records import RunHeader
from .scoring.judge import has_judge, strict
from .settings import RunSettings
from .teacher import ORACLE, OracleTeacher, taught_settings

_LIBRARIES = ("stillweb", "torch", "transformers", "llguidance", "pydantic-monty", "pillow", "genai-prices")
_log = logging.getLogger("stillweb")


def _tried_backend(
    role: str,
    profile: str,
    model: str | None,
    server: Server | str | None,
    threads: int | None,
    options: str,
    needs_pictures: bool,
    name: str | None = None,
) -> Backend:
    """`options` are JSON, so that they can key a cache."""
    backend = load_backend(profile, model, server, threads, ModelOptions.model_validate_json(options), name)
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

    agent: Agent
    backend: Backend
    segmenter: Segmenter | None
    header: RunHeader
    """What the run's header says of them."""


def has_model(settings: RunSettings) -> bool:
    return settings.model != "none" and find_agent(settings.agent)[0].needs_model


def backend_of(settings: RunSettings) -> str | None:
    """The name of the back end. None if there is no model, or the oracle speaks for it."""
    is_real = settings.model != ORACLE and has_model(settings)
    return backend_name(settings.model, settings.endpoint, settings.backend) if is_real else None


def _check_repeats(settings: RunSettings, backend: str | None) -> None:
    is_own = settings.agent not in agent_table().built_in and not has_model(settings)
    if settings.repeats > 1 and backend is None and not is_own:
        raise StillwebError("This run has no model to sample, so every repeat would be the same.")
    if settings.repeats > 1 and backend == "local" and settings.temperature == 0:
        raise StillwebError(
            "At temperature 0 this model gives every repeat the same replies. Give --temperature."
        )


def load_cast(
    settings: RunSettings, tasks: Sequence[Task], web: Web, shared: Shared, versions: Versions = NEWEST
) -> Cast:
    name, place = settings.agent, backend_of(settings)
    _check_repeats(settings, place)
    named = settings.model or (None if place == "local" else settings.backend)
    profile = choose_profile(settings.profile, named) if has_model(settings) else "none"
    taught = taught_settings(name) if settings.model == ORACLE else {}
    agent, spec, complete, source = choose_agent(name, {**taught, **settings.agent_settings}, profile, tasks)
    stated = complete.model_dump(mode="json")
    is_native = any(part.get("native_tools") for part in settings_by_part(name, stated).values())
    if is_native and place in (None, "local", "relay"):
        raise StillwebError("native_tools needs a model behind a server, which does the tool calling.")
    backend: Backend = OracleTeacher(name, web) if settings.model == ORACLE else NoModel()
    if place:
        server, options = _agents_server(settings) or settings.endpoint, to_json(dict(settings.model_options))
        has_pictures = any(each.images for each in tasks)
        backend = shared.backend(
            profile, settings.model, server, settings.threads, options.decode(), has_pictures, place
        )
    if spec.needs_search:
        web.source.visible.try_rankers()
    wanted, boxes = {task.asked().wants for task in tasks}, box_convention(backend, settings.boxes)
    if boxes is None and spec.needs_boxes(complete, wanted):
        raise StillwebError(UNDECLARED)
    segments = settings.segmenter is not None or spec.needs_segmenter(complete, wanted)
    segmenter = shared.segmenter(profile, settings.segmenter, settings.threads) if segments else None
    header: RunHeader = {
        "agent": name,
        "agent_settings": stated,
        "agent_source": source,
        "prompt_version": prompt_version(name, versions),
        "profile": profile,
        "model": backend.identity,
        "model_details": backend.details,
        "segmenter": segmenter.identity if segmenter else None,
        "boxes": boxes,
        "libraries": installed_versions(_LIBRARIES),
    }
    return Cast(agent, backend, segmenter, header)


def _agents_server(settings: RunSettings) -> Server | None:
    server = find_server(settings.model, settings.endpoint) if backend_of(settings) == "endpoint" else None
    return server and server.with_key_from(ModelOptions.parse(settings.model_options).key_variable)


def load_judge(settings: RunSettings, shared: Shared) -> Backend | None:
    name, options = settings.judge, dict(settings.judge_options)
    if not has_judge(name, settings.judge_endpoint, settings.strict_judge, bool(options)):
        return None
    # A judge that says where it is, as openai:gpt-5 does, is not sought at the agent's endpoint. But a
    # gateway that takes the agent's name in that form takes the judge's too.
    is_placed = backend_name(name, None) != "local" and not vendor_named(settings.model)
    server = find_server(name, settings.judge_endpoint or (None if is_placed else settings.endpoint))
    server = server and server.as_judge_of(_agents_server(settings))
    judge = shared.judge(name, server, settings.threads, to_json(options).decode())
    return strict(judge) if settings.strict_judge else judge
