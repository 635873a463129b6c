"""How the model is asked: the released way, with everything in one prompt."""

from collections.abc import Sequence
from typing import Protocol

from ..episode import ToolCall
from ..json_replies import without_reasoning
from ..model import Model
from . import prompts
from .actions import DONE, parse_actions
from .grammar import turn_pattern
from .state import State

MEMORY_LINES = 15


class Policy(Protocol):
    def turn(self, state: State, model: Model) -> str:
        """A reply in the tag grammar."""
        ...

    def remember(self, state: State, new_calls: Sequence[ToolCall], model: Model) -> str:
        """The new long-term memory."""
        ...

    def final_answer(self, state: State, model: Model) -> str: ...


class WholePrompt:
    def turn(self, state: State, model: Model) -> str:
        pattern = turn_pattern(state.tools) if state.settings.constrain else None
        return model.ask(
            prompts.turn(state), state.pixels(state.attached()), max_tokens=4096, pattern=pattern
        )

    def remember(self, state: State, new_calls: Sequence[ToolCall], model: Model) -> str:
        notes = without_reasoning(model.ask(prompts.memory(state, new_calls)))
        return "\n".join([line for line in notes.splitlines() if line.strip()][:MEMORY_LINES]) or state.memory

    def final_answer(self, state: State, model: Model) -> str:
        reply = model.ask(prompts.final_answer(state), state.pixels(state.attached()), max_tokens=256)
        tagged = [action.arguments["answer"] for action in parse_actions(reply, "") if action.tag == DONE]
        return str(tagged[0]) if tagged else without_reasoning(reply)
