"""How a run is made."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..corpus.errors import StillwebError, check_count

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    agent: str = "interlv"
    """A name, such as `interlv`, or `module:object`."""
    agent_settings: Mapping[str, object] = field(default_factory=dict)
    profile: str | None = None
    model: str | None = None
    endpoint: str | None = None
    segmenter: str | None = None
    """A SAM model, in place of the profile's. An agent of your own gets one only if it is named."""
    boxes: str | None = None
    """The VLM's box convention, where Stillweb does not know it."""
    judge: str | None = None
    """A model that marks the answers, in place of the normalised match."""
    judge_endpoint: str | None = None
    """By default, `endpoint`."""
    strict_judge: bool = False
    """Judge as BrowseComp-VL does."""
    seed: int = 0
    temperature: float = 0.0
    ranker: str = "bm25"
    image_ranker: str = "model"
    conditions: PathLike | Mapping[str, Any] | None = None
    limit: int | None = None
    workers: int = 1
    threads: int | None = None
    """Torch threads for a model in this process. Live runs repeat under the same number."""
    reuse: PathLike | None = None
    """An earlier run, whose identical calls are taken from its tape."""
    ray: str | None = None
    """The address of a Ray cluster, on which the episodes are played."""

    def __post_init__(self) -> None:
        for name in ("limit", "workers", "threads"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name), 1)
        if not 0 <= self.temperature <= 2:
            raise StillwebError(f"temperature must be between 0 and 2, not {self.temperature}.")
