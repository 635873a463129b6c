"""Scores for a set of episodes. What is not known is None, never zero."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..agents import Model
from ..agents.models.base import Backend
from ..agents.tape import Tape
from ..corpus.progress import progress
from .diagnosis import CAUSES, calls_of, diagnose, in_top_five
from .episodes import Episode
from .matching import judged_right, matches
from .tasks import Task

_Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Mark:
    task: str
    kind: str
    correct: bool
    retrieved: bool | None
    steps: int | None
    tool_calls: int | None
    cause: str | None
    """Why it is wrong."""
    hop: int | None
    """The first hop that broke, counted from 1."""


@dataclass(frozen=True)
class Summary:
    tasks: int
    accuracy: float
    interval: tuple[float, float]
    """Wilson's 95% interval."""
    recall_at_5: float | None
    accuracy_retrieved: float | None
    accuracy_not_retrieved: float | None
    mean_steps: float | None
    mean_tool_calls: float | None
    failures: dict[str, int]


@dataclass(frozen=True)
class Scores:
    method: str
    overall: Summary | None
    """None if no task has an answer."""
    by_kind: dict[str, Summary]
    marks: tuple[Mark, ...]
    notes: tuple[str, ...]

    def fractions(self) -> dict[str, float]:
        return {"accuracy": self.overall.accuracy} if self.overall else {}


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    centre = right + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(right * (total - right) / total + _Z_95**2 / 4)
    return max((centre - spread) / (total + _Z_95**2), 0.0), min((centre + spread) / (total + _Z_95**2), 1.0)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def _summary(marks: Sequence[Mark]) -> Summary:
    right, causes = sum(mark.correct for mark in marks), Counter(mark.cause for mark in marks)
    return Summary(
        tasks=len(marks),
        accuracy=right / len(marks),
        interval=wilson_interval(right, len(marks)),
        recall_at_5=_mean(mark.retrieved for mark in marks),
        accuracy_retrieved=_mean(mark.correct for mark in marks if mark.retrieved),
        accuracy_not_retrieved=_mean(mark.correct for mark in marks if mark.retrieved is False),
        mean_steps=_mean(mark.steps for mark in marks),
        mean_tool_calls=_mean(mark.tool_calls for mark in marks),
        failures={cause: causes[cause] for cause in CAUSES if causes[cause]},
    )


def mark(task: Task, episode: Episode, correct: bool) -> Mark:
    calls, diagnosis = calls_of(episode), None if correct else diagnose(task, episode)
    return Mark(
        task=task.id,
        kind=task.kind,
        correct=correct,
        retrieved=in_top_five(task, episode),
        steps=None if calls is None else len(episode.get("steps", [])),
        tool_calls=None if calls is None else len(calls),
        cause=diagnosis.cause if diagnosis else None,
        hop=diagnosis.hop if diagnosis else None,
    )


def score_episodes(
    tasks: Sequence[Task],
    episodes: Mapping[str, Episode],
    judge: Backend | None = None,
    tape: Tape | None = None,
    agent: str = "",
) -> Scores:
    """A task with no episode, or a failed one, is wrong."""
    marks = []
    for task in progress(tasks, "Scoring"):
        if task.answer is None:
            continue
        episode, accepted = episodes.get(task.id, {}), (task.answer, *task.aliases)
        prediction = "" if episode.get("error") else episode.get("answer", "")
        if judge:
            correct = judged_right(
                Model(judge, tape or Tape(), ["judge", task.id]), task.question, accepted, prediction
            )
        else:
            correct = matches(prediction, accepted)
        marks.append(mark(task, episode, correct))
    missing, unanswered = sum(task.id not in episodes for task in tasks), len(tasks) - len(marks)
    notes = {
        "The oracle is given the gold evidence: its score is an upper bound.": agent == "oracle",
        "Without a judge this is not InterLV-Search's own metric.": not judge
        and any(t.source == "interlv" for t in tasks),
        "Some answers are model-labelled.": any(
            hop.origin == "model-labelled" for t in tasks for hop in t.evidence
        ),
        f"Tasks with no prediction, counted as wrong: {missing}.": missing,
        f"Tasks with no gold answer, not scored: {unanswered}.": unanswered,
    }
    kinds = dict.fromkeys(each.kind for each in marks if each.kind)
    return Scores(
        method=f"judged by {judge.identity['name']}" if judge else "normalised match",
        overall=_summary(marks) if marks else None,
        by_kind={kind: _summary([each for each in marks if each.kind == kind]) for kind in kinds},
        marks=tuple(marks),
        notes=tuple(note for note, applies in notes.items() if applies),
    )
