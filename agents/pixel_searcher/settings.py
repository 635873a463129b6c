"""The published defaults, a switch for each ablation, and what the laptop profile changes."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self

from pydantic import Field

from ...common.errors import StillwebError
from ..settings import PaperSettings

ADDED_IN_VERSION_2 = ("trust_direct", "drop_fragments", "option_search", "option_references")


class Settings(PaperSettings):
    """Pixel-Searcher's settings. `complete` gives those of a profile."""

    _BEYOND_THE_PAPER = (*ADDED_IN_VERSION_2, "constrain", "stepwise")
    _LAPTOP: ClassVar = {
        "stepwise": True,
        "proposals": "sam",
        "scorer": "encoder",
        "direct_candidate": False,
        "candidates": 12,
    }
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

    trust_direct: bool = True
    """Propose nothing more once the direct box is rated beyond doubt."""
    drop_fragments: bool = True
    """Leave out the parts of objects that the tiles cut off."""
    option_search: bool = True
    """Search as often for an option as for a question, and not just once."""
    option_references: bool = True
    """Show each option's appearance and a picture of it when choosing."""

    constrain: bool = True
    """Hold a model in this process to each stage's JSON."""
    stepwise: bool = False
    """Resolve with plain questions, one hop at a time."""
    proposals: Literal["vlm", "sam"] = "vlm"
    sam_grid: int = Field(default=8, ge=1, le=64)
    scorer: Literal["vlm", "encoder"] = "vlm"

    @classmethod
    def complete(cls, given: Mapping[str, object], profile: str = "gpu") -> Self:
        settings = super().complete(given, profile)
        if settings.direct_only and not settings.direct_candidate:
            raise StillwebError(
                "direct_only needs direct_candidate=true, and so a VLM that gives boxes. The laptop's cannot."
            )
        return settings
