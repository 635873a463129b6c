"""Show an agent's steps as they happen."""

import json
import re
from typing import TYPE_CHECKING, TextIO

from ..corpus.words import one_line, shorten

if TYPE_CHECKING:
    from ..agents import Question, Step

_WIDTH = 150


class StepPrinter:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._task: str | None = None
        self._memory: list[str] = []

    def __call__(self, question: "Question", step: "Step") -> None:
        from ..agents import without_thoughts
        from ..agents.display import readable_results, thought_in

        lines = []
        if question.id != self._task:
            self._task, self._memory = question.id, []
            lines.append(
                f"\n[{question.id}] {one_line(question.text)}" + " (with a picture)" * bool(question.images)
            )
        answer = re.search(r"(?is)<(?:done|answer)>(.*?)</(?:done|answer)>", without_thoughts(step.reply))
        if thought := one_line(thought_in(step.reply)):
            lines.append(
                _line("think" if step.calls or answer or question.wants != "text" else "answer", thought)
            )
        for call in (each for each in step.calls if each.tool not in ("references", "candidates")):
            lines.append(_line("call", f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False)}"))
            found = readable_results(call.tool, call.output)[:2]
            lines += [_line("found", text) for text in found or [call.error or json.dumps(call.output)]]
        notes = (step.memory or "").splitlines()
        lines += [_line("note", note) for note in notes if note not in self._memory]
        self._memory = notes
        lines += [_line("answer", answer[1])] if answer else []
        print("\n".join(lines), file=self._stream, flush=True)


def _line(label: str, text: str) -> str:
    text = one_line(text)
    return f"  {label:7}{shorten(text, _WIDTH)}{' ...' * (len(text) > _WIDTH)}"
