"""doctor."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .common import FAILED_CHECK, Commands, add_command, add_image_ranker, add_ranker, counted, show

if TYPE_CHECKING:
    from ..runs.doctor import Checkup, LocalModel


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "doctor", doctor)
    parser.add_argument("snapshot", nargs="?", metavar="SNAPSHOT", help="also check this snapshot's encoders")
    parser.add_argument(
        "--profile", metavar="P", help="laptop or gpu (default: by the model, or the hardware)"
    )
    parser.add_argument("--model", metavar="M", help="as for run")
    parser.add_argument("--endpoint", metavar="URL", help="as for run; it is not contacted")
    parser.add_argument("--segmenter", metavar="S", help="as for run")
    add_ranker(parser)
    add_image_ranker(parser)
    parser.add_argument("--train", action="store_true", help="check for `stillweb train` in place of a run")


def doctor(options: argparse.Namespace) -> int:
    """Say which device and models a run would use, and what is wrong, before anything downloads."""
    from ..runs.doctor import check_up

    names = "snapshot profile model endpoint segmenter ranker image_ranker train".split()
    found = check_up(**{name: getattr(options, name) for name in names})
    show(options, found, _lines(found))
    return FAILED_CHECK if found.problems else 0


def _lines(found: "Checkup") -> Iterator[str]:
    from ..agents.models.local.sizes import gigabytes

    machine, device = found.machine, "the CPU"
    if card := machine.card:
        device = f"{card.name}, with {gigabytes(card.free_memory)} of its {gigabytes(card.memory)} free"
    rows = [
        ("Device", f"{device} ({f'torch {machine.torch}' if machine.torch else 'without torch'})"),
        (
            "Free",
            f"{gigabytes(machine.free_ram)} of RAM, and {gigabytes(machine.free_disk)} of disk for models",
        ),
        ("Profile", found.profile),
        *([("Model", found.remote_model)] if found.remote_model else []),
        *((each.role.capitalize(), f"{each.name}: {_state(each)}") for each in found.models),
        *(("Note", note) for note in found.notes),
        *(("Problem", problem) for problem in found.problems),
    ]
    yield from (f"{label:15}{text}" for label, text in rows)
    yield f"{counted(len(found.problems), 'problem')} found." if found.problems else "No problem found."


def _state(model: "LocalModel") -> str:
    from ..agents.models.local.sizes import gigabytes

    if model.downloaded is None:
        return "open_clip keeps its files, which are not checked"
    if model.disk is None or model.memory is None:
        return "not here, so its size is not known"
    place = "on disk" if model.downloaded else "to download"
    return f"{gigabytes(model.disk)} {place}, about {gigabytes(model.memory)} in memory"
