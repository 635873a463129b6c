"""The action tags of a reply."""

import json
import re
from textwrap import dedent
from typing import Any

from ..models.json_replies import json_object
from ..models.responses import Response
from ..toolbox import Action

DONE = "done"
_TAG = re.compile(
    r"""<(query|tool|clip|code|done)(?:\s+name\s*=\s*["']?([^"'<>\s]*)["']?)?\s*>(.*?)</\1\s*>""",
    re.IGNORECASE | re.DOTALL,
)
_FENCE = re.compile(r"\A\s*```[a-z]*\n(.*)```\s*\Z", re.DOTALL)


def actions_in(reply: Response, default_search: str) -> list[Action]:
    """Its native calls, or else its tags. An answer beside such calls would rest on results not yet seen."""
    return list(map(Action.of, reply.calls)) or parse_actions(reply.said, default_search)


def parse_actions(said: str, default_search: str) -> list[Action]:
    """In order of position, up to the first <done>."""
    actions = []
    for tag, name, body in _TAG.findall(said):
        actions.append(_action(tag.lower(), name, _FENCE.sub(r"\1", body), default_search))
        if actions[-1].tag == DONE:
            break
    return actions


def write_action(tool: str, arguments: dict[str, Any]) -> str:
    # Escaped, a closing tag in an argument cannot end the action early.
    body = json.dumps(arguments, ensure_ascii=False).replace("<", "\\u003c")
    return f'<tool name="{tool}">{body}</tool>'


def _action(tag: str, name: str, body: str, default_search: str) -> Action:
    if tag == DONE:
        return Action(tag, DONE, {"answer": body.strip()})
    if tag == "code":
        return Action(tag, "python_eval", {"code": dedent(body).strip()})
    tool = {"query": default_search, "clip": "image_crop", "tool": name}[tag]
    if tag == "query" and "{" not in body:
        return Action(tag, tool, {"query": body.strip()})
    arguments = json_object(body.strip() or "{}")
    if arguments is None:
        return Action(tag, tool, problem=f"The body of <{tag}> must be one valid JSON object.")
    return Action(tag, str(arguments.pop("skill", tool)) if tag == "query" else tool, arguments)
