"""The baseline: the same model, with no tools."""

from ..simulator import Web
from .episode import Answer, Question, Step
from .model import Model

PROMPT_VERSION = 1


def direct(question: Question, web: Web, model: Model) -> Answer:
    images = [web.image(handle) for handle in question.images]
    reply = model.ask(f"{question.text}\nAnswer in a few words.", images, max_tokens=48)
    model.record(Step(reply))
    return Answer(reply)
