"""Build a snapshot, and search it."""

from ..corpus.errors import StillwebError
from .building import BuildReport, build
from .hits import Hit, ImageHit
from .web import Web

__all__ = ["BuildReport", "Hit", "ImageHit", "StillwebError", "Web", "build"]
