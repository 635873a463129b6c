"""The InterLV agent (arXiv 2605.07510): interleaved text and picture search, with two kinds of memory."""

from .agent import InterLV
from .prompts import PROMPT_VERSION
from .settings import Settings

__all__ = ["PROMPT_VERSION", "InterLV", "Settings"]
