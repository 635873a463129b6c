"""The arithmetic on the CPU's integer instructions, spread over threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from ....corpus.tables import Array
from ...kernels import encoding
from ...kernels.tiles import ROWS
from . import rules
from .layers import COLUMNS_A_TILE, GROUP, Linear, Norm

_LEAST_SHARE = 2**24
"""Waking a thread takes as long as about this many products of bytes."""
_NUMBER_COST = 512
"""Rotating and rounding one number takes as long as about this many."""


class Compiled:
    def __init__(self, threads: int) -> None:
        self._threads = threads

    def load(self, x: Array) -> Array:
        return x

    def unload(self, x: Array) -> Array:
        return x

    def linear(self, x: Array, layer: Linear, gate: rules.Gate | None = None) -> Array:
        rows, outputs = _rows(x), len(layer.steps)
        count, width = rows.shape
        if layer.panels.shape[1] != -(-width // GROUP):
            raise ValueError(f"a layer does not take {width} numbers")
        whole = np.zeros((count + -count % ROWS, width + -width % GROUP), np.uint8)
        steps, out = np.empty(count, np.float32), np.empty((count, outputs), np.float32)
        signs, stages = rules.rotation_signs(width), rules.rotation_size(width).bit_length() - 1
        weights = layer.panels, layer.steps, layer.bias, layer.sums, np.array(gate or (), np.float32)

        def to_bytes(start: int, end: int) -> None:
            encoding.to_bytes(rows[start:end], signs, stages, whole[start:end], steps[start:end])

        def multiply(start: int, end: int) -> None:
            encoding.linear(whole, steps, *weights, out, start, end)

        self._share(to_bytes, count, 1, rows.size * _NUMBER_COST)
        self._share(multiply, outputs, COLUMNS_A_TILE, rows.size * outputs)
        return out.reshape(*x.shape[:-1], outputs)

    def norm(self, x: Array, layer: Norm) -> Array:
        rows = _rows(x)
        if not len(layer.gain) == len(layer.bias) == rows.shape[1]:
            raise ValueError(f"a layer does not take {rows.shape[1]} numbers")
        out = np.empty_like(rows)
        encoding.norm(rows, layer.gain, layer.bias, layer.epsilon, out)
        return out.reshape(x.shape)

    def attend(self, mixed: Array, heads: int, is_causal: bool, asking: int) -> Array:
        parts = _rows(mixed).reshape(*mixed.shape[:2], 3, heads, -1)
        out = np.empty((len(parts), asking, *parts.shape[3:]), np.float32)
        levels = rules.score_levels(parts.shape[-1])

        def some_heads(start: int, end: int) -> None:
            for given, result in zip(parts, out, strict=True):
                encoding.attend(given, levels, is_causal, result, start, end)

        self._share(some_heads, heads, 1, out.size * parts.shape[1] * 16)
        return out.reshape(len(parts), asking, -1)

    def _share(self, work: Callable[[int, int], None], count: int, unit: int, cost: int) -> None:
        """Calls `work` on runs that cover `count` and start at multiples of `unit`."""
        threads = max(min(self._threads, cost // _LEAST_SHARE), 1)
        size = -(-count // (threads * unit)) * unit
        others = [
            _pool(os.getpid()).submit(work, at, min(at + size, count)) for at in range(size, count, size)
        ]
        work(0, min(size, count))
        for each in others:
            each.result()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A forked process needs its own, as it inherits no threads."""
    return ThreadPoolExecutor(os.cpu_count())


def _rows(x: Array) -> Array:
    return np.require(x, np.float32, ["C", "W"]).reshape(-1, x.shape[-1])
