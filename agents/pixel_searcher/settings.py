"""The published defaults, a switch for each ablation, and what the laptop profile changes."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from ...corpus.errors import StillwebError
from ..settings import AgentSettings

_LAPTOP = {
    "stepwise": True,
    "proposals": "sam",
    "scorer": "encoder",
    "direct_candidate": False,
    "candidates": 12,
}


class Settings(AgentSettings):
    search_rounds: int = Field(default=5, ge=1, le=50)
    results_per_query: int = Field(default=5, ge=1, le=100)
    references: int = Field(default=3, ge=0, le=10)
    max_boxes: int = Field(default=40, ge=1, le=200)
    """From one call to the detector."""
    candidates: int = Field(default=16, ge=1, le=200)
    """How many proposals are scored."""
    nms_iou: float = Field(default=0.65, gt=0, le=1)

    contradiction: bool = True
    direct_bonus: bool = True
    support_only: bool = False
    reference_match: bool = True
    direct_only: bool = False
    direct_candidate: bool = True

    constrain: bool = True
    """Hold a model in this process to each stage's JSON."""
    stepwise: bool = False
    """Resolve with plain questions, one hop at a time."""
    proposals: Literal["vlm", "sam"] = "vlm"
    sam_grid: int = Field(default=8, ge=1, le=64)
    scorer: Literal["vlm", "encoder"] = "vlm"

    @classmethod
    def complete(cls, given: Mapping[str, object], profile: str = "gpu") -> "Settings":
        """Fill in the defaults of the profile."""
        settings = cls._parse(_LAPTOP if profile == "laptop" else {}, given)
        if settings.direct_only and not settings.direct_candidate:
            raise StillwebError(
                "direct_only needs direct_candidate=true, and so a VLM that gives boxes. The laptop's cannot."
            )
        return settings
