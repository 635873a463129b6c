"""Rewards, as TRL's GRPO trainer takes them. Each is from 0 to 1."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..agents import ToolCall
from ..agents.models.thoughts import without_thoughts
from ..runs.scoring.diagnosis import reached
from ..tasks.matching.match import matches
from ..tasks.task import Task
from .environment import SearchEnvironment

Message = dict[str, Any]
_VISUAL_TOOLS = ("image_search", "reverse_image_search", "analyze_image")
_OPENING, _CLOSING = re.compile("(?i)<answer>"), re.compile("(?i)</answer>")
_THOUGHT = r"\s*<think>(?:(?!</think>).)*</think>\s*"
_CALLING, _ANSWERING = (
    re.compile(_THOUGHT, re.DOTALL),
    re.compile(_THOUGHT + r"<answer>[^<]+</answer>\s*", re.DOTALL),
)


@dataclass(frozen=True)
class Rollout:
    task: Task
    replies: list[Message]
    calls: Sequence[ToolCall]

    @property
    def is_correct(self) -> bool:
        """Only a last turn's first tagged answer counts, as in the agent."""
        last = self.replies[-1] if self.replies else {}
        _, *opened = _OPENING.split(without_thoughts(_text(last)), maxsplit=1)
        answer, *closed = _CLOSING.split("".join(opened), maxsplit=1)
        return bool(closed and not last.get("tool_calls") and matches(answer, self.task.accepted))

    @property
    def is_well_formed(self) -> bool:
        *calling, last = self.replies or [{}]
        return (
            all(
                _CALLING.fullmatch(_text(each)) and len(each.get("tool_calls") or ()) == 1 for each in calling
            )
            and len(self.calls) == len(calling)
            and all(call.valid for call in self.calls)
            and bool(_ANSWERING.fullmatch(_text(last)))
            and not last.get("tool_calls")
        )


def _text(message: Message) -> str:
    """With its thought, which a model's own parser may have taken out."""
    thought = f"<think>{message['reasoning_content']}</think>" if "reasoning_content" in message else ""
    return thought + str(message.get("content") or "")


def _rollouts(
    completions: Sequence[list[Message]], environments: Sequence[SearchEnvironment]
) -> list[Rollout]:
    return [
        Rollout(world.task, [each for each in messages if each.get("role") == "assistant"], world.calls)
        for messages, world in zip(completions, environments, strict=True)
    ]


def answer_reward(
    completions: Sequence[list[Message]], environments: Sequence[SearchEnvironment], **_: Any
) -> list[float]:
    """Give 0.2 for the format and 0.8 for the answer.

    Args:
        completions: The messages of each rollout.
        environments: The environment of each rollout, from `TrainingWorld.environment`.
        **_: What else TRL passes, which is ignored.

    Returns:
        A reward from 0 to 1 for each rollout.
    """
    return [
        0.2 * each.is_well_formed + 0.8 * each.is_correct for each in _rollouts(completions, environments)
    ]


def shaped_reward(
    completions: Sequence[list[Message]], environments: Sequence[SearchEnvironment], **_: Any
) -> list[float]:
    """Give 0.6 for the answer, 0.2 for few steps, and 0.2 for up to three steps with pictures.

    Args:
        completions: The messages of each rollout.
        environments: The environment of each rollout, from `TrainingWorld.environment`.
        **_: What else TRL passes, which is ignored.

    Returns:
        A reward from 0 to 1 for each rollout.
    """

    def reward(rollout: Rollout) -> float:
        steps = sum(len(each.get("tool_calls") or ()) for each in rollout.replies)
        visual = sum(call.tool in _VISUAL_TOOLS and call.error is None for call in rollout.calls)
        return 0.6 * rollout.is_correct + 0.2 / (1 + steps / 5) + 0.2 * min(visual / 3, 1)

    return list(map(reward, _rollouts(completions, environments)))


def hops_reward(
    completions: Sequence[list[Message]], environments: Sequence[SearchEnvironment], **_: Any
) -> list[float]:
    """Give the share of the task's gold hops that the calls reached, or 0 if it has none.

    Args:
        completions: The messages of each rollout.
        environments: The environment of each rollout, from `TrainingWorld.environment`.
        **_: What else TRL passes, which is ignored.

    Returns:
        A reward from 0 to 1 for each rollout.
    """

    def reward(rollout: Rollout) -> float:
        # Only what searches and pages gave: code that prints a name has not found it.
        calls = [asdict(call) for call in rollout.calls if call.pages or call.images]
        hops = rollout.task.evidence
        return sum(reached(hop, calls) for hop in hops) / max(len(hops), 1)

    return list(map(reward, _rollouts(completions, environments)))


REWARDS: dict[str, Callable[..., list[float]]] = {
    "answer": answer_reward,
    "shaped": shaped_reward,
    "hops": hops_reward,
}
