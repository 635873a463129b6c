"""Search results. Scores are integers; higher is better, among the hits of one call."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hit:
    """One result of a text search."""

    id: str
    """The record's id in its source. It is a label, and need not be unique."""
    url: str
    title: str
    snippet: str
    """At most 300 characters of the page's own text, with runs of white space as one space."""
    score: int


@dataclass(frozen=True)
class ImageHit:
    """One result of a search for pictures."""

    id: str
    image: str
    """The picture's handle."""
    image_url: str
    page_url: str
    """The page that describes the picture best, or "" if it sits on none."""
    title: str
    """Its alternative text and caption, shortened; else the title of its page."""
    score: int
    caption: str
