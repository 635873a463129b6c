"""Load a run's models, and try each once, so that a missing one is one clear error."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..agents import Web
from ..agents.models.base import Backend, Request, Segmenter
from ..agents.models.conventions import UNDECLARED, box_convention
from ..agents.models.opening import load_backend
from ..agents.models.profiles import choose_profile, load_segmenter
from ..agents.registry import SEARCHING_AGENTS, ChosenAgent
from ..corpus.errors import StillwebError
from ..simulator.assembly import installed_versions
from ..simulator.probes import probe_picture
from .judging import StrictJudge, has_judge
from .playing import NoModel, agent_for
from .settings import RunSettings
from .tasks import Task
from .training.teacher import ORACLE, OracleTeacher, taught_settings

_LIBRARIES = ("stillweb", "torch", "transformers", "llguidance", "pydantic-monty", "pillow")
_log = logging.getLogger("stillweb")


def _tried_backend(profile: str, model: str | None, endpoint: str | None, threads: int | None) -> Backend:
    backend = load_backend(profile, model, endpoint, threads)
    details = ", ".join(f"{name}: {value}" for name, value in backend.details.items())
    _log.info("Model %s (%s)", backend.identity["name"], details)
    backend.generate(Request("Say yes.", (probe_picture().resize((64, 64)),), 2, None, 0.0, 0))
    return backend


def _tried_judge(model: str | None, endpoint: str | None, threads: int | None) -> Backend:
    judge = load_backend("gpu", model, endpoint, threads)
    _log.info("Judge %s", judge.identity["name"])
    judge.generate(Request("Say yes.", (), 2, None, 0.0, 0))
    return judge


def _tried_segmenter(profile: str, name: str | None, threads: int | None) -> Segmenter:
    segmenter = load_segmenter(profile, name, threads)
    _log.info("Segmenter %s", segmenter.identity["name"])
    segmenter.mask(probe_picture(), (0, 0, 8, 8))
    return segmenter


class Shared:
    """What the runs of one ablation have in common: loaded models, and the responses to their calls."""

    def __init__(self) -> None:
        self.calls: dict[str, Any] = {}
        self.backend = lru_cache(maxsize=1)(_tried_backend)
        self.judge = lru_cache(maxsize=1)(_tried_judge)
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


def load_cast(settings: RunSettings, tasks: Sequence[Task], web: Web, shared: Shared) -> Cast:
    profile = choose_profile(settings.profile, settings.model) if has_model(settings) else "none"
    taught = taught_settings(settings.agent) if settings.model == ORACLE else {}
    agent = agent_for(settings.agent, {**taught, **settings.agent_settings}, profile, tasks)
    backend: Backend = NoModel()
    if settings.model == ORACLE:
        backend = OracleTeacher(settings.agent, web)
    elif has_model(settings):
        backend = shared.backend(profile, settings.model, settings.endpoint, settings.threads)
    if settings.agent in SEARCHING_AGENTS:
        web._try_rankers()
    wanted, boxes = {task.asked().wants for task in tasks}, box_convention(backend, settings.boxes)
    if boxes is None and agent.needs_boxes(wanted):
        raise StillwebError(UNDECLARED)
    segments = settings.segmenter is not None or agent.needs_segmenter(wanted)
    segmenter = shared.segmenter(profile, settings.segmenter, settings.threads) if segments else None
    return Cast(profile, agent, backend, segmenter, boxes)


def load_judge(settings: RunSettings, shared: Shared) -> Backend | None:
    if not has_judge(settings.judge, settings.judge_endpoint, settings.strict_judge):
        return None
    judge = shared.judge(settings.judge, settings.judge_endpoint or settings.endpoint, settings.threads)
    return StrictJudge(judge) if settings.strict_judge else judge
