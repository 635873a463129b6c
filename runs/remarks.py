"""What a reader of a run's scores must know about how it was made."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..agents.models.usage import Usage
from ..agents.registry import AUTO_PARTS, settings_by_part


def remarks_on(header: Mapping[str, Any]) -> Iterator[str]:
    for role in ("model", "judge"):
        details = header.get(f"{role}_details") or {}
        if left_out := details.get("left_out"):
            yield f"Left out, since the {role}'s server refuses them: {', '.join(sorted(left_out))}."
        if details.get("earlier_addresses"):
            yield f"The {role} was asked at more than one address, and is taken to be the same at each."
        if details.get("batch") and details.get("repeatable") != "live":
            yield f"The {role}'s calls were decoded in batches, so the run repeats by replay only."
    if "full_model" in header:
        yield "The run knows its checkpoint by the last folder alone, and may hold another's replies."
    is_greedy = "temperature" not in (header.get("model_details") or {}).get("left_out", ())
    if (
        header.get("repeats", 1) > 1
        and header["temperature"] == 0
        and is_greedy
        and header["profile"] != "none"
    ):
        yield "The repeats were asked at temperature 0, so they may hardly differ. Give --temperature."
    parts = settings_by_part(header["agent"], header["agent_settings"])
    if any(parts.get(name, {}).get("stepwise") for name in AUTO_PARTS):
        yield (
            "With stepwise=true, queries are cut out of the question by rules that suit generated tasks. "
            "The score says little about the model, and falls on reworded questions."
        )


def money(usage: Usage) -> str:
    if usage.unpriced == usage.calls:
        return "unknown"
    return f"{'over ' * bool(usage.unpriced)}${usage.cost:,.{4 if usage.cost < 1 else 2}f}"


def tokens(count: int, usage: Usage) -> str:
    return "unknown" if usage.uncounted == usage.calls else f"{'over ' * bool(usage.uncounted)}{count:,}"


def spending(spent: Usage) -> str:
    """For a whole run, over all the times that it was resumed."""
    calls = f"{spent.calls:,} call{'s' * (spent.calls != 1)}"
    return f"Paid for in all: {calls}; tokens: {tokens(spent.tokens, spent)}; cost: {money(spent)}."
