"""Pixel-Searcher (arXiv 2605.12497): find out what a question means by search, then find it in a scene."""

from .agent import PixelSearcher
from .hypothesis import Hypothesis
from .settings import Settings

__all__ = ["Hypothesis", "PixelSearcher", "Settings"]
