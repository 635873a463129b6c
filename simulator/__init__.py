"""Build a snapshot, and search it."""

from ..common.errors import StillwebError
from .builder.build import BuildReport, build
from .hits import Hit, ImageHit
from .ordering import best_first
from .storage.snapshot import Snapshot
from .text.query import Query
from .text.rankers import Ranker
from .web import Web

__all__ = [
    "BuildReport",
    "Hit",
    "ImageHit",
    "Query",
    "Ranker",
    "Snapshot",
    "StillwebError",
    "Web",
    "best_first",
    "build",
]
