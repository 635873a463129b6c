"""Agents. An agent is a callable from (Question, Web, Model) to an Answer or a str."""

from ..simulator import Web
from .episode import Agent, Answer, Question, Step, ToolCall
from .geometry.masks import Mask
from .models.model import Model
from .models.opening import open_model
from .models.scripted import scripted_model
from .models.thoughts import without_thoughts

__all__ = [
    "Agent",
    "Answer",
    "Mask",
    "Model",
    "Question",
    "Step",
    "ToolCall",
    "Web",
    "open_model",
    "scripted_model",
    "without_thoughts",
]
