"""`Call`: one use of the frozen web by a program, for logs and assertions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Call:
    service: str
    """A vendor such as "serper"; "web" for a page or picture; else "tape", "allowed" or "unknown"."""
    tool: str
    """`search`, `images`, `lens`, `read`, `upload` or `sparql`; "" for anything else."""
    query: str
    """What was searched for, or the URL that was read."""
    found: bool
    """False if there was no result, or no such page."""
    method: str
    url: str
    """Without keys."""
    status: int
