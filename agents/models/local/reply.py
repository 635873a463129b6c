"""A reply in the making: which token may come next, and when it has ended or run out of room."""

import torch

from ....common.errors import Unavailable
from ..base import Completion, Request
from ..usage import Usage
from .chat import THOUGHT_OPENING, Chat
from .constraint import Constraint, Constraints

TOKENS_TO_FINISH, TOKENS_TO_THINK = 2048, 8192
_TAG_TOKENS = 16  # Enough for a tag that is spelled out byte by byte.
_GAP, _GAP_TOKENS = r"\n{0,2}", 2


class Reply:
    def __init__(
        self,
        request: Request,
        prompt: list[int],
        chat: Chat,
        constraints: Constraints,
        end_tokens: list[int],
        context: int,
        exact_limit: int | None,
    ) -> None:
        self._chat, self._end_tokens, self._stopped = chat, end_tokens, request.stopped
        self._check_wanted()
        self._prompt_length = len(prompt)
        self._tokens: list[int] = []
        self._visible = request.max_tokens + TOKENS_TO_FINISH * request.whole
        self._exact_limit, self._room = exact_limit, context - len(prompt)
        self._opening = chat.opened_thought(prompt)
        self._awaited = _closing(self._opening) if self._opening else ""
        """The tag that will end the thought, while there is one."""
        self._thought_tokens = 0
        self._has_ended = False
        self._constraint: Constraint | None = None
        self._thinks_freely = True
        if pattern := request.pattern:
            self._constraint = constraints.of(pattern)
            if self._opening and self._awaited in pattern and self._constraint.begin_with(self._opening):
                self._thinks_freely = False
            elif self._opening:
                self._constraint = constraints.of(f"{_GAP}(?:{pattern.removeprefix('^')})")

    @property
    def most_tokens(self) -> int:
        """However it goes on."""
        return min(self._room, self._exact_limit or TOKENS_TO_THINK + _GAP_TOKENS + self._visible)

    @property
    def is_over(self) -> bool:
        own_limit = TOKENS_TO_THINK if self._awaited else self._thought_tokens + self._visible
        return self._has_ended or len(self._tokens) >= min(self._room, self._exact_limit or own_limit)

    def masked(self, scores: torch.Tensor) -> torch.Tensor:
        if self._constraint is None or self.is_over:
            return scores
        if self._awaited and self._thinks_freely:
            # The pattern is still to come, so the reply cannot end here.
            ends = torch.tensor(self._end_tokens, dtype=torch.long, device=scores.device)
            return scores.index_fill(-1, ends, -torch.inf)
        return self._constraint.masked(scores)

    def take(self, token: int) -> None:
        self._check_wanted()
        if self.is_over:
            return  # On a GPU, transformers may learn of the end one step late.
        self._tokens.append(token)
        if token in self._end_tokens:
            self._has_ended = True
            return
        if self._constraint and not (self._awaited and self._thinks_freely):
            self._constraint.take(token)
            self._has_ended = self._constraint.is_complete
        if self._awaited:
            if self._awaited in self._chat.text(self._tokens[-_TAG_TOKENS:]):
                self._awaited, self._thought_tokens = "", len(self._tokens) + _GAP_TOKENS
        elif not (self._constraint or self._thought_tokens) and len(self._tokens) <= _TAG_TOKENS:
            opened = THOUGHT_OPENING.match(self._chat.text(self._tokens).lstrip())
            self._awaited = _closing(opened[0]) if opened else ""

    def completion(self) -> Completion:
        cut_off = not self._has_ended
        usage = Usage(
            calls=1,
            input_tokens=self._prompt_length,
            output_tokens=len(self._tokens),
            cut_off=int(cut_off),
            unpriced=1,
        )
        # With the template's tag, a thought that never closed cannot be taken for an answer.
        return Completion(
            self._opening + self._chat.text(self._tokens), usage, "cut off" if cut_off else None
        )

    def _check_wanted(self) -> None:
        if self._stopped.is_set():
            raise Unavailable("The run has stopped.")


def _closing(opening: str) -> str:
    return f"{opening[0]}/{opening[1:]}"
