"""tasks."""

import argparse

from .common import FAILED_CHECK, Commands, add_command, counted, model_options, rejections, show
from .runs import add_model_options


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "tasks", tasks, snapshot=True)
    parser.add_argument(
        "--kind",
        required=True,
        help="level1, level2, level3, branch, ground, segment, vqa, dated, browse or browse-hard",
    )
    parser.add_argument("-n", type=int, default=100, help="how many (default 100)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", required=True, metavar="TASKS.jsonl")
    parser.add_argument(
        "--scenes", metavar="COCO.json", help="photographs with objects, in place of composed scenes"
    )
    helped = parser.add_argument_group("with a model")
    helped.add_argument(
        "--closed-book", action="store_true", help="drop tasks that the model answers without tools"
    )
    helped.add_argument("--rephrase", action="store_true", help="have the model reword each question")
    helped.add_argument(
        "--label", action="store_true", help="have the model label pictures with no plain colour"
    )
    add_model_options(helped)


def tasks(options: argparse.Namespace) -> int:
    """Generate questions that are known to be answerable in a snapshot."""
    from ..agents import open_model
    from ..common.errors import StillwebError
    from ..evaluation import generate_tasks

    uses = {"closed_book": options.closed_book, "rephraser": options.rephrase, "labeller": options.label}
    choice = {name: getattr(options, name) for name in ("profile", "model", "endpoint")}
    if any(choice.values()) and not any(uses.values()):
        raise StillwebError("Say what the model is for: --closed-book, --rephrase or --label.")
    model = (
        open_model(**choice, seed=options.seed, options=model_options(options.model_option))
        if any(uses.values())
        else None
    )
    helpers = {name: model for name, wanted in uses.items() if wanted}
    made = generate_tasks(
        options.snapshot,
        options.kind,
        options.n,
        options.out,
        seed=options.seed,
        scenes=options.scenes,
        **helpers,
    )
    lines = [f"Wrote {counted(made.tasks, f'{made.kind} task')} to {options.out}", *rejections(made.rejected)]
    lines += [f"Rephrased: {made.rephrased}"] * options.rephrase
    lines += [f"That is fewer than {options.n}: {made.shortfall}"] if made.shortfall else []
    show(options, made, lines)
    return FAILED_CHECK if made.shortfall else 0
