"""What this machine has for models in this process, and what keeps it from using its GPU."""

import os
import re
import shutil
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path

import psutil

from ....corpus.words import cause_of
from ....simulator.encoders.hub import hub_cache

_ON_THE_CPU = "To use the CPU on purpose, set CUDA_VISIBLE_DEVICES to an empty value."
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class Card:
    name: str
    memory: int
    free_memory: int
    has_bfloat16: bool


@dataclass
class Machine:
    free_ram: int
    free_disk: int
    """Where models are downloaded to."""
    torch: str | None = None
    """Its version, if it can be imported."""
    card: Card | None = None
    """The one that models run on."""
    visible_cards: int = 0
    problems: list[str] = field(default_factory=list)


def examine_machine() -> Machine:
    folder = hub_cache().absolute()
    existing = next((each for each in (folder, *folder.parents) if os.path.exists(each)), Path())  # noqa: PTH110
    machine = Machine(_free_ram(), shutil.disk_usage(existing).free)
    if find_spec("torch") is None:
        return machine
    if problem := _import_problem("torch"):
        machine.problems.append(
            f"{problem} Install it again: pip install --force-reinstall torch torchvision"
        )
        return machine
    machine.torch = _version("torch")
    if find_spec("torchvision") and (problem := _import_problem("torchvision")):
        machine.problems.append(
            f"{problem} It must be the build that was made for torch {machine.torch}. Install the two "
            "together, from one index: pip install --force-reinstall torch torchvision"
        )
    with warnings.catch_warnings(action="ignore"):  # The problems say the same, with what to do.
        _examine_cards(machine)
    return machine


def several_cards_problem(visible_cards: int) -> str | None:
    """TRL trains on one GPU in each process, and a launcher tells each process which."""
    if visible_cards < 2 or int(os.environ.get("LOCAL_RANK") or -1) >= 0:
        return None
    return (
        f"{visible_cards} GPUs are visible, and `stillweb train` uses one in each process. Choose one with "
        "CUDA_VISIBLE_DEVICES=0, or use them all: put `accelerate launch -m stillweb.cli` in place of "
        "`stillweb`."
    )


def _free_ram() -> int:
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        return min(free, int(_CONTAINER_LIMIT.read_text()))
    return free


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "of unknown version"


def _import_problem(package: str) -> str | None:
    try:
        import_module(package)
    except Exception as error:  # A broken build fails in many ways.
        return f"{package} {_version(package)} cannot be imported ({cause_of(error)})."
    return None


def _examine_cards(machine: Machine) -> None:
    import torch

    from ....simulator.encoders.devices import free_gpu_memory

    if not torch.cuda.is_available():
        machine.problems += filter(None, [_unused_card_problem()])
        return
    machine.visible_cards = torch.cuda.device_count()
    try:
        card = torch.cuda.get_device_properties(0)
        machine.card = Card(card.name, card.total_memory, free_gpu_memory(), torch.cuda.is_bf16_supported())
    except RuntimeError as error:
        machine.problems.append(
            f"CUDA cannot start ({cause_of(error)}). See what `nvidia-smi` says. {_ON_THE_CPU}"
        )
        return
    built_for = [
        int(found[1]) for each in torch.cuda.get_arch_list() if (found := re.match(r"sm_(\d+)", each))
    ]
    if built_for and 10 * card.major + card.minor < min(built_for):
        machine.problems.append(
            f"torch {machine.torch} has no code for a card as old as the {card.name}. "
            f"Install a torch that was built for an older CUDA. {_ON_THE_CPU}"
        )


def _unused_card_problem() -> str | None:
    import torch

    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return None
    if torch.cuda.device_count():  # Counted by the driver, without starting CUDA.
        try:
            torch.cuda.init()
        except (RuntimeError, AssertionError) as error:
            cause = cause_of(error, 120)
        else:
            cause = "torch gives no cause"
        return (
            f"There is a GPU, but CUDA cannot start, so models would run on the CPU ({cause}). This torch "
            f"needs a driver for CUDA {torch.version.cuda}: update the NVIDIA driver, or install a torch "
            f"that was built for the CUDA version that `nvidia-smi` shows. {_ON_THE_CPU}"
        )
    if torch.version.cuda is None and shutil.which("nvidia-smi"):
        return (
            "An NVIDIA driver is installed, but this torch was built without CUDA, so models would run on "
            f"the CPU. Install a CUDA build of torch and torchvision. {_ON_THE_CPU}"
        )
    return None
