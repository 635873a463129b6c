"""How a snapshot is built. A plain class, so that a test's tiny world need not wait for pydantic."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from ...common.errors import StillwebError, check_count, unknown
from ..encoders.base import Precision
from ..encoders.lazy import SIGLIP2
from ..storage.manifest import OWN_RANKERS
from ..versions import RESULTS_VERSIONS


@dataclass(frozen=True, kw_only=True)
class Settings:
    __pydantic_config__: ClassVar[Any] = {"extra": "forbid"}

    image_encoder: str = SIGLIP2.name
    text_encoder: str = "none"
    precision: Precision = "exact"
    regions: bool = False
    passages: int = 1
    probes: int = 0
    """How many partitions of vectors a search looks at. With 0 there are none, and it is exact."""
    ranker: str = "bm25"
    """The one that answers where the caller chooses none."""
    web_index: bool | None = None
    """Whether the snapshot stores what the `web` ranker needs. None: if that is its ranker."""
    batch_size: int = 8
    entity_pages: bool | None = None
    """None: if the sources have a graph and no page."""
    derive_graph: bool | None = None
    """None: if the sources have no graph."""
    results_version: int = field(default_factory=lambda: max(RESULTS_VERSIONS))

    def __post_init__(self) -> None:
        check_count("passages", self.passages, 1)
        check_count("probes", self.probes)
        check_count("batch_size", self.batch_size, 1)
        if self.results_version not in RESULTS_VERSIONS:
            known = " or ".join(map(str, RESULTS_VERSIONS))
            raise StillwebError(f"results_version must be {known}, not {self.results_version}.")
        if self.ranker not in OWN_RANKERS:
            raise unknown("ranker for a snapshot", self.ranker, OWN_RANKERS)
        if self.ranker in ("dense", "hybrid") and self.text_encoder == "none":
            raise StillwebError(f"The ranker {self.ranker} needs a text_encoder.")
        if not (self.image_encoder and self.text_encoder):
            raise StillwebError('An encoder is a model\'s name, or "none".')
        if self.entity_pages and self.derive_graph:
            raise StillwebError("Choose entity_pages or derive_graph: each makes one side from the other.")
