"""The loop."""

from ...simulator import Web
from ..episode import Answer, Question, Step, ToolCall
from ..model import Model
from ..models.base import Turn
from .protocol import ANSWER, LAST_TURN, observation, opening, read_move, turn_pattern
from .settings import Settings
from .synthesis import synthesise
from .tools import Tools


class WebWatcher:
    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings or Settings()

    def __call__(self, question: Question, web: Web, model: Model) -> Answer:
        settings, tools = self._settings, Tools(web, model, question, self._settings)
        turns, calls = opening(tools), list[ToolCall]()
        while True:
            may_call = len(calls) < settings.max_steps
            pattern = turn_pattern(tools, may_call) if settings.constrain else None
            reply = model._chat(turns, 512 if settings.brief else 4096, pattern)
            move = read_move(reply)
            if move.tag == ANSWER or not may_call:
                break
            calls.append(tools.call(move))
            model.record(Step(reply, (calls[-1],)))
            seen, warning = (
                observation(calls[-1], tools),
                f"\n{LAST_TURN}" * (len(calls) == settings.max_steps),
            )
            response = f"<tool_response>\n{seen.text}\n</tool_response>{warning}"
            turns += [Turn("assistant", reply), Turn("user", response, seen.images)]
        model.record(Step(reply))
        if move.tag != ANSWER:
            return Answer("", "no answer")
        answer = move.arguments[ANSWER]
        sources = synthesise(question.text, answer, calls, model, settings) if settings.synthesis else []
        return Answer(answer, "answered" if may_call else "budget", sources=tuple(sources))
