"""Agents. An agent is a callable from (Question, Web, Model) to an Answer or a str."""

from ..simulator import Web
from .episode import Answer, Question, Step, ToolCall
from .geometry.masks import Mask
from .interface import Agent, AgentSpec
from .models.base import Backend, Completion, Request, Turn
from .models.model import Call, Model
from .models.opening import ModelChoice, open_model
from .models.scripted import scripted_model
from .models.thoughts import without_thoughts
from .models.usage import Usage
from .settings import AgentSettings

__all__ = [
    "Agent",
    "AgentSettings",
    "AgentSpec",
    "Answer",
    "Backend",
    "Call",
    "Completion",
    "Mask",
    "Model",
    "ModelChoice",
    "Question",
    "Request",
    "Step",
    "ToolCall",
    "Turn",
    "Usage",
    "Web",
    "open_model",
    "scripted_model",
    "without_thoughts",
]
