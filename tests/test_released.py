"""A program written against the released main keeps working. The record is rewritten only at a release."""

import json
import re
from pathlib import Path

import pytest

griffe = pytest.importorskip("griffe")
surface = pytest.importorskip("public_surface")


def python_breaks(released, now):
    old, new = (griffe.visit("surface", Path("surface.py"), text) for text in (released, now))
    found = [f"{each.obj.path}: {each.kind.value}" for each in griffe.find_breaking_changes(old, new)]
    # griffe misses a base that was swapped for another, which an `except` clause would notice.
    return found + [f"{name} is no longer a {base}" for name, base in bases(released) - bases(now)]


def bases(stubs):
    listed = re.findall(r"class (\w+)\((.+)\):", stubs)
    return {(name, base) for name, each in listed for base in each.split(", ")}


def breaks(released, now, place="", is_result=False):
    """Things may be added, and limits widened. Nothing may go, change, or newly be required."""
    name = place.rpartition("/")[2]
    if isinstance(released, dict) and isinstance(now, dict):
        for key, each in released.items():
            if key in now:
                yield from breaks(each, now[key], f"{place}/{key}", is_result or key == "gives")
            elif key not in ("choices", "maximum"):
                yield f"{place}/{key} is gone"
        return
    if name == "required" and isinstance(released, list):
        holds = set(released) <= set(now) if is_result else set(now) <= set(released)
    elif name == "enum":
        holds = set(released) <= set(now)
    elif name == "positionals":
        added = now[len(released) :]
        holds = released == now[: len(released)] and all(each["nargs"] in ("?", "*") for each in added)
    else:
        holds = released <= now if name == "maximum" else released == now
    if not holds:
        yield f"{place} was {released}, and is {now}"


def test_the_python_surface_holds():
    assert python_breaks((surface.RELEASED / "python.txt").read_text("utf-8"), surface.python_stubs()) == []


def test_commands_routes_tools_and_pytest_options_hold():
    released, now = {}, surface.interfaces()
    for line in (surface.RELEASED / "interfaces.jsonl").read_text("utf-8").splitlines():
        part, name, facts = json.loads(line)
        released.setdefault(part, {})[name] = facts
    assert released.keys() == now.keys()
    assert list(breaks(released, now | {"cli": now["cli"]["commands"]})) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def search(self, query, k=10,", "def search(self, text, k=10,"),
        ("def search(self, query, k=10,", "def search(self, query, k=5,"),
        ("def search(self, query, k=10,", "def search(self, query, lang, k=10,"),
        ("def read(self, url)", "def _read(self, url)"),
        ("snippet: ...", "excerpt: ..."),
        ("class NotFound(StillwebError", "class NotFound(Exception"),
    ],
)
def test_a_break_in_python_is_seen(old, new):
    now = surface.python_stubs()
    assert old in now and python_breaks(now, now.replace(old, new))


@pytest.mark.parametrize(
    ("released", "now", "is_broken"),
    [
        ({"flags": {"-k": {"default": 10}}}, {"flags": {"-k": {"default": 10}, "-n": {}}}, False),
        ({"flags": {"-k": {"default": 10}}}, {"flags": {"-n": {"default": 10}}}, True),
        ({"flags": {"-k": {"default": 10}}}, {"flags": {"-k": {"default": 5}}}, True),
        ({"required": ["query"]}, {"required": ["query", "k"]}, True),
        ({"gives": {"required": ["url"]}}, {"gives": {"required": ["url", "rank"]}}, False),
        ({"gives": {"required": ["url"]}}, {"gives": {"required": []}}, True),
        ({"maximum": 100}, {"maximum": 50}, True),
        ({"positionals": []}, {"positionals": [{"nargs": None}]}, True),
    ],
)
def test_a_break_in_a_command_or_route_is_seen(released, now, is_broken):
    assert bool(list(breaks(released, now))) == is_broken
