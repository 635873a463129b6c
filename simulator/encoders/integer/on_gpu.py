"""The reference arithmetic on a CUDA card, through torch."""

from typing import Any

import numpy as np
import torch

from ....corpus.tables import Array
from .layers import Linear
from .reference import Reference


class OnDevice(Reference):
    def __init__(self, device: str) -> None:
        super().__init__(torch)
        self._device = device
        self._constants: dict[int, tuple[Array, torch.Tensor]] = {}
        self._weights: dict[Linear, torch.Tensor] = {}

    def load(self, x: Array) -> Any:
        return torch.tensor(x, device=self._device)

    def unload(self, x: Any) -> Array:
        return np.asarray(x.cpu())

    def constant(self, values: Array) -> Any:
        if id(values) not in self._constants:
            # Keeping the array keeps its id its own.
            self._constants[id(values)] = values, self.load(values)
        return self._constants[id(values)][1]

    def weights(self, layer: Linear, width: int) -> Any:
        if layer not in self._weights:
            self._weights[layer] = self.load(layer.weights(width))
        return self._weights[layer]
