"""Scores as rows of text, for the terminal and the report."""

from collections.abc import Mapping
from typing import Any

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
