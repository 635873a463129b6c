"""What an agent is, and what a run must know in order to make one."""

from collections.abc import Callable, Collection
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol

from ..simulator import Web
from .episode import Answer, Question, Wanted
from .models.model import Model
from .settings import AgentSettings


class Agent(Protocol):
    """Any callable that takes a question, the web and a model, and gives an `Answer` or a string."""

    def __call__(self, question: Question, web: Web, model: Model, /) -> Answer | str:
        """Play one episode. An error that it raises fails this episode alone.

        Args:
            question: What is asked.
            web: The web to search.
            model: The model to ask.

        Returns:
            The answer.
        """


def _never(settings: Any, wanted: Collection[Wanted]) -> bool:
    return False


@dataclass(frozen=True)
class AgentSpec:
    """An agent that has settings, or that needs more or less than a model."""

    make: Callable[[Any], Agent]
    """Makes the agent from its complete settings."""
    settings: type[AgentSettings] = AgentSettings
    """The class of its settings, which `--set` and an ablation's grid change."""
    _: KW_ONLY
    needs_model: bool = True
    """If false, a run loads no model."""
    needs_search: bool = False
    """If true, a run tries the rankers before its first episode."""
    needs_boxes: Callable[[Any, Collection[Wanted]], bool] = _never
    """From the settings and what the questions want: must the model's box convention be known?"""
    needs_segmenter: Callable[[Any, Collection[Wanted]], bool] = _never
    """From the same two: must the run load a segmenter?"""
