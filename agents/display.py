"""Tools' outputs as a few lines of plain text, for small models and for people."""

import re
from typing import Any, NamedTuple

from ..corpus.words import one_line, shorten
from .episode import ToolCall

_RESULTS_SHOWN, _PASSAGE_LENGTH = 3, 300


class Finding(NamedTuple):
    title: str
    text: str
    address: str
    """A page's URL or an entity's id."""


def findings(call: ToolCall) -> list[Finding]:
    """A tool's output as plain text, best first."""
    output = call.output or {}
    found = [Finding(row["title"], row["snippet"], row["link"]) for row in output.get("organic_results", [])]
    found += [
        Finding(row["title"], row["text"] or row["title"], row["link"]) for row in output.get("entries", [])
    ]
    for row in output.get("normalized_results", []) + output.get("visual_matches", []):
        # Further matches are other things that merely look alike.
        found = found or [Finding(row["title"], f"The picture shows: {row['title']}", row["page_url"])]
    for row in output.get("results", [])[: None if call.tool == "local_text_search" else 1]:
        found.append(Finding(row["text"].partition(":")[0], row["text"], row["entity_id"]))
    if "body" in output:
        found.append(Finding(output["title"], output["body"], ""))
    if "facts" in output:
        label = output["label"]
        facts = (
            f"{label}, {relation}: {', '.join(values[:5])}." for relation, values in output["facts"].items()
        )
        return [Finding(label, " ".join(facts), "")]
    return [
        each._replace(text=shorten(one_line(each.text), _PASSAGE_LENGTH)) for each in found[:_RESULTS_SHOWN]
    ]


def readable_results(tool: str, output: Any) -> list[str]:
    try:
        return [each.text for each in findings(ToolCall(tool, {}, output))]
    except (LookupError, TypeError, AttributeError):
        return []  # Another agent's tools give output of another shape.


def thought_in(reply: str) -> str:
    """What a reply says before its first action."""
    return re.sub(r"(?is)</?think>|<(query|tool|tool_call|clip|code|done|answer)\b.*", "", reply).strip()
