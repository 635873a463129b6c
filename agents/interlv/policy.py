"""How the model is asked: the released way, with everything in one prompt."""

from collections.abc import Sequence
from typing import Protocol

from ..episode import ToolCall
from ..models.base import Turn
from ..models.model import Call, Model
from ..models.responses import Response
from . import prompts
from .actions import DONE, parse_actions
from .grammar import turn_pattern
from .state import State

MEMORY_LINES, MEMORY_STAGE = 15, "memory"


class Policy(Protocol):
    def turn(self, state: State, model: Model) -> Response:
        """A reply in the tag grammar, or with native calls."""
        ...

    def remember(self, state: State, new_calls: Sequence[ToolCall], model: Model) -> str:
        """The new long-term memory."""
        ...

    def final_answer(self, state: State, model: Model) -> str: ...


class WholePrompt:
    def turn(self, state: State, model: Model) -> Response:
        is_native = state.settings.native_tools
        pattern = turn_pattern(state.tools) if state.settings.constrain and not is_native else None
        message = Turn("user", prompts.turn(state), tuple(state.pixels(state.attached())))
        tools = state.tools.schemas() if is_native else ()
        return model.replies([Call([message], 4096, pattern, tools=tools)])[0]

    def remember(self, state: State, new_calls: Sequence[ToolCall], model: Model) -> str:
        notes = model.reply(prompts.memory(state, new_calls), whole=False, stage=MEMORY_STAGE).said
        return "\n".join([line for line in notes.splitlines() if line.strip()][:MEMORY_LINES]) or state.memory

    def final_answer(self, state: State, model: Model) -> str:
        said = model.reply(prompts.final_answer(state), state.pixels(state.attached()), max_tokens=256).said
        tagged = [action.arguments["answer"] for action in parse_actions(said, "") if action.tag == DONE]
        return str(tagged[0]) if tagged else said
