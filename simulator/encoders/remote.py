"""An encoder whose batches run on a cluster."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from ...common.workers import Cluster
from ...corpus.tables import Array
from .base import EncoderSpec, Input, Modality, Precision, Role
from .lazy import LazyEncoder

_loaded = lru_cache(maxsize=1)(LazyEncoder)


def _encoded(
    spec: EncoderSpec, modality: Modality, precision: Precision, role: Role, batch: Sequence[Input]
) -> Array:
    return _loaded(spec, modality, precision).encode(batch, role)


class RemoteEncoder:
    def __init__(self, spec: EncoderSpec, modality: Modality, precision: Precision, batch_size: int) -> None:
        self.spec, self._batch_size = spec, batch_size
        self._cluster, self._model = Cluster(uses_model=True), (spec, modality, precision)
        self.at_once = 4 * self._cluster.slots * batch_size
        """How many inputs keep the cluster busy."""

    def encode(self, inputs: Sequence[Input], role: Role) -> Array:
        batches = (
            inputs[start : start + self._batch_size] for start in range(0, len(inputs), self._batch_size)
        )
        return np.concatenate(list(self._cluster(partial(_encoded, *self._model, role), batches)))
