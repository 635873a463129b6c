"""demo: a real VLM searches the atlas, and the run is replayed and reported."""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

from ..common.files import write_atomically, write_rows
from .arguments import Commands, add, add_command, model_options, picked
from .printing import FAILED_CHECK, show
from .runs import add_model_options, add_scene_options, summary
from .steps import StepPrinter

_GENERATED = {"level1": 2, "level2": 1, "level3": 1, "segment": 1}
_KENYA = "https://atlas.test/country/kenya"
# Generated questions in words neither show a picture nor start from one, so these bring in image search.
_PICTURE_TASKS = (
    {
        "id": "description",
        "kind": "picture",
        "question": "Which country's flag is shown in a picture of a green cedar tree?",
        "answer": "Lebanon",
        "evidence": ["https://countries.atlas.test/lebanon"],
    },
    {
        "id": "given-picture",
        "kind": "picture",
        "question": "What is the capital of the country whose flag is in the picture?",
        "answer": "Nairobi",
        "images": ["flag.png"],
        "evidence": ["https://countries.atlas.test/kenya"],
    },
)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "demo", demo)
    add(parser, "--out DIR", "the folder for the demo's runs", Path("stillweb-demo"), type=Path)
    add_model_options(parser)
    add_scene_options(parser)


def _fresh_folder(parent: Path) -> Path:
    """Each demo is a live run, and leaves the earlier ones alone."""
    number = 1
    while (parent / str(number)).exists():
        number += 1
    return parent / str(number)


def _write_tasks(folder: Path) -> Path:
    from ..corpus.hidden import question_pictures
    from ..evaluation import generate_tasks
    from ..simulator.storage.snapshot import locate

    rows: list[object] = []
    for kind, count in _GENERATED.items():
        generate_tasks("atlas", kind, count, folder / f"{kind}.jsonl")
        rows += map(json.loads, (folder / f"{kind}.jsonl").read_bytes().splitlines())
    write_atomically(folder / "flag.png", question_pictures(locate("atlas"), _KENYA)[0])
    write_rows(folder / "tasks.jsonl", (*rows, *_PICTURE_TASKS))
    return folder / "tasks.jsonl"


def demo(options: argparse.Namespace) -> int:
    """Build the atlas, watch a real VLM search it, then replay and report the run."""
    from ..agents.models.local.profiles import SEGMENTERS
    from ..agents.pixel_searcher import Settings
    from ..evaluation import RunSettings, replay, run, write_report
    from ..simulator import Web

    stream = sys.stderr if options.json else sys.stdout
    say = partial(print, file=stream, flush=True)
    say("1. Opening the atlas (it is built on first use).")
    say(f"   Snapshot {Web.open('atlas').id}")

    say("\n2. Generating tasks from its graph.")
    folder = _fresh_folder(options.out)
    tasks = _write_tasks(folder)

    say("\n3. Running InterLV, and Pixel-Searcher on the scene (models are downloaded on first use).")
    # The demo must run with any model, and without access to the gated SAM 3.
    modest = options.model is not None and options.boxes is None
    settings = RunSettings(
        agent="auto",
        agent_settings={"pixel-searcher": Settings.complete({}, "laptop").model_dump()} if modest else {},
        **picked(options, "profile model endpoint boxes"),
        model_options=model_options(options.model_option),
        segmenter=options.segmenter or SEGMENTERS["laptop"],
    )
    live = run("atlas", tasks, folder / "run", settings, on_step=StepPrinter(stream))
    say("", *summary(live), sep="\n")

    say("\n4. Replaying the run from its tape, with neither VLM nor SAM.")
    again = replay(folder / "run")
    matches, report = again.digest == live.digest, str(write_report(folder / "run"))
    facts = {
        "run": str(folder / "run"),
        "digest": live.digest,
        "replay_digest": again.digest,
        "metrics": live.metrics,
        "report": report,
    }
    verdict = "The digests match." if matches else "The digests DIFFER."
    lines = [
        *again.differing,
        f"digest {again.digest}",
        verdict,
        "\n5. The report shows each episode:",
        report,
    ]
    show(options, facts, lines)
    return 0 if matches and not live.failed else FAILED_CHECK
