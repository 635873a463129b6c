"""Scores for a set of episodes. What is not known is None, never zero."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..agents import Model
from ..agents.models.base import Backend
from ..agents.tape import Tape
from ..corpus.progress import progress
from .diagnosis import CAUSES, IMPOSSIBLE, Diagnosis, calls_of, diagnose, in_top_five
from .episodes import Episode
from .judging import judged_right, judged_strictly
from .matching import matches
from .overlap import ENOUGH_IOU, overlap, why_missed
from .tasks import BROWSECOMP, Task

Z_95 = 1.959963984540054
AGENT_NOTES = {
    "oracle": "The oracle is given the gold evidence: its score is an upper bound.",
    "rule-based": "The rule-based agent has no model.",
}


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
    category: str | None = None
    """None unless the task has a scene."""
    iou: float | None = None
    mask_pixels: tuple[int, int] | None = None
    """A mask's intersection and union with the truth."""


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
    by_category: dict[str, dict[str, float]] = field(default_factory=dict)
    """For tasks with a scene: the same metrics as `fractions` gives."""

    def fractions(self) -> dict[str, float]:
        return metrics_of(self.marks)


def metrics_of(marks: Sequence[Mark]) -> dict[str, float]:
    """Each is over the tasks that it applies to: words and choices, boxes, or masks."""
    boxes = [each for each in marks if each.iou is not None and not each.mask_pixels]
    pixels = [each.mask_pixels for each in marks if each.mask_pixels]
    metrics = {
        "accuracy": _mean(each.correct for each in marks if each.iou is None),
        "mean_iou": _mean(each.iou for each in boxes),
        "recall_iou50": _mean(each.correct for each in boxes),
        "giou": _mean(each.iou for each in marks if each.mask_pixels),
        "ciou": sum(shared for shared, _ in pixels) / (sum(union for _, union in pixels) or 1)
        if pixels
        else None,
    }
    return {name: value for name, value in metrics.items() if value is not None}


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    centre = right + Z_95**2 / 2
    spread = Z_95 * math.sqrt(right * (total - right) / total + Z_95**2 / 4)
    return max((centre - spread) / (total + Z_95**2), 0.0), min((centre + spread) / (total + Z_95**2), 1.0)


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


def _is_right(task: Task, episode: Episode, judge: Backend | None, tape: Tape | None) -> bool:
    if task.scene:
        return bool(episode.get("choice") == task.scene.answer_index)
    prediction = "" if episode.get("error") else episode.get("answer", "")
    if judge is None:
        return matches(prediction, task.accepted)
    model = Model(judge, tape or Tape(), ["judge", task.id])
    if judge.identity.get("strict"):
        return judged_strictly(model, task.question, task.accepted[0], prediction)
    return judged_right(model, task.question, task.accepted, prediction)


def _mark(task: Task, episode: Episode, judge: Backend | None, tape: Tape | None) -> Mark:
    calls, shared = calls_of(episode), overlap(task, episode)
    if task.scene and shared:
        correct = shared.iou >= ENOUGH_IOU
        diagnosis = None if correct else Diagnosis(why_missed(task, task.scene, episode))
    else:
        correct = _is_right(task, episode, judge, tape)
        diagnosis = None if correct else diagnose(task, episode)
    if diagnosis and episode.get("solvable") is False:
        diagnosis = Diagnosis(IMPOSSIBLE)
    return Mark(
        task=task.id,
        kind=task.kind,
        correct=correct,
        retrieved=in_top_five(task, episode),
        steps=None if calls is None else len(episode.get("steps", [])),
        tool_calls=None if calls is None else len(calls),
        cause=diagnosis.cause if diagnosis else None,
        hop=diagnosis.hop if diagnosis else None,
        category=task.scene.category if task.scene else None,
        iou=shared.iou if shared else None,
        mask_pixels=shared.pixels if shared else None,
    )


def score_episodes(
    tasks: Sequence[Task],
    episodes: Mapping[str, Episode],
    judge: Backend | None = None,
    tape: Tape | None = None,
    agent: str = "",
) -> Scores:
    """A task with no episode, or a failed one, is wrong."""
    scored = (task for task in progress(tasks, "Scoring") if task.has_gold)
    marks = [_mark(task, episodes.get(task.id, {}), judge, tape) for task in scored]
    missing, unanswered = sum(task.id not in episodes for task in tasks), len(tasks) - len(marks)
    lost = sum(episodes.get(task.id, {}).get("solvable") is False for task in tasks)
    is_strict = bool(judge and judge.identity.get("strict"))
    notes = {
        f"Tasks that the oracle cannot solve under these conditions: {lost}.": lost,
        **{note: agent == name for name, note in AGENT_NOTES.items()},
        "Without a judge this is not InterLV-Search's own metric.": not judge
        and any(t.source == "interlv" for t in tasks),
        "Without the strict judge this is not BrowseComp-VL's own metric.": not is_strict
        and any(t.source == BROWSECOMP for t in tasks),
        "Some answers are model-labelled.": any(
            hop.origin == "model-labelled" for t in tasks for hop in t.evidence
        ),
        f"Tasks with no prediction, counted as wrong: {missing}.": missing,
        f"Tasks with no gold answer, not scored: {unanswered}.": unanswered,
    }
    kinds = dict.fromkeys(each.kind for each in marks if each.kind)
    categories = sorted({each.category for each in marks if each.category})
    methods = {
        f"judged{' strictly' * is_strict} by {judge.identity['name']}"
        if judge
        else "normalised match": not all(t.scene for t in tasks),
        f"IoU of at least {ENOUGH_IOU}": any(each.iou is not None for each in marks),
        "the chosen option": any(task.scene and task.scene.options for task in tasks),
    }
    return Scores(
        method="; ".join(method for method, applies in methods.items() if applies),
        overall=_summary(marks) if marks else None,
        by_kind={kind: _summary([each for each in marks if each.kind == kind]) for kind in kinds},
        marks=tuple(marks),
        notes=tuple(note for note, applies in notes.items() if applies),
        by_category={name: metrics_of([m for m in marks if m.category == name]) for name in categories},
    )
