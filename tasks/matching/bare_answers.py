"""Find the answer in a reply. What is found stays readable, since a judge is shown it."""

import re

from ...agents.models.thoughts import without_thoughts

_TAG = re.compile(r"<(/?)(answer|final_answer|done)>", re.IGNORECASE | re.ASCII)
_GLM_OPENING, _GLM_CLOSING = ("<|begin_of_box|>", "<answer>"), ("<|end_of_box|>", "</answer>")
_LABEL = re.compile(
    r"(?:^[ \t>#+-]{0,8}(?P<line>[*_]{0,3})(?:exact )?answer|(?P<inline>[*_]{0,3})final[ _]answer)"
    r"(?P<closing>[^\w:\n]{0,3}|_{1,3})[:\uff1a]"
    r"|^(?:#{1,6} |\*\*)(?:final )?answer\*{0,2}[ \r]{0,3}$",
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)
_NEXT_LABEL = re.compile(
    r"\n[ *_#-]{0,8}(?:explanation|reasoning|confidence|sources?)[*_]{0,3}:", re.I | re.A
)
_BOX_OR_BRACE = re.compile(r"\\(?:boxed|fbox) ?\{|\\[\\{}]|[{}]")
_FENCED = re.compile(r"```[a-z]{0,20}\r?\n(.*)```", re.DOTALL)
_WRAPPED = re.compile(r"\*{1,3}([^*]+)\*{1,3}|`([^`]+)`|\\text(?:bf|it|rm)?\{([^{}]+)\}")


def bare_answer(prediction: str) -> str:
    """Without thoughts, answer tags, an "Answer:" label, a box, or emphasis around the whole."""
    said = without_thoughts(prediction).replace(*_GLM_OPENING).replace(*_GLM_CLOSING)
    answer = _boxed(_after_label(_tagged(said))).strip()
    if fenced := _FENCED.fullmatch(answer):
        answer = fenced[1].strip()
    wrapped = _WRAPPED.fullmatch(answer)
    # In **A*** one star belongs to the answer.
    is_balanced = len(answer.lstrip("*")) == len(answer.rstrip("*"))
    return wrapped[wrapped.lastindex or 0].strip() if wrapped and is_balanced else answer


def _tagged(said: str) -> str:
    """The inside of the last pair of tags."""
    opened: dict[str, int] = {}
    start, end = 0, len(said)
    for tag in _TAG.finditer(said):
        name = tag[2].lower()
        if not tag[1]:
            opened[name] = tag.end()
        elif name in opened:
            start, end = opened.pop(name), tag.start()
            opened.clear()
    return said[start:end]


def _after_label(said: str) -> str:
    labels = list(_LABEL.finditer(said))
    if not labels:
        return said
    label = labels[-1]
    rest, emphasis = _NEXT_LABEL.split(said[label.end() :], maxsplit=1)[0], label["line"] or label["inline"]
    # The label's emphasis may end before its colon, after it, or after the answer.
    return rest.replace(emphasis, "", 1) if emphasis and emphasis not in label["closing"] else rest


def _boxed(said: str) -> str:
    r"""The inside of `\boxed{}`. Boxes that differ are a hedge, and stay as they are."""
    boxes, start, depth = set(), 0, 0
    for mark in _BOX_OR_BRACE.finditer(said):
        if len(mark[0]) > 2 and not depth:
            start, depth = mark.end(), 1
        elif depth and len(mark[0]) != 2:
            depth += -1 if mark[0] == "}" else 1
            if not depth:
                boxes.add(said[start : mark.start()].strip())
    return boxes.pop() if len(boxes) == 1 and not depth else said
