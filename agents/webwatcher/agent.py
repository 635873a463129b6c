"""The loop."""

from ...simulator import Web
from ..episode import Answer, Question, Step, ToolCall
from ..models.base import Turn
from ..models.model import Call, Model
from ..models.responses import Response
from ..toolbox import Action
from .protocol import ANSWER, LAST_TURN, moves_in, observation, opening, turn_pattern, write_call
from .settings import Settings
from .synthesis import synthesise
from .tools import Tools


class WebWatcher:
    """The WebWatcher agent, which browses in one long conversation."""

    def __init__(self, settings: Settings | None = None) -> None:
        """Make the agent.

        Args:
            settings: By default they are those of the `gpu` profile.
        """
        self._settings = settings or Settings()

    def __call__(self, question: Question, web: Web, model: Model) -> Answer:
        """Play one episode.

        Args:
            question: What is asked.
            web: The web to search.
            model: The model to ask.

        Returns:
            The answer.

        Raises:
            Unavailable: The model could not be reached, or gave no usable reply.
        """
        settings, tools = self._settings, Tools(web, model, question, self._settings)
        turns, steps = opening(tools), list[Step]()
        offered = tools.schemas() if settings.native_tools else ()
        while True:
            left = settings.max_steps - sum(len(step.calls) for step in steps)
            pattern = turn_pattern(tools, left > 0) if settings.constrain and not offered else None
            (reply,) = model.replies([Call(turns, 512 if settings.brief else 4096, pattern, tools=offered)])
            moves = moves_in(reply)
            if moves[0].tag == ANSWER or left <= 0:
                break
            calls = [tools.call(move) for move in moves[:left]]
            steps.append(Step(reply.text, tuple(calls)))
            model.record(steps[-1])
            turns += _exchange(reply, moves, calls, tools, is_last=len(calls) == left)
        model.record(Step(reply.text))
        if moves[0].tag != ANSWER:
            return Answer("", "no answer")
        answer = moves[0].arguments[ANSWER]
        sources = synthesise(answer, [*steps, Step(reply.text)], tools) if settings.synthesis else []
        return Answer(answer, "answered" if left > 0 else "budget", sources=tuple(sources))


def _exchange(
    reply: Response, moves: list[Action], calls: list[ToolCall], tools: Tools, *, is_last: bool
) -> list[Turn]:
    """The model's turn and its results, as the conversation goes on with them."""
    seen, warning = [observation(call, tools) for call in calls], f"\n{LAST_TURN}" * is_last
    if reply.calls and tools.settings.native_tools:
        # A server wants a result for every call, also for those past the budget.
        seen += [Turn("user", "Not run.")] * (len(moves) - len(calls))
        results = (
            Turn("user", each.text + warning, each.images, answers=call.id)
            for each, call in zip(seen, reply.calls, strict=True)
        )
        return [Turn("assistant", reply.text, native=reply.native), *results]
    # A server may take a model's <tool_call> tags out of its text, though it was offered no tools.
    written = "\n".join(write_call(reply.said, move.tool, move.arguments) for move in moves[: len(calls)])
    responses = "\n".join(f"<tool_response>\n{each.text}\n</tool_response>" for each in seen)
    pictures = tuple(image for each in seen for image in each.images)
    return [
        Turn("assistant", written if reply.calls else reply.text),
        Turn("user", responses + warning, pictures),
    ]
