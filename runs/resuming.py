"""May a run go on in a folder that holds one already, and under which header?"""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, cast

from ..agents.models.base import BY_REPLAY
from ..common.canonical import to_json
from ..common.errors import StillwebError
from ..tasks.task import Task
from .agents import find_agent
from .folder import PLAN, RunFolder
from .records import RunHeader

Header = dict[str, Any]
_log = logging.getLogger("stillweb")


def continued(folder: RunFolder, planned: RunHeader, tasks: Sequence[Task]) -> RunHeader:
    """A run may gain tasks and repeats, and its models may move, but nothing else may change."""
    if not folder.has_begun():
        return planned
    before, header = cast(Header, folder.header()), cast(Header, dict(planned))
    header |= _as_first_stored(before, header)
    changed = list(_changes(before, header))
    if folder.has_tasks() and not {to_json(t.row()) for t in folder.tasks()} <= {
        to_json(t.row()) for t in tasks
    }:
        changed.append("it has tasks that this one lacks or changes")
    if changed:
        raise StillwebError(
            f"{folder.path} holds another run: {'; '.join(changed)}. Choose another folder; "
            "--reuse takes the calls that are the same from this one."
        )
    for role in ("model", "judge"):
        if header[role] and before.get(role) == header[role]:
            name = f"{role}_details"
            header[name] = _merged(role, before.get(name) or {}, header[name])
    return cast(RunHeader, header)


def _as_first_stored(before: Header, header: Header) -> Header:
    """A run of format 1 lacks the later settings, and knows a served checkpoint by its last folder alone."""
    kept: Header = {}
    name, full = before["model"].get("name"), header["model"]
    if before.get("full_model") == full or (
        before["format"] == 1 and before["model"] == full | {"name": full["name"].rpartition("@")[0]}
    ):
        if "full_model" not in before:
            _log.warning("The run knows its model only as %s. It goes on as if this were the same one.", name)
        kept |= {"model": before["model"], "full_model": full}
    agent, settings = before["agent"], before["agent_settings"]
    if agent == header["agent"] and not header["agent_source"]:
        today = find_agent(agent)[0].settings.complete(settings).model_dump(mode="json")
        kept |= {"agent_settings": settings} if today == header["agent_settings"] else {}
    return kept


def _changes(before: Header, header: Header) -> Iterator[str]:
    for name in (*PLAN, *(name for name in ("segmenter", "boxes") if before.get(name))):
        if before[name] != header[name]:
            yield f"{name} was {before[name]}, not {header[name]}"
    if before.get("conditions") != header["conditions"]:
        yield f"its conditions were {before.get('conditions')}"
    if before.get("repeats", 1) > header["repeats"]:
        yield f"it has {before['repeats']} repeats"
    old, new = before.get("agent_source"), header["agent_source"]
    if old and old != new and before["agent"] == header["agent"]:
        edited = sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))
        yield f"the agent's source has changed, in the module {' and '.join(edited)}"


def _merged(role: str, before: Header, now: Header) -> Header:
    """What held for any part of a run is said of all of it."""
    merged, address = dict(now), before.get("address")
    if address and address != now.get("address"):
        _log.warning(
            "The %s is at another address than before. The run goes on as if it were the same.", role
        )
    if earlier := sorted(
        filter(None, {*before.get("earlier_addresses", ()), address} - {now.get("address")})
    ):
        merged["earlier_addresses"] = earlier
    if before.get("repeatable") == BY_REPLAY:
        merged |= {name: before[name] for name in ("repeatable", "batch") if name in before}
    return with_left_out(merged, before)


def with_left_out(details: Header, other: Header) -> Header:
    left_out = details.get("left_out", {}) | other.get("left_out", {})
    return details | ({"left_out": left_out} if left_out else {})
