"""trajectories and train."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from ..common.errors import StillwebError, require
from .common import Commands, add_command, add_conditions, add_image_ranker, add_ranker, rejections, show
from .runs import add_agent_options, agent_settings, run_settings


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "trajectories", trajectories, snapshot=True)
    parser.add_argument("tasks", metavar="TASKS")
    parser.add_argument("--out", required=True, metavar="DIR", help="an unfinished one is resumed")
    add_agent_options(parser, default="webwatcher")
    parser.add_argument("--min-calls", type=int, default=3, metavar="N", help="in an episode (default 3)")
    parser.add_argument("--test-share", type=float, default=0.1, help="of the entities (default 0.1)")
    parser.add_argument("--workers", type=int, default=1, metavar="N", help="episodes at once")

    methods = commands.add_parser("train", help="Fine-tune a VLM with TRL and LoRA.").add_subparsers(
        required=True
    )
    supervised = add_command(methods, "sft", sft)
    supervised.add_argument("data", type=Path, metavar="TRAJECTORIES")
    reinforced = add_command(methods, "grpo", grpo, snapshot=True)
    reinforced.add_argument("tasks", type=Path, metavar="TASKS")
    reinforced.add_argument(
        "--reward",
        action="append",
        metavar="NAME[=WEIGHT]",
        help="answer (default), shaped or hops; they add up",
    )
    reinforced.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of WebWatcher"
    )
    for each in (parser, reinforced):
        add_ranker(each)
        add_image_ranker(each)
        add_conditions(each)
    for each in (supervised, reinforced):
        each.add_argument("--out", required=True, type=Path, metavar="DIR", help="for the trained model")
        each.add_argument("--model", metavar="M", help="the VLM to start from, in place of the profile's")
        each.add_argument("--profile", metavar="P", help="laptop or gpu")
        each.add_argument("--rank", type=int, default=16, help="of the LoRA (default 16)")
        each.add_argument(
            "--trl", action="append", default=[], metavar="KEY=VALUE", help="any field of TRL's configuration"
        )


def trajectories(options: argparse.Namespace) -> int:
    """Make training data from a teacher model, or with --model oracle from gold evidence."""
    from ..evaluation import write_trajectories

    made = write_trajectories(
        options.snapshot,
        options.tasks,
        options.out,
        run_settings(options),
        least_calls=options.min_calls,
        test_share=options.test_share,
    )
    lines = [
        f"{side}: {count:,} trajectories in {made.rows[side]:,} rows"
        for side, count in made.trajectories.items()
    ]
    return show(options, made, [*lines, *rejections(made.rejected)])


def _trl_options(assignments: list[str]) -> dict[str, Any]:
    require("train", "Training", "trl", "peft", "datasets", "torchvision")
    parsed = {}
    for key, equals, value in (each.partition("=") for each in assignments):
        if not equals:
            raise StillwebError(f"--trl takes KEY=VALUE, not {key!r}.")
        try:
            parsed[key] = json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
        except ValueError:
            parsed[key] = value
    return parsed


def _show_trained(options: argparse.Namespace, result: dict[str, Any]) -> int:
    lines = [f"{name.replace('_', ' ')}: {value:.4g}" for name, value in result.items()]
    return show(options, result, [*lines, f"Use it with --model {options.out}"])


def sft(options: argparse.Namespace) -> int:
    """Learn from trajectories."""
    given = _trl_options(options.trl)
    from ..training.sft import train_sft

    with redirect_stdout(sys.stderr):
        result = train_sft(options.data, options.out, options.model, options.profile, options.rank, given)
    return _show_trained(options, result)


def grpo(options: argparse.Namespace) -> int:
    """Learn from rewards, in episodes on a snapshot."""
    from ..simulator import Web

    given, rankers = (
        _trl_options(options.trl),
        {"ranker": options.ranker, "image_ranker": options.image_ranker},
    )
    web = Web.open(options.snapshot, conditions=options.conditions, **rankers)
    from ..training.grpo import train_grpo

    with redirect_stdout(sys.stderr):
        result = train_grpo(
            web,
            options.tasks,
            options.out,
            options.model,
            options.profile,
            options.rank,
            options.reward or ["answer"],
            agent_settings(options.set),
            given,
        )
    return _show_trained(options, result)
