"""Sequences that a model continues together. Each reads its prompt alone, and may join at any step."""

from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.functional import pad
from transformers.cache_utils import DynamicCache, DynamicLayer

from .reply import Reply


def can_decode_together(model: Any) -> bool:
    """Only a cache with an entry for each token in each layer can be padded to its neighbours' length."""
    if model.config.is_encoder_decoder or hasattr(model.config.get_text_config(), "cross_attention_layers"):
        return False
    return all(type(layer) is DynamicLayer for layer in DynamicCache(config=model.config).layers)


@dataclass
class Sequence:
    reply: Reply
    tokens: torch.Tensor
    position: torch.Tensor
    """Of the newest token. Some models give it on several axes."""
    processors: Any
    """The pattern, temperature and penalties, as transformers applies them."""
    generator: torch.Generator | None
    """Its own, so that its neighbours draw none of its random numbers. None is greedy."""

    def extend(self, logits: torch.Tensor) -> None:
        scores = self.processors(self.tokens, logits[None].to(torch.float32, copy=True))
        if self.generator is None:
            token = scores.argmax(-1, keepdim=True)
        else:
            token = torch.multinomial(scores.softmax(-1), 1, generator=self.generator)
        self.tokens, self.position = torch.cat([self.tokens, token], -1), self.position + 1
        self.reply.take(int(token))


def read_prompt(model: Any, reply: Reply, arguments: dict[str, Any], seed: int) -> tuple[Sequence, Any]:
    """The sequence with its first token, and its cache. `arguments` are those of `generate`."""

    def first_step(
        model: Any,
        input_ids: Any,
        logits_processor: Any,
        stopping_criteria: Any,
        generation_config: Any,
        **inputs: Any,
    ) -> tuple[Sequence, Any]:
        output = model(**model.prepare_inputs_for_generation(input_ids, is_first_iteration=True, **inputs))
        positions = inputs.get("position_ids")
        last = input_ids.new_tensor([[input_ids.shape[1] - 1]]) if positions is None else positions[..., -1:]
        generator = torch.Generator(model.device).manual_seed(seed) if generation_config.do_sample else None
        sequence = Sequence(reply, input_ids, last, logits_processor, generator)
        sequence.extend(output.logits[0, -1])
        return sequence, output.cache

    started: tuple[Sequence, Any] = model.generate(**arguments, custom_generate=first_step)
    return started


class Batch:
    """Its cache holds every token of each sequence but the newest, padded on the left."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._sequences: list[Sequence] = []
        self._cache: Any = None

    def add(self, sequence: Sequence, cache: Any) -> None:
        if self._sequences:
            for ours, theirs in zip(self._cache.layers, cache.layers, strict=True):
                ours.keys, ours.values = (
                    _stacked(ours.keys, theirs.keys),
                    _stacked(ours.values, theirs.values),
                )
        else:
            self._cache = cache
        self._sequences.append(sequence)

    def keep(self, rows: list[int]) -> None:
        if len(rows) == len(self._sequences):
            return
        self._sequences = [self._sequences[row] for row in rows]
        if not rows:
            self._cache = None
            return
        longest = max(each.tokens.shape[1] for each in self._sequences) - 1
        for layer in self._cache.layers:
            layer.keys, layer.values = layer.keys[rows, :, -longest:], layer.values[rows, :, -longest:]

    def step(self) -> torch.Tensor:
        """The logits of each sequence's next token."""
        lengths = [each.tokens.shape[1] for each in self._sequences]
        places_to_end = torch.arange(max(lengths), 0, -1)
        output = self._model(
            input_ids=torch.cat([each.tokens[:, -1:] for each in self._sequences]),
            position_ids=torch.cat([each.position for each in self._sequences], -2),
            attention_mask=(places_to_end <= torch.tensor(lengths)[:, None]).long().to(self._model.device),
            cache=self._cache,
            use_cache=True,
        )
        logits: torch.Tensor = output.logits[:, -1]
        return logits


def _stacked(*states: torch.Tensor) -> torch.Tensor:
    longest = max(each.shape[-2] for each in states)
    return torch.cat([pad(each, (0, 0, longest - each.shape[-2], 0)) for each in states])
