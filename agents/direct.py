"""The baseline: the same model, with no tools."""

from ..simulator import Web
from .brevity import brief_answer
from .episode import Answer, Question, Step
from .model import Model

PROMPT_VERSION = 1


def direct(question: Question, web: Web, model: Model) -> Answer:
    images = [web.image(handle) for handle in question.images]
    reply = brief_answer(model, question.text, images)
    model.record(Step(reply))
    return Answer(reply)
