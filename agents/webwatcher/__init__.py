"""WebWatcher (arXiv 2508.05748): think, call a tool, answer, in one growing conversation."""

from .agent import WebWatcher
from .settings import PROMPT_VERSION, Settings

__all__ = ["PROMPT_VERSION", "Settings", "WebWatcher"]
