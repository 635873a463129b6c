"""Is a prediction the answer, in a model's judgement?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...agents import Model
from ...agents.models.base import Backend, KnownAs, Unreachable
from ...agents.models.json_replies import Reply, Slot, shape, text
from ...agents.models.tape import Tape, TapeMiss
from ...agents.models.thoughts import without_closed_thoughts, without_thoughts
from ...agents.models.usage import Usage
from ...common.errors import StillwebError, Unavailable
from ...common.progress import progress
from ...common.workers import at_once
from ...tasks.matching.match import bare_answer
from ...tasks.task import Task

_VERDICT = shape(
    {
        "extracted_final_answer": text("its answer"),
        "reasoning": text("how the two differ, if they do"),
        "correct": Slot('"yes" or "no"', '"(?:yes|no)"'),
    }
)


@dataclass(frozen=True)
class Verdict:
    is_right: bool = False
    is_readable: bool = True
    """A reply that is no clear yes or no counts as no, as in both benchmarks."""
    failure: str | None = None
    """Why there is no verdict. The task is then unmarked."""
    usage: Usage = Usage()  # noqa: RUF009 - it is frozen


@dataclass(frozen=True)
class Judge:
    backend: Backend
    tape: Tape
    workers: int = 1
    was_tried: bool = True
    """If not, a server that cannot be used is an error, and not one unmarked task after another."""
    run_format: int | None = None
    """Of the run that is replayed."""

    @property
    def is_strict(self) -> bool:
        return bool(self.backend.identity.get("strict"))

    def verdicts(self, cases: Sequence[tuple[Task, str]]) -> dict[tuple[str, str], Verdict]:
        """By task id and prediction. Repeats that gave the same answer get one verdict."""
        distinct = {(task.id, prediction): (task, prediction) for task, prediction in cases}
        given = at_once(
            lambda case: self._verdict(*case), distinct.values(), self.workers, self.tape.budget.stopped
        )
        return dict(zip(distinct, progress(given, "Judging", len(distinct)), strict=True))

    def _verdict(self, task: Task, prediction: str) -> Verdict:
        model = Model(self.backend, self.tape, ["judge", task.id])
        try:
            if self.is_strict:
                shown = prediction if self.run_format == 1 else without_thoughts(prediction)
                verdict = _strictly(model, task, shown)
            else:
                verdict = _leniently(
                    model, task, (_first_bare_answer if self.run_format == 1 else bare_answer)(prediction)
                )
        except Unavailable as error:
            if isinstance(error, TapeMiss) or (isinstance(error, Unreachable) and not self.was_tried):
                raise
            verdict = Verdict(failure=str(error))
        return replace(verdict, usage=model.usage)


def _leniently(judge: Model, task: Task, answer: str) -> Verdict:
    """As InterLV-Search's judge."""
    if not answer:
        return Verdict()
    prompt = (
        "Decide whether a response gives the right answer. Use only what is written here. Other wordings, "
        "other names for the same thing, digits for words, a more exact answer and harmless extra text "
        "all count as right.\n\n"
        f"Question: {task.question}\nRight answer: {' / '.join(task.accepted)}\nResponse: {answer}\n\n"
        "Is the response right? Reply YES or NO."
    )
    said = judge.reply(prompt, max_tokens=16, pattern=" ?(YES|NO|Yes|No)").said
    said = re.sub(r"(?i)\byes(?: or |/)no\b", "", said)
    # Capitals are the surest sign of a verdict, and then a word that ends its clause: "No doubt" is none.
    for pattern in (r"\b(YES|NO)\b", r"(?im)\b(yes|no)(?=[^\w ]| *$| [^\w\s])", r"(?i)\b(yes|no)\b"):
        if words := {each.lower() for each in re.findall(pattern, said)}:
            return Verdict(words == {"yes"}, len(words) == 1)
    return Verdict(is_readable=False)


def _strictly(judge: Model, task: Task, prediction: str) -> Verdict:
    """As BrowseComp-VL's judge: one right answer, and no doubt."""
    if not prediction.strip():
        return Verdict()
    prompt = (
        f"Question: {task.question}\nResponse: {prediction}\nRight answer: {task.accepted[0]}\n\n"
        "Copy out the response's final answer, or None if it has none. Then say whether it is the right "
        "answer, without solving the question yourself. A number may be off by a small margin. Whatever is "
        "ambiguous, inconsistent or not equivalent is wrong.\n\n"
        f"Reply with JSON alone: {_VERDICT.example}"
    )
    reply = Reply(judge.reply(prompt, max_tokens=1024, pattern=_VERDICT.pattern).said)
    word = {"true": "yes", "false": "no"}.get(given := str(reply.get("correct")).strip().lower(), given)
    return Verdict(word == "yes" and reply.text("extracted_final_answer") != "None", word in ("yes", "no"))


def _first_bare_answer(prediction: str) -> str:
    """What a run of format 1 showed its judge. Its tape holds the verdicts under those prompts."""
    said = without_closed_thoughts(prediction)
    tagged = re.findall(r"(?is)<(answer|final_answer|done)>(.*?)</\1>", said)
    return str(
        tagged[-1][1] if tagged else re.split(r"(?im)(?:final answer|^answer)\W{0,3}:", said)[-1]
    ).strip()


def strict(backend: Backend) -> Backend:
    """Its identity says that it is asked strictly, so that a replay asks in the same way."""
    return KnownAs(backend, backend.identity | {"strict": True})


def has_judge(name: str | None, endpoint: str | None, is_strict: bool, has_options: bool = False) -> bool:
    if is_strict and name is None:
        raise StillwebError("The strict judge needs a model: name one with --judge.")
    if has_options and name is None:
        raise StillwebError("The judge's options need a model: name one with --judge.")
    return name is not None or endpoint is not None
