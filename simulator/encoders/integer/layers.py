"""A transformer's parts, and the order in which they are applied. An `Arithmetic` does the sums."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ....corpus.tables import Array
from .rules import COLOUR_LEVELS, Gate

PANEL, GROUP, COLUMNS_A_TILE = 16, 4, 64


@dataclass(frozen=True, eq=False)
class Linear:
    panels: Array
    """int8, as the CPU's instructions read them: [output // PANEL, input // GROUP, PANEL * GROUP]."""
    steps: Array
    """For each output, what one unit of its weights is worth."""
    bias: Array
    sums: Array
    """Of each output's weights, for instructions that take unsigned inputs."""

    @classmethod
    def of(cls, weights: Array, steps: Array, bias: Array) -> "Linear":
        """`weights` has a row of whole numbers for each output."""
        padded = np.pad(weights.astype(np.int8), ((0, -len(weights) % COLUMNS_A_TILE), (0, 0)))
        padded = np.pad(padded, ((0, 0), (0, -weights.shape[1] % GROUP)))
        panels = padded.reshape(len(padded) // PANEL, PANEL, -1, GROUP).swapaxes(1, 2)
        sums = padded[: len(weights)].sum(axis=1, dtype=np.int32)
        return cls(np.ascontiguousarray(panels).reshape(len(panels), -1, PANEL * GROUP), steps, bias, sums)

    def weights(self, width: int) -> Array:
        rows = self.panels.reshape(len(self.panels), -1, PANEL, GROUP).swapaxes(1, 2)
        return rows.reshape(len(self.panels) * PANEL, -1)[: len(self.steps), :width]


@dataclass(frozen=True, eq=False)
class Norm:
    gain: Array
    bias: Array
    epsilon: float


class Arithmetic(Protocol):
    """Its arrays are float32, with axes for the input, the token and the feature."""

    def load(self, x: Array) -> Array: ...

    def unload(self, x: Array) -> Array: ...

    def linear(self, x: Array, layer: Linear, gate: Gate | None = None) -> Array:
        """With a `gate`, the activation follows."""

    def norm(self, x: Array, layer: Norm) -> Array: ...

    def attend(self, mixed: Array, heads: int, is_causal: bool, asking: int) -> Array:
        """Each token has its query, key and value side by side. The first `asking` tokens get a result."""


@dataclass(frozen=True, eq=False)
class Patches:
    """A patch's mean colour is treated apart. Beside it, 8 bits would lose the detail of a smooth patch."""

    detail: Linear
    flat: Array
    """For each colour, the outputs for a patch that is 1 all over in it."""

    def embedded(self, ops: Arithmetic, patches: Array) -> Array:
        pixels = patches.reshape(*patches.shape[:2], len(self.flat), -1)
        totals = np.rint(pixels * COLOUR_LEVELS).sum(axis=-1, keepdims=True, dtype=np.float64)
        means = (totals / (COLOUR_LEVELS * pixels.shape[-1])).astype(np.float32)
        x = ops.unload(ops.linear(ops.load((pixels - means).reshape(patches.shape)), self.detail))
        for colour, outputs in enumerate(self.flat):
            x = x + means[:, :, colour] * outputs
        return x


@dataclass(frozen=True, eq=False)
class Block:
    mix: Linear
    merge: Linear
    first_norm: Norm | None
    widen: Linear
    narrow: Linear
    second_norm: Norm


@dataclass(frozen=True, eq=False)
class Tower:
    blocks: tuple[Block, ...]
    heads: int
    gate: Gate
    positions: Array
    """Added to the tokens. Their count is the most tokens that the tower reads."""
    pooling: str
    """Which token stands for the input: "first", "last", their "mean" or "max", or the `pooler`'s."""
    words: Array | None = None
    patches: Patches | None = None
    class_token: Array | None = None
    entry_norm: Norm | None = None
    exit_norm: Norm | None = None
    pooler: Block | None = None
    """SigLIP's. Its query is the same for every picture, so it lies in the bias of `mix`."""
    head: Linear | None = None
    norms_first: bool = True
    is_causal: bool = False

    def states(self, ops: Arithmetic, given: Array) -> Array:
        """From inputs of one length, as numbers of words or as patches, to the tokens that are pooled."""
        if self.patches:
            x = self.patches.embedded(ops, given)
        else:
            assert self.words is not None
            x = self.words[given].astype(np.float32)
        if self.class_token is not None:
            x = np.concatenate([np.tile(self.class_token, (len(x), 1, 1)), x], axis=1)
        x = _normed(ops, ops.load(x + self.positions[: x.shape[1]]), self.entry_norm)
        for block in self.blocks:
            x = self.through(ops, block, x)
        if self.pooling in ("first", "last"):
            x = x[:, :1] if self.pooling == "first" else x[:, -1:]
        x = _normed(ops, x, self.exit_norm)
        if self.pooler:
            x = self._attended(ops, self.pooler, x, 1)
            x = x + self._transformed(ops, self.pooler, ops.norm(x, self.pooler.second_norm))
        return ops.unload(ops.linear(x, self.head) if self.head else x)

    def through(self, ops: Arithmetic, block: Block, x: Array) -> Array:
        if self.norms_first:
            x = x + self._attended(ops, block, _normed(ops, x, block.first_norm), x.shape[1])
            return x + self._transformed(ops, block, ops.norm(x, block.second_norm))
        x = _normed(ops, x + self._attended(ops, block, x, x.shape[1]), block.first_norm)
        return ops.norm(x + self._transformed(ops, block, x), block.second_norm)

    def _attended(self, ops: Arithmetic, block: Block, x: Array, asking: int) -> Array:
        mixed = ops.linear(x, block.mix)
        return ops.linear(ops.attend(mixed, self.heads, self.is_causal, asking), block.merge)

    def _transformed(self, ops: Arithmetic, block: Block, x: Array) -> Array:
        return ops.linear(ops.linear(x, block.widen, self.gate), block.narrow)


def _normed(ops: Arithmetic, x: Array, layer: Norm | None) -> Array:
    return ops.norm(x, layer) if layer else x
