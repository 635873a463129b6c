"""trajectories and train."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from ..common.errors import require
from .arguments import (
    Commands,
    add,
    add_command,
    add_web_choices,
    agent_settings,
    assigned,
    json_or_text,
    picked,
)
from .printing import rejections, show
from .runs import add_agent_options, run_settings


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "trajectories", trajectories, snapshot=True)
    add(parser, "TASKS", "the task file")
    add(parser, "--out DIR", "an unfinished one is resumed", required=True)
    add_agent_options(parser, default="webwatcher")
    add(parser, "--min-calls N", "in an episode", 3)
    add(parser, "--test-share SHARE", "of the entities", 0.1)
    add(parser, "--workers N", "episodes at once", 1)

    methods = commands.add_parser("train", help="Fine-tune a VLM with TRL and LoRA.").add_subparsers(
        required=True
    )
    supervised = add_command(methods, "sft", sft)
    add(supervised, "data TRAJECTORIES", "the folder that `trajectories` wrote", type=Path)
    reinforced = add_command(methods, "grpo", grpo, snapshot=True)
    add(reinforced, "TASKS", "the task file", type=Path)
    add(
        reinforced, "--reward NAME[=WEIGHT]", "answer (default), shaped or hops; they add up", action="append"
    )
    add(reinforced, "--set KEY=VALUE", "a setting of WebWatcher", [])
    for each in (parser, reinforced):
        add_web_choices(each)
    for each in (supervised, reinforced):
        add(each, "--out DIR", "for the trained model", required=True, type=Path)
        add(each, "--model M", "the VLM to start from, in place of the profile's")
        add(each, "--profile P", "laptop or gpu")
        add(each, "--rank N", "of the LoRA", 16)
        add(each, "--trl KEY=VALUE", "any field of TRL's configuration", [])


def trajectories(options: argparse.Namespace) -> int:
    """Make training data from a teacher model, or with --model oracle from gold evidence."""
    from ..evaluation import write_trajectories

    given = picked(options, "snapshot tasks out test_share")
    made = write_trajectories(**given, settings=run_settings(options), least_calls=options.min_calls)
    lines = [
        f"{side}: {count:,} trajectories in {made.rows[side]:,} rows"
        for side, count in made.trajectories.items()
    ]
    return show(options, made, [*lines, *rejections(made.rejected)])


def _trl_options(assignments: list[str]) -> dict[str, Any]:
    require("train", "Training", "trl", "peft", "datasets", "torchvision")
    return {k: None if v == "None" else json_or_text(v) for k, v in assigned(assignments, "--trl")}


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

    given = picked(options, "tasks out model profile rank")
    given["options"] = _trl_options(options.trl)
    web = Web.open(options.snapshot, **picked(options, "ranker image_ranker conditions"))
    from ..training.grpo import train_grpo

    with redirect_stdout(sys.stderr):
        rewards, settings = options.reward or ["answer"], agent_settings(options.set)
        result = train_grpo(web, rewards=rewards, settings=settings, **given)
    return _show_trained(options, result)
