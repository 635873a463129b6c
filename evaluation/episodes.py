"""Play one task, whatever happens in it."""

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
from .tasks import Task

Episode = dict[str, Any]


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
