"""Take a model's thoughts out of its reply."""

import re

_NAMES = "think|thinking|thought|reasoning|seed:think"
# Mistral's models write [THINK], and Kimi's ◁think▷.
_TAG = re.compile(rf"<(/?)({_NAMES})>|\[(/?)((?-i:THINK))\]|◁(/?)(think)▷", re.IGNORECASE)
_CLOSED_BLOCK = re.compile(r"<(think|thinking|reasoning)>.*?</\1>", re.IGNORECASE | re.DOTALL)


def without_thoughts(reply: str) -> str:
    """Take the thoughts out of a reply.

    A thought may have only one of its tags. Many chat templates write the opening tag into the prompt, so
    all before a lone closing tag is thought. A reply that is cut off never closes its thought, so all
    after a lone opening tag is thought too.

    Args:
        reply: As the model wrote it.

    Returns:
        What the reply says outside its thoughts.
    """
    tags = [(tag, *_parts(tag)) for tag in _TAG.finditer(reply)]
    last_closing = {name: tag.start() for tag, slash, name in tags if slash}
    said: list[str] = []
    start, inside, is_unfinished = 0, "", False
    for tag, slash, name in tags:
        if inside:
            start, inside = tag.end(), "" if slash and name == inside else inside
        elif slash:
            said, start, is_unfinished = [], tag.end(), False
        else:
            said += [] if is_unfinished else [reply[start : tag.start()]]
            inside = name if last_closing.get(name, -1) > tag.start() else ""
            is_unfinished = is_unfinished or not inside
    return "".join(said if is_unfinished else [*said, reply[start:]]).strip()


def _parts(tag: re.Match[str]) -> tuple[str, str]:
    slash, name = (part for part in tag.groups() if part is not None)
    return slash, name.lower()


def without_closed_thoughts(reply: str) -> str:
    """How the replies on a tape of format 1 were read. It is kept only so that those runs replay."""
    return _CLOSED_BLOCK.sub("", reply).strip()
