"""Page and picture records, the readers of input formats, and the store."""

from ..common.errors import MissingExtra, NotFound, StillwebError
from .records import Link, Page, PageImage

__all__ = ["Link", "MissingExtra", "NotFound", "Page", "PageImage", "StillwebError"]
