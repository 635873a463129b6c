"""doctor."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .arguments import Commands, add, add_command, add_image_ranker, add_ranker, picked
from .printing import FAILED_CHECK, counted, show

if TYPE_CHECKING:
    from ..runs.doctor import Checkup, LocalModel


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "doctor", doctor)
    add(parser, "SNAPSHOT", "also check this snapshot's encoders", nargs="?")
    add(parser, "--profile P", "laptop or gpu (default: by the model, or the hardware)")
    add(parser, "--model M", "as for run")
    add(parser, "--endpoint URL", "as for run; it is not contacted")
    add(parser, "--segmenter S", "as for run")
    add_ranker(parser)
    add_image_ranker(parser)
    add(parser, "--train", "check for `stillweb train` in place of a run")


def doctor(options: argparse.Namespace) -> int:
    """Say which device and models a run would use, and what is wrong, before anything downloads."""
    from ..runs.doctor import check_up

    found = check_up(**picked(options, "snapshot profile model endpoint segmenter ranker image_ranker train"))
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
