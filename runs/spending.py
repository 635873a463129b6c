"""Hold a run to its budget, and record what it spent."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..agents.models.base import Backend
from ..agents.models.budget import Budget, Stopped
from ..agents.models.tape import Tape, spent_on
from ..common.errors import OverBudget, StillwebError
from .folder import RunFolder
from .resuming import with_left_out


@contextmanager
def accounting(
    folder: RunFolder, tape: Tape, backends: Mapping[str, Backend | None], plays: int
) -> Iterator[None]:
    """However the work ends, the header gains what it spent, and any field that a server refused late."""
    try:
        yield
    except Stopped:
        done = sum(not each["error"] for sample in folder.samples() for each in sample.values())
        raise OverBudget(
            f"The run has stopped: {tape.budget.reached()}. {done:,} of {plays:,} episodes are done, and "
            "every reply is kept. Repeat the command with a higher limit, or none, to go on."
        ) from None
    finally:
        header: Mapping[str, Any] = folder.header()
        details = {
            f"{role}_details": with_left_out(header[f"{role}_details"], backend.details)
            for role, backend in backends.items()
            if backend
        }
        folder.note(details | {"spent": spent_on(tape.entries()).row()})


def check_measurable(budget: Budget, header: Mapping[str, Any]) -> None:
    """Refuse a limit that could not be kept. A model in this process counts its tokens, and costs nothing."""
    details = {role: header.get(f"{role}_details") or {} for role in ("model", "judge")}
    remote = {role: each for role, each in details.items() if "address" in each}
    for role, each in remote.items():
        name = header[role]["name"]
        if (budget.max_cost, budget.max_tokens) != (None, None) and not each.get("counts_tokens"):
            raise StillwebError(f"The {role} {name} does not report its tokens, so no limit can be kept.")
        if budget.max_cost is not None and not each.get("has_price"):
            raise StillwebError(
                f"--max-cost needs a price for {name}, and the price list has none. Give its rates for a "
                f"million tokens: --{role}-option input_price=N --{role}-option output_price=N."
            )
    if budget.max_cost is not None and not remote:
        raise StillwebError(
            "--max-cost needs a model behind a server. For one in this process, use --max-tokens."
        )
