"""The whole-prompt texts. A stored run replays only while these stay as they are for its version."""

import json
from collections.abc import Sequence

from ..episode import ToolCall
from ..versions import FROZEN_WEB, NEWEST
from .state import State

PROMPT_VERSION = NEWEST["interlv"]

_ADVICE = """\
You answer a question by searching text and pictures, step by step. Begin each turn with one to three \
sentences on what you know and what is missing. Then act, preferably once. Results can be wrong or beside \
the point, so check them against the question. You may answer from your own knowledge when you are sure."""
_NATIVE_ACTIONS = """\
To act, call one of the tools that you were given. To end the search, call none, and write \
<done>answer</done>. Give a few words only."""
_ACTIONS = """\
Actions:
<query>words</query> runs {search}.
<query>{{"skill": "NAME", ...arguments}}</query> or <tool name="NAME">{{...arguments}}</tool> runs any tool.
<clip>{{"image": "NAME", "bbox": [x1, y1, x2, y2]}}</clip> crops a picture; each number is 0 to 1000.
<code>Python</code> computes.
<done>answer</done> ends the search. Give a few words only."""


def observations(calls: Sequence[ToolCall]) -> str:
    rows = [
        {"skill": call.tool, "arguments": call.arguments}
        | ({"output": call.output} if call.error is None else {"error": call.error})
        for call in calls
    ]
    return json.dumps(rows, ensure_ascii=False, indent=1)


def _sections(*sections: tuple[str, str]) -> str:
    return "\n\n".join(f"{title}:\n{text}" if title else text for title, text in sections if text)


def _pictures(state: State) -> list[tuple[str, str]]:
    stored = "\n".join(f"{each.name}: {each.about}" for each in state.tools.gallery.stored.values())
    attached = ", ".join(f"picture {place} is {each.name}" for place, each in enumerate(state.attached(), 1))
    return [("Stored pictures", stored), ("Attached", attached)]


def turn(state: State) -> str:
    is_native = state.settings.native_tools
    return _sections(
        ("", _ADVICE + f" {FROZEN_WEB}" * (state.tools.version > 1 and state.settings.protocol != "paper")),
        ("", _NATIVE_ACTIONS if is_native else _ACTIONS.format(search=state.tools.SEARCHES[0])),
        ("Question", state.question.text),
        ("Tools", "" if is_native else "\n".join(map(state.tools.described, state.tools.names))),
        ("Memory", state.memory),
        ("Latest results", observations(state.recent_calls()) if state.calls else ""),
        *_pictures(state),
        (
            "",
            f"Batches left: {state.budget}. Up to two actions make one batch. "
            "Name a picture exactly as it is stored, never by a path.",
        ),
    )


def memory(state: State, new_calls: Sequence[ToolCall]) -> str:
    reasoning = state.reasoning if state.settings.memory_of_reasoning and state.tools.version > 1 else ""
    kept = (
        "what a result showed, or what the searcher saw in a picture or concluded (marked as such)"
        if reasoning
        else "what a result showed"
    )
    return _sections(
        (
            "",
            "Rewrite the notes of a search so that they take in its new results. Write 5 to 12 short lines. "
            f"Keep only {kept}, and make no plan. Use these labels where they fit: goal, "
            "status, blocking_gap, confirmed_facts, best_candidates, dead_ends, key_images.",
        ),
        ("Question", state.question.text),
        ("Notes so far", state.memory),
        ("The searcher said, before these results", reasoning),
        ("New results", observations(new_calls)),
    )


def final_answer(state: State) -> str:
    return _sections(
        ("Question", state.question.text),
        ("Memory", state.memory),
        ("Results", observations(state.calls[-12:]) if state.calls else ""),
        *_pictures(state),
        ("", "The search is over. Answer the question in a few words, with no tags and no explanation."),
    )
