"""Hold a model's reply to a regular expression, with llguidance."""

from typing import Any

import llguidance
import llguidance.hf
import numpy as np
import torch
from transformers import LogitsProcessor

from ...corpus.errors import StillwebError


class Constraints:
    def __init__(self, tokenizer: Any, end_tokens: int | list[int] | None) -> None:
        self._tokenizer = tokenizer
        self._end_tokens = end_tokens
        self._vocabulary: llguidance.LLTokenizer | None = None

    def processor(self, pattern: str) -> LogitsProcessor:
        if self._vocabulary is None:
            self._vocabulary = llguidance.hf.from_tokenizer(self._tokenizer, eos_token=self._end_tokens)
        matcher = llguidance.LLMatcher(
            self._vocabulary, llguidance.LLMatcher.grammar_from_regex(pattern), log_level=0
        )
        return _Masking(matcher)


class _Masking(LogitsProcessor):
    def __init__(self, matcher: llguidance.LLMatcher) -> None:
        self._matcher = matcher
        self._started = False

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        if self._started:
            self._matcher.consume_token(int(input_ids[0, -1]))
        self._started = True
        bits = np.unpackbits(np.frombuffer(self._matcher.compute_bitmask(), np.uint8), bitorder="little")
        if self._matcher.is_error():
            raise StillwebError(
                f"Cannot constrain the reply to its pattern: {self._matcher.get_error()[:300]}"
            )
        # A model's output layer can be wider or narrower than its tokenizer.
        allowed = np.zeros(scores.shape[-1], bool)
        allowed[: len(bits)] = bits[: len(allowed)]
        return scores.masked_fill(~torch.from_numpy(allowed).to(scores.device), -torch.inf)
