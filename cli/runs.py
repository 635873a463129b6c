"""run and replay."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import fields
from typing import TYPE_CHECKING

from ..common.errors import StillwebError
from .common import (
    FAILED_CHECK,
    Commands,
    add_command,
    add_conditions,
    add_image_ranker,
    add_limits,
    add_options_of,
    add_ranker,
    add_ray,
    counted,
    model_options,
    show,
)
from .results import add_judge_options, is_unmarked, score_table
from .steps import StepPrinter

if TYPE_CHECKING:
    from ..evaluation import RunResult, RunSettings


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "run", run, snapshot=True)
    parser.add_argument("tasks", metavar="TASKS", help="questions, as JSON Lines, JSON or CSV")
    parser.add_argument(
        "--out", required=True, metavar="RUN", help="the run's folder; an unfinished one is resumed"
    )
    add_agent_options(parser)
    add_ranker(parser)
    add_image_ranker(parser)
    add_conditions(parser)
    add_ray(parser)
    parser.add_argument("--repeats", type=int, default=1, metavar="N", help="sample each task N times")
    parser.add_argument("--workers", type=int, default=1, metavar="N", help="episodes at once")
    parser.add_argument(
        "--threads", type=int, metavar="N", help="torch threads (default: the cores, up to 8)"
    )
    parser.add_argument("--reuse", metavar="RUN", help="take identical calls from this run's tape")
    parser.add_argument("--show-steps", action="store_true", help="print each step to standard error")

    parser = add_command(commands, "replay", replay)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument(
        "--snapshot", metavar="FOLDER", help="where the run's snapshot is, if it is not found"
    )
    parser.add_argument("--show-steps", action="store_true", help="print each step to standard error")


def add_agent_options(parser: "argparse._ActionsContainer", default: str = "interlv") -> None:
    parser.add_argument(
        "--agent",
        default=default,
        metavar="NAME",
        help="interlv, pixel-searcher, webwatcher, auto, direct, rule-based, oracle "
        f"or module:object (default: {default})",
    )
    add_model_options(parser)
    parser.add_argument(
        "--backend", metavar="NAME", help="a back end of your own, by name or as module:object"
    )
    add_scene_options(parser)
    add_judge_options(parser)
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of the agent"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--temperature", type=float, default=0.0)
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N tasks")
    add_limits(parser)


def add_model_options(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--profile", metavar="P", help="laptop or gpu (default: by the model, or the hardware)"
    )
    parser.add_argument(
        "--model",
        metavar="M",
        help="a VLM's name or folder; openai:, anthropic:, gemini:, azure: or openrouter:NAME; "
        "relay:FOLDER; none; oracle",
    )
    parser.add_argument(
        "--endpoint", metavar="URL", help="an OpenAI-compatible server; its key is OPENAI_API_KEY"
    )
    add_options_of("model", parser)


def add_scene_options(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--segmenter", metavar="S", help="a SAM model's name or folder, in place of the profile's"
    )
    parser.add_argument(
        "--boxes", metavar="UNITS", help="how the VLM writes boxes: thousandths, fraction, pixels or resized"
    )


def agent_settings(assignments: list[str]) -> dict[str, object]:
    settings: dict[str, object] = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise StillwebError(f"--set takes KEY=VALUE, not {assignment!r}.")
        settings[key] = None if value.lower() == "none" else value
    return settings


def run_settings(options: argparse.Namespace) -> "RunSettings":
    from ..evaluation import RunSettings

    given = {each.name: getattr(options, each.name) for each in fields(RunSettings) if each.name in options}
    return RunSettings(
        **given,
        agent_settings=agent_settings(options.set),
        model_options=model_options(options.model_option),
        judge_options=model_options(options.judge_option),
    )


def summary(result: "RunResult") -> Iterator[str]:
    from ..runs.remarks import spending

    yield from (
        f"Task {task} failed: {error}" for task, error in result.failed.items() if not result.differing
    )
    yield from score_table(result.scores)
    yield from result.remarks
    if result.spent.calls and result.spent.uncounted < result.spent.calls:
        yield spending(result.spent)
    yield f"{counted(result.episodes, 'episode')}, {len(result.failed)} failed"
    yield f"digest {result.digest}"


def run(options: argparse.Namespace) -> int:
    """Have an agent work through tasks, and store its episodes and tape."""
    from .. import evaluation

    printer = StepPrinter(sys.stderr) if options.show_steps else None
    result = evaluation.run(
        options.snapshot, options.tasks, options.out, run_settings(options), on_step=printer
    )
    show(options, result, summary(result))
    return FAILED_CHECK if len(result.failed) == result.episodes or is_unmarked(result.scores) else 0


def replay(options: argparse.Namespace) -> int:
    """Play a run again from its tape, with no model, and check that it is the same."""
    from .. import evaluation

    printer = StepPrinter(sys.stderr) if options.show_steps else None
    result = evaluation.replay(options.run, options.snapshot, on_step=printer)
    verdict = (
        "The replay DIFFERS from the stored run."
        if result.differing
        else "The replay matches the stored run."
    )
    show(options, result, [*result.differing, *summary(result), verdict])
    return FAILED_CHECK if result.differing else 0
