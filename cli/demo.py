"""demo: a real VLM searches the atlas, and the run is replayed."""

import argparse
import sys
from functools import partial
from pathlib import Path

from ..corpus.canonical import to_json
from ..corpus.files import write_atomically
from .common import FAILED_CHECK, Commands, add_command, show
from .runs import add_model_options, summary
from .steps import StepPrinter

_KENYA = "https://atlas.test/country/kenya"
_TASKS = (
    {
        "id": "text",
        "kind": "level3",
        "question": "What is the highest point of Peru?",
        "answer": "Nevado Huascaran",
    },
    {
        "id": "entity-to-picture",
        "kind": "level1",
        "question": "What is the main colour of the flag of the country whose capital is Hanoi?",
        "answer": "red",
    },
    {
        "id": "description",
        "kind": "level3",
        "question": "Which country's flag is shown in a picture of a green cedar tree?",
        "answer": "Lebanon",
    },
    {
        "id": "picture-to-fact",
        "kind": "level3",
        "question": "What is the capital of the country whose flag is in the picture?",
        "answer": "Nairobi",
        "images": ["flag.png"],
    },
)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "demo", demo)
    parser.add_argument(
        "--out", type=Path, default=Path("stillweb-demo"), metavar="DIR", help="default stillweb-demo"
    )
    add_model_options(parser)


def _fresh_folder(parent: Path) -> Path:
    """Each demo is a live run, and leaves the earlier ones alone."""
    number = 1
    while (parent / str(number)).exists():
        number += 1
    return parent / str(number)


def demo(options: argparse.Namespace) -> int:
    """Build the atlas, watch a real VLM search it, and replay the run."""
    from ..corpus.hidden import question_pictures
    from ..evaluation import RunSettings, replay, run
    from ..simulator import Web
    from ..simulator.snapshot import locate

    stream = sys.stderr if options.json else sys.stdout
    say = partial(print, file=stream, flush=True)
    say("1. Opening the atlas (it is built on first use).")
    say(f"   Snapshot {Web.open('atlas').id}")
    folder = _fresh_folder(options.out)
    write_atomically(folder / "flag.png", question_pictures(locate("atlas"), _KENYA)[0])
    write_atomically(folder / "tasks.jsonl", b"".join(to_json(task) + b"\n" for task in _TASKS))

    say("\n2. Running the InterLV agent (models are downloaded on first use).")
    settings = RunSettings(profile=options.profile, model=options.model, endpoint=options.endpoint)
    live = run("atlas", folder / "tasks.jsonl", folder / "run", settings, on_step=StepPrinter(stream))
    say("\nThe right answers: " + "; ".join(str(task["answer"]) for task in _TASKS))
    say(*summary(live), sep="\n")

    say("\n3. Replaying the run from its tape, with no model.")
    again = replay(folder / "run")
    matches = again.digest == live.digest
    facts = {
        "run": str(folder / "run"),
        "digest": live.digest,
        "replay_digest": again.digest,
        "metrics": live.metrics,
    }
    verdict = "The digests match." if matches else "The digests DIFFER."
    show(
        options,
        facts,
        [*again.differing, f"digest {again.digest}", f"\n{verdict} The run is in {folder / 'run'}"],
    )
    return 0 if matches and not live.failed else FAILED_CHECK
