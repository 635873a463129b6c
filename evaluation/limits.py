"""Refuse a limit or a number of repeats that could not do what it says."""

from collections.abc import Mapping
from typing import Any

from ..agents.budget import Budget
from ..corpus.errors import StillwebError


def check_measurable(budget: Budget, header: Mapping[str, Any]) -> None:
    """A model in this process counts its tokens, and costs nothing."""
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
