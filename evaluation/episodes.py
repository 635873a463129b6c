"""Play one task, whatever happens in it, and sum up many."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ..agents import Agent, Answer, Model, Web
from ..agents.scrubbing import describe_failure
from ..agents.tape import TapeMiss
from ..corpus.canonical import digest, to_json
from ..corpus.errors import StillwebError
from ..corpus.words import folded_words
from .tasks import Task

Episode = dict[str, Any]
_ARTICLES = ("a", "an", "the")


def play(task: Task, agent: Agent, web: Web, model: Model) -> Episode:
    started = time.monotonic()
    error = None
    try:
        answer = agent(task.asked(), web, model)
        answer = Answer(answer) if isinstance(answer, str) else answer
        if not (isinstance(answer, Answer) and isinstance(answer.text, str)):
            raise StillwebError(f"An agent must return a str or an Answer, not {type(answer).__name__}.")
        steps = json.loads(to_json([asdict(step) for step in model.steps]))
    except TapeMiss:
        raise
    except Exception as failure:  # One task's failure must not cost the others.
        answer, error = Answer("", "error"), describe_failure(failure)
        steps = json.loads(json.dumps([asdict(step) for step in model.steps], default=_type_name))
    episode = {
        "task": task.id,
        "question": task.question,
        "answer": answer.text,
        "stop_reason": answer.stop_reason,
        "error": error,
        "steps": steps,
        "seconds": round(time.monotonic() - started, 2),
    }
    return dict(json.loads(to_json(episode)))


def _type_name(value: object) -> str:
    return type(value).__name__


def episodes_digest(episodes: Sequence[Episode]) -> str:
    return digest([{name: value for name, value in each.items() if name != "seconds"} for each in episodes])


def _normalised(answer: str) -> list[str]:
    words = folded_words(answer)
    return [word for word in words if word not in _ARTICLES] or words or [answer.strip()]


def is_correct(task: Task, episode: Episode) -> bool:
    """Equal to the answer or an alias, but for case, accents, punctuation and articles."""
    accepted = [] if task.answer is None else [task.answer, *task.aliases]
    return _normalised(episode["answer"]) in map(_normalised, accepted)


def metrics(tasks: Sequence[Task], episodes: Sequence[Episode]) -> dict[str, float]:
    marks = [
        is_correct(task, each) for task, each in zip(tasks, episodes, strict=True) if task.answer is not None
    ]
    return {"accuracy": sum(marks) / len(marks)} if marks else {}
