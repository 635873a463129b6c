"""WebWatcher (arXiv 2508.05748): think, call a tool, answer, in one growing conversation."""

from .agent import WebWatcher
from .protocol import PROMPT_VERSION
from .settings import Settings

__all__ = ["PROMPT_VERSION", "Settings", "WebWatcher"]
