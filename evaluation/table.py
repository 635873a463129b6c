"""Scores as rows of text, for the terminal and the report."""

from collections.abc import Mapping
from typing import Any

from .scoring import Mark, metrics_of

HEADINGS = (
    "kind",
    "tasks",
    "accuracy",
    "95% interval",
    "recall@5",
    "if retrieved",
    "if not",
    "steps",
    "tool calls",
)
_SCENE_METRICS = {
    "mean_iou": "IoU",
    "recall_iou50": "Recall@0.5",
    "giou": "gIoU",
    "ciou": "cIoU",
    "accuracy": "accuracy",
}


def _share(value: float | None, absent: str = "unknown") -> str:
    return absent if value is None else f"{value:.1%}"


def _row(kind: str, summary: Mapping[str, Any]) -> tuple[str, ...]:
    # With retrieval known, a missing share only means that no task falls in that group.
    absent = "unknown" if summary["recall_at_5"] is None else "no tasks"
    return (
        kind,
        str(summary["tasks"]),
        _share(summary["accuracy"]),
        "{:.0%} to {:.0%}".format(*summary["interval"]),
        _share(summary["recall_at_5"]),
        *(_share(summary[name], absent) for name in ("accuracy_retrieved", "accuracy_not_retrieved")),
        *(
            "unknown" if summary[name] is None else f"{summary[name]:.1f}"
            for name in ("mean_steps", "mean_tool_calls")
        ),
    )


def score_rows(scores: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """From `Scores` as JSON, which is how a run stores them."""
    kinds = dict.fromkeys(mark["kind"] for mark in scores["marks"] if mark["kind"])
    rows = [_row(kind, scores["by_kind"][kind]) for kind in kinds]
    if scores["overall"] and list(scores["by_kind"].values()) != [scores["overall"]]:
        rows.append(_row("all", scores["overall"]))
    return rows


def scene_rows(scores: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """WebEyes' metrics by category, under their headings. Empty if no task has a scene."""
    marks = [Mark(**mark) for mark in scores["marks"] if mark.get("category") is not None]
    groups = {
        name: [mark for mark in marks if mark.category == name] for name in scores.get("by_category", ())
    }
    shown = [name for name in _SCENE_METRICS if name in metrics_of(marks)]
    rows = [("category", "tasks", *(_SCENE_METRICS[name] for name in shown))]
    for category, group in (*sorted(groups.items()), *[("all", marks)] * (list(groups.values()) != [marks])):
        metrics = metrics_of(group)
        rows.append((category, str(len(group)), *(_share(metrics.get(name), "no tasks") for name in shown)))
    return rows if marks else []
