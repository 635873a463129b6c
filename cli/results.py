"""score, report and export."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from .common import FAILED_CHECK, Commands, add_command, add_options_of, aligned, model_options, show

if TYPE_CHECKING:
    from ..evaluation import Scores


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "score", score)
    parser.add_argument("tasks", metavar="TASKS")
    parser.add_argument(
        "predictions", metavar="PREDICTIONS", help="a run, a file of predictions, or a folder of masks"
    )
    add_judge_options(parser)
    parser.add_argument("--workers", type=int, default=1, metavar="N", help="verdicts at once")

    parser = add_command(commands, "report", report)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("--out", metavar="FILE", help="default: report.html in the run")

    parser = add_command(commands, "export", export)
    parser.add_argument("source", metavar="TASKS|RUN")
    parser.add_argument("--out", required=True, metavar="DIR", help="a new or empty folder")


def add_judge_options(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--judge", metavar="M", help="a model that marks answers, in place of the normalised match"
    )
    parser.add_argument("--judge-endpoint", metavar="URL", help="the judge's OpenAI-compatible server")
    add_options_of("judge", parser)
    parser.add_argument("--strict-judge", action="store_true", help="judge as BrowseComp-VL does")


def score_table(scores: "Scores") -> Iterator[str]:
    from ..runs.scoring.table import scene_rows, score_rows, usage_rows

    if scores.overall:
        stored = asdict(scores)
        yield from aligned(score_rows(stored))
        for rows in filter(None, (scene_rows(stored), usage_rows(stored))):
            yield from ("", *aligned(rows))
        if scores.overall.failures:
            yield "Why wrong: " + "; ".join(
                f"{cause} {count}" for cause, count in scores.overall.failures.items()
            )
        yield f"Scored by: {scores.method}"
    yield from scores.notes


def is_unmarked(scores: "Scores") -> bool:
    """The judge failed on every answer."""
    return bool(scores.unmarked) and not scores.marks


def score(options: argparse.Namespace) -> int:
    """Mark predictions against tasks."""
    from .. import evaluation

    scores = evaluation.score(
        options.tasks,
        options.predictions,
        judge=options.judge,
        judge_endpoint=options.judge_endpoint,
        strict_judge=options.strict_judge,
        judge_options=model_options(options.judge_option),
        workers=options.workers,
    )
    show(options, {"metrics": scores.fractions(), "scores": scores}, score_table(scores))
    return FAILED_CHECK if is_unmarked(scores) else 0


def report(options: argparse.Namespace) -> int:
    """Write one HTML file that shows a run's scores, and why each episode failed."""
    from ..evaluation import write_report

    path = str(write_report(options.run, options.out))
    return show(options, {"report": path}, [path])


def export(options: argparse.Namespace) -> int:
    """Write tasks with scenes, and a run's predictions, as the files of the WebEyes benchmark."""
    from ..evaluation import export_webeyes

    files = [str(path) for path in export_webeyes(options.source, options.out)]
    return show(options, {"files": files}, files)
