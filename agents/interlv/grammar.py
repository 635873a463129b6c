"""A regular expression that only valid turns match. Every part is bounded, so that a model must finish."""

from inspect import Parameter

from ..models.model import any_of
from .tools import Tools

_CHARACTER = r'[^"\\<\x00-\x1f]'
_TEXT = rf'"[^"\\<\x00-\x20]{_CHARACTER}{{0,299}}"'
_COORDINATE = "(?:1000|[1-9][0-9]{0,2}|0)"
_BOX = rf"\[{_COORDINATE}(?:, {_COORDINATE}){{3}}\]"
_SMALL_NUMBER = "(?:10|[1-9])"
_OPTIONAL = {
    "top_k": _SMALL_NUMBER,
    "num": _SMALL_NUMBER,
    "page": _SMALL_NUMBER,
    "start": "(?:[1-9][0-9]{0,5}|0)",
    "relation": _TEXT,
    "instruction": _TEXT,
}
# Code may compare, but not open a tag or close its own.
_CODE = r"<code>(?:[^<`]|<[ =0-9]){1,1500}</code>"
_THOUGHT = "[^<]{0,600}"
_ANSWER = r"<done>[^<\x00-\x20][^<\x00-\x1f]{0,199}</done>"


def turn_pattern(tools: Tools) -> str:
    pictures = list(tools.gallery.stored)
    values = {"image": f'"{any_of(pictures)}"', "bbox": _BOX}
    actions = [_CODE, r"<query>[^<{\x00-\x20][^<{\x00-\x1f]{0,299}</query>"]
    for name in tools.names:
        parameters = tools.tool(name).parameters
        required = [each.name for each in parameters if each.default is Parameter.empty]
        if name == "python_eval" or ("image" in required and not pictures):
            continue
        body = ", ".join(f'"{each}": {values.get(each, _TEXT)}' for each in required)
        body += "".join(
            f'(?:, "{each.name}": {_OPTIONAL[each.name]})?' for each in parameters if each.name in _OPTIONAL
        )
        actions += [
            rf'<tool name="{name}">\{{{body}\}}</tool>',
            rf'<query>\{{"skill": "{name}", {body}\}}</query>',
        ]
        if name == "image_crop":
            actions.append(rf"<clip>\{{{body}\}}</clip>")
    action = f"(?:{'|'.join(actions)})"
    return rf"{_THOUGHT}(?:{_ANSWER}|{action}(?:\n?{action})?)"
