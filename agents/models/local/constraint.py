"""Hold a model's reply to a regular expression, with llguidance."""

import re
from functools import cached_property
from typing import Any

import llguidance
import llguidance.hf
import numpy as np
import torch

from ....common.errors import StillwebError
from .chat import written_tags


class Constraint:
    """One reply's way through its pattern."""

    def __init__(self, vocabulary: llguidance.LLTokenizer, pattern: str, unasked: list[int]) -> None:
        self._vocabulary, self._unasked = vocabulary, unasked
        grammar = llguidance.LLMatcher.grammar_from_regex(pattern)
        self._matcher = llguidance.LLMatcher(vocabulary, grammar, log_level=0)
        self._check()

    @property
    def is_complete(self) -> bool:
        """Nothing more can follow."""
        return self._matcher.is_stopped()

    def begin_with(self, text: str) -> bool:
        """Take text that the prompt holds as the reply's start, if the pattern can begin so."""
        tokens, trial = self._vocabulary.tokenize_str(text), self._matcher.deep_copy()
        if not trial.consume_tokens(tokens):
            return False
        self._matcher = trial
        return True

    def take(self, token: int) -> None:
        self._matcher.consume_token(token)
        self._check()

    def masked(self, scores: torch.Tensor) -> torch.Tensor:
        bits = np.unpackbits(np.frombuffer(self._matcher.compute_bitmask(), np.uint8), bitorder="little")
        self._check()
        if np.count_nonzero(bits) > np.count_nonzero(bits[self._unasked]):
            bits[self._unasked] = 0
        # A model's output layer can be wider or narrower than its tokenizer.
        allowed = np.zeros(scores.shape[-1], bool)
        allowed[: len(bits)] = bits[: len(allowed)]
        return scores.masked_fill(~torch.from_numpy(allowed).to(scores.device), -torch.inf)

    def _check(self) -> None:
        if self._matcher.is_error():
            raise StillwebError(
                f"Cannot constrain the reply to its pattern: {self._matcher.get_error()[:300]}"
            )


class Constraints:
    def __init__(self, tokenizer: Any, end_tokens: list[int]) -> None:
        self._tokenizer, self._end_tokens = tokenizer, end_tokens
        self._tags = {tag: token for tag, token in written_tags(tokenizer).items() if token not in end_tokens}

    def of(self, pattern: str) -> Constraint:
        # Where a pattern takes any text, a model must not start a thought or a call.
        unasked = [token for tag, token in self._tags.items() if tag not in pattern]
        return Constraint(self._vocabulary, pattern, unasked)

    @cached_property
    def _vocabulary(self) -> llguidance.LLTokenizer:
        stock = llguidance.hf.from_tokenizer(self._tokenizer, eos_token=self._end_tokens or None)
        wrapper = llguidance.TokenizerWrapper(_TagsAsText(stock, self._tokenizer, self._tags))
        return llguidance.LLTokenizer(wrapper, eos_token=self._end_tokens or None)


class _TagsAsText:
    """A vocabulary as llguidance takes one.

    Left to itself, llguidance takes every added token like <think> for a control token, which no text
    matches. Yet where a pattern leaves only that text, it forces that token, and then rejects it.
    """

    def __init__(self, stock: llguidance.LLTokenizer, tokenizer: Any, tags: dict[str, int]) -> None:
        used = set(tokenizer.get_vocab().values())
        tokens = [stock.decode_bytes([token]) if token in used else b"" for token in range(stock.vocab_size)]
        controls = set(filter(stock.is_special_token, range(stock.vocab_size))) - set(tags.values())
        for token in controls:
            tokens[token] = b"\xff" + tokens[token].removeprefix(b"\xff")  # Never part of UTF-8.
        self._tags = {tag.encode(): token for tag, token in tags.items()}
        for tag, token in self._tags.items():
            tokens[token] = tag
        self._controls = {
            text.encode() for text, token in tokenizer.get_added_vocab().items() if token in controls
        }
        markers = sorted({*self._tags, *self._controls}, key=lambda each: (-len(each), each))
        self._marker = re.compile(b"(" + (b"|".join(map(re.escape, markers)) or b"(?!)") + b")")
        self._spell = stock.tokenize_bytes
        self.tokens, self.eos_token_id, self.bos_token_id = tokens, stock.eos_token, None

    def __call__(self, text: bytes) -> list[int]:
        tokens = []
        for part in filter(None, self._marker.split(text)):
            if part in self._tags:
                tokens.append(self._tags[part])
            elif part in self._controls:
                tokens += self._spell(part[:1]) + self._spell(part[1:])
            else:
                tokens += self._spell(part)
        return tokens
