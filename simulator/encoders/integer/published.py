"""A publisher's weights and settings, and how they are rounded into layers."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from math import fsum
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 - lets NumPy, and so safetensors, read bfloat16
import numpy as np
from safetensors import safe_open

from ....common.errors import require
from ....common.progress import progress
from ....corpus.tables import Array
from . import rules
from .layers import Block, Linear, Norm, Patches
from .reference import Reference

BlockNames = tuple[Sequence[str], str, str, str, str, str]
"""What a family calls the parts of a `Block`, in its order. The first may be stored in three pieces."""


class NotCovered(Exception):
    """Its message names what the integer encoders lack."""


def settings_in(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


def gate_of(activation: str) -> rules.Gate:
    if activation not in rules.GATES:
        raise NotCovered(f"the activation {activation}")
    return rules.GATES[activation]


def rounded(weights: Array, bias: Array | None = None) -> Linear:
    """Weights and inputs are rotated alike, which multiplies their products by the rotation's size."""
    rows, reference = weights.reshape(len(weights), -1), Reference()
    whole, steps = reference.whole(reference.rotated(rows), rules.BYTE_LEVELS)
    steps = steps[:, 0] * (1 / rules.rotation_size(rows.shape[1]))
    return Linear.of(whole, steps, np.zeros_like(steps) if bias is None else bias)


class Weights:
    def __init__(self, files: Sequence[Path]) -> None:
        if not files:
            raise ValueError("it has no file of weights")
        self._readers = {name: read for path in files for name, read in _readers(path).items()}

    def __contains__(self, name: str) -> bool:
        return name in self._readers

    def __getitem__(self, name: str) -> Array:
        if name not in self:
            raise ValueError(f"its weights lack {name}")
        values = np.asarray(self._readers[name](), np.float32)
        if not np.isfinite(values).all():
            raise ValueError(f"{name} holds something that is not a number")
        return values

    def rename(self, renamed: Callable[[str], str]) -> None:
        self._readers = {renamed(name): read for name, read in self._readers.items()}

    def words(self, name: str) -> Array:
        """In float16, as the table of words can be most of a model."""
        return self[f"{name}.weight"].astype(np.float16)

    def linear(self, *names: str) -> Linear:
        """Several layers that take the same input become one. A name that ends in _ takes no dot."""
        stems = [name if name.endswith("_") else f"{name}." for name in names]
        weights = np.concatenate([self[f"{stem}weight"] for stem in stems])
        has_bias = f"{stems[0]}bias" in self
        return rounded(weights, np.concatenate([self[f"{stem}bias"] for stem in stems]) if has_bias else None)

    def patches(self, name: str) -> Patches:
        colours = self[f"{name}.weight"].swapaxes(0, 1)
        flat = [[fsum(output.ravel().tolist()) for output in colour] for colour in colours]
        return Patches(self.linear(name), np.array(flat, np.float32))

    def norm(self, name: str, epsilon: float) -> Norm:
        if len(gain := self[f"{name}.weight"]) > rules.MOST_WIDTH:
            raise NotCovered(f"a width over {rules.MOST_WIDTH}")
        return Norm(gain, self[f"{name}.bias"], float(epsilon))

    def blocks(self, stem: str, names: BlockNames, epsilon: float) -> tuple[Block, ...]:
        mix, merge, first_norm, widen, narrow, second_norm = names
        count = sum(name.startswith(stem) and name.endswith(f".{widen}.weight") for name in self._readers)
        return tuple(
            Block(
                self.linear(*(layer + each for each in mix)),
                self.linear(layer + merge),
                self.norm(layer + first_norm, epsilon),
                self.linear(layer + widen),
                self.linear(layer + narrow),
                self.norm(layer + second_norm, epsilon),
            )
            for layer in progress([f"{stem}.{n}." for n in range(max(count, 1))], "Rounding weights")
        )


def _readers(path: Path) -> dict[str, Callable[[], Any]]:
    if path.suffix == ".safetensors":
        file: Any = safe_open(path, "numpy")
        return {name: partial(file.get_tensor, name) for name in file.keys()}  # noqa: SIM118 - it is no dict
    require("models", f"{path.name} is in torch's own format, so reading it the first time", "torch")
    import torch

    tensors = torch.load(path, map_location="cpu", weights_only=True)
    return {name: tensor.float for name, tensor in tensors.items()}
