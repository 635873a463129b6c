"""The arithmetic of the integer encoders, in plain NumPy. Every faster path must equal it bit for bit.

Every sum is of whole numbers that its type holds exactly, so its order cannot matter. Between the sums
there are only single additions, multiplications, divisions and square roots, which IEEE 754 rounds in
one way. Nothing comes from the system's maths library.

`xp` is NumPy, or torch for a GPU. No array is divided by a plain number, as torch would multiply instead.
"""

from collections.abc import Iterator
from math import sqrt
from typing import Any

import numpy as np

from ....corpus.tables import Array
from . import rules
from .layers import Linear, Norm

_RUN = 1024
"""The products of this many bytes add up to less than rules.EXACT."""


class Reference:
    def __init__(self, xp: Any = np) -> None:
        self._xp = xp

    def load(self, x: Array) -> Any:
        return x

    def unload(self, x: Any) -> Array:
        return np.asarray(x)

    def constant(self, values: Array) -> Any:
        return values

    def weights(self, layer: Linear, width: int) -> Any:
        return layer.weights(width)

    def whole(self, x: Any, levels: int, axis: int = -1) -> tuple[Any, Any]:
        """Whole numbers of which the largest is `levels`, and what one unit of them is worth."""
        xp = self._xp
        step = xp.clip(xp.amax(xp.abs(x), axis=axis, keepdims=True), rules.LEAST_PEAK, None) * (1 / levels)
        return xp.round(x / step), step

    def rotated(self, x: Any) -> Any:
        """A Hadamard transform. It spreads a few large numbers over many, so that 8 bits are enough."""
        x = x * self.constant(rules.rotation_signs(x.shape[-1]))
        for _ in range(rules.rotation_size(x.shape[-1]).bit_length() - 1):
            even, odd = x[..., 0::2], x[..., 1::2]
            x = self._xp.concatenate([even + odd, even - odd], axis=-1)
        return x

    def linear(self, x: Any, layer: Linear, gate: rules.Gate | None = None) -> Any:
        whole, step = self.whole(self.rotated(x), rules.BYTE_LEVELS)
        sums = self._as("float32", sum(self._products(whole, self.weights(layer, x.shape[-1]))))
        y = sums * step * self.constant(layer.steps) + self.constant(layer.bias)
        return self._gated(y, *gate) if gate else y

    def norm(self, x: Any, layer: Norm) -> Any:
        whole, step = self.whole(x, rules.FINE_LEVELS)
        wide, step, share = self._as("float64", whole), self._as("float64", step), 1 / x.shape[-1]
        mean = self._sum(wide) * share
        variance = self._xp.clip(self._sum(wide * wide) * share - mean * mean, 0, None)
        factor = self._as("float32", step / self._xp.sqrt(variance * step * step + layer.epsilon))
        centred = whole - self._as("float32", mean)
        return centred * factor * self.constant(layer.gain) + self.constant(layer.bias)

    def attend(self, mixed: Any, heads: int, is_causal: bool, asking: int) -> Any:
        xp, (count, tokens, _) = self._xp, mixed.shape
        parts = mixed.reshape(count, tokens, 3, heads, -1)
        queries, keys, values = (parts[:, :, each].swapaxes(1, 2) for each in range(3))
        width = keys.shape[-1]
        queries, query_step = self.whole(queries[:, :, :asking], rules.score_levels(width))
        keys, key_step = self.whole(keys, rules.score_levels(width))
        values, value_step = self.whole(values, rules.VALUE_LEVELS, axis=-2)
        scores = self._product(queries, keys.swapaxes(2, 3))
        scores = scores * (query_step * (1 / sqrt(width))) * key_step.swapaxes(2, 3)
        if is_causal:
            scores = xp.where(self.load(np.tri(asking, tokens, dtype=bool)), scores, -np.inf)
        shares = xp.round(self._exp(scores - xp.amax(scores, axis=-1, keepdims=True)) * rules.FINE_LEVELS)
        total = self._as("float32", self._sum(self._as("float64", shares)))
        weights = xp.round(shares / (total * (1 / rules.ATTENTION_TOTAL)))
        result = self._product(weights, values) * value_step / self._sum(weights)
        return result.swapaxes(1, 2).reshape(count, asking, -1)

    def _exp(self, x: Any) -> Any:
        """A short Taylor series for a 32nd of x, squared five times."""
        x = self._xp.clip(x, -rules.EXP_LIMIT, rules.EXP_LIMIT) * 0.5**rules.EXP_SQUARINGS
        power: Any = rules.EXP_TERMS[0]
        for term in rules.EXP_TERMS[1:]:
            power = power * x + term
        for _ in range(rules.EXP_SQUARINGS):
            power = power * power
        return power

    def _gated(self, x: Any, a: float, b: float, c: float) -> Any:
        near = self._xp.clip(x, -rules.GATE_LIMIT, rules.GATE_LIMIT)
        square = near * near
        return x / (self._exp(-(((square * c + b) * square + a) * near)) + 1)

    def _products(self, whole: Any, weights: Any) -> Iterator[Any]:
        for start in range(0, whole.shape[-1], _RUN):
            run = slice(start, start + _RUN)
            yield self._as("float64", whole[..., run] @ self._as("float32", weights[:, run]).T)

    def _product(self, left: Any, right: Any) -> Any:
        """In float64, since a GPU may cut float32 factors to 11 bits. Adding 0 turns -0 into 0."""
        return self._as("float32", self._as("float64", left) @ self._as("float64", right)) + 0

    def _sum(self, whole: Any) -> Any:
        return self._xp.sum(whole, axis=-1, keepdims=True)

    def _as(self, kind: str, x: Any) -> Any:
        return self._xp.asarray(x, dtype=getattr(self._xp, kind))
