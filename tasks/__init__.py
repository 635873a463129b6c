"""Tasks: their kinds, files, generation and right answers. These names are for a kind of your own."""

from .evidence import Hop
from .generation.drafts import Draft
from .generation.kinds import Drafting, TaskKind

__all__ = ["Draft", "Drafting", "Hop", "TaskKind"]
