"""Ask for an answer that a normalised match can mark."""

import re
from collections.abc import Sequence

from PIL import Image

from ...corpus.words import one_line
from .model import Model

_ONE_LINE = r" ?[^\x00-\x20<][^\x00-\x1f<]{0,199}"
_RESTATEMENT = re.compile(r"^The (?:\S+ ){2,}(?:is|are) (?=\S)")


def brief_answer(model: Model, question: str, images: Sequence[Image.Image], known: str = "") -> str:
    prompt = f"{known}Question: {question}\nGive a very brief answer."
    reply = one_line(model.reply(prompt, images, max_tokens=48, pattern=_ONE_LINE).prose)
    # Small models restate the question however they are asked: "The colour of ... is red."
    return _RESTATEMENT.sub("", reply).removesuffix(".")
