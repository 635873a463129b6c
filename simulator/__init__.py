"""Build a snapshot, and search it."""

from ..common.errors import StillwebError
from .builder.build import BuildReport, build
from .hits import Hit, ImageHit
from .web import Web

__all__ = ["BuildReport", "Hit", "ImageHit", "StillwebError", "Web", "build"]
