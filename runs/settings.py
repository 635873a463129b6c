"""How a run is made."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..agents.models.options import ModelOptions
from ..common.default_ranker import UNCHOSEN
from ..common.errors import StillwebError, check_count

PathLike = str | os.PathLike[str]
_MOST_REPEATS = 1024


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """How a run is made. Each field is the flag of `stillweb run` that has the same name.

    A value that is out of range raises `StillwebError`.
    """

    agent: str = "interlv"
    """A name, such as `interlv`, or `module:object`."""
    agent_settings: Mapping[str, object] = field(default_factory=dict)
    profile: str | None = None
    model: str | None = None
    endpoint: str | None = None
    backend: str | None = None
    """A back end of your own, by its registered name or as `module:object`."""
    model_options: Mapping[str, object] = field(default_factory=dict)
    """Such as `reasoning_effort`, `max_reply_tokens`, `extra` and prices."""
    segmenter: str | None = None
    """A SAM model, in place of the profile's. An agent of your own gets one only if it is named."""
    boxes: str | None = None
    """The VLM's box convention, where Stillweb does not know it."""
    judge: str | None = None
    """A model that marks the answers, in place of the normalised match."""
    judge_endpoint: str | None = None
    """By default, `endpoint`."""
    judge_options: Mapping[str, object] = field(default_factory=dict)
    strict_judge: bool = False
    """Judge as BrowseComp-VL does."""
    seed: int = 0
    temperature: float = 0.0
    ranker: str = UNCHOSEN
    """By default, the one that the snapshot's recipe names, or else "bm25"."""
    image_ranker: str = "model"
    conditions: PathLike | Mapping[str, Any] | None = None
    limit: int | None = None
    repeats: int = 1
    """How many times each task is sampled."""
    max_cost: float | None = None
    """The run stops once it has cost this much, over all the times that it was resumed."""
    max_tokens: int | None = None
    workers: int = 1
    threads: int | None = None
    """Torch threads for a model in this process. Live runs repeat under the same number."""
    reuse: PathLike | None = None
    """An earlier run, whose identical calls are taken from its tape."""
    ray: str | None = None
    """The address of a Ray cluster, on which the episodes are played."""

    def __post_init__(self) -> None:
        for name in ("limit", "repeats", "max_tokens", "workers", "threads"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name), 1)
        if self.repeats > _MOST_REPEATS:
            raise StillwebError(f"repeats must be at most {_MOST_REPEATS:,}, not {self.repeats:,}.")
        if self.max_cost is not None and not self.max_cost > 0:
            raise StillwebError(f"max_cost must be above 0, not {self.max_cost}.")
        for options in (self.model_options, self.judge_options):
            ModelOptions.parse(options)
        if not 0 <= self.temperature <= 2:
            raise StillwebError(f"temperature must be between 0 and 2, not {self.temperature}.")
