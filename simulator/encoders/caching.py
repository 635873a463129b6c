"""Encoders that remember: on disk for builds, in memory for queries."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import get_args

import numpy as np

from ...corpus.cache import WorkCache
from ...corpus.tables import Array
from ..vectors.batching import Batcher
from .base import Encoder, EncoderSpec, Input, Precision, Role, content_hash
from .names import OPEN_CLIP_PREFIX

_REMEMBERED_QUERIES, _A_BATCH = 16_384, 8


def vector_key(spec: EncoderSpec, precision: Precision, role: Role, item: Input) -> str:
    # With open_clip, one set of weights loads into architectures that give other vectors.
    model = f"{spec.name} {spec.revision}" if spec.name.startswith(OPEN_CLIP_PREFIX) else spec.revision
    return f"vector {model} {spec.scale} {precision} {role} {content_hash(item)}"


def encode_all(
    encoder: Encoder,
    inputs: Iterable[Input],
    role: Role,
    precision: Precision,
    work: WorkCache,
    batch_size: int,
) -> Iterator[Array]:
    """Each batch is saved as soon as it is done, so a killed build loses one at most."""
    stream = iter(inputs)
    while batch := [
        (vector_key(encoder.spec, precision, role, item), item) for item in islice(stream, batch_size)
    ]:
        if missing := {key: item for key, item in batch if work.get(key) is None}:
            vectors = encoder.encode(list(missing.values()), role)
            work.put(zip(missing, (vector.tobytes() for vector in vectors), strict=True))
        for key, _ in batch:
            yield np.frombuffer(work.get(key) or b"", np.int8)


class RecentQueries:
    """Queries that threads ask at the same time are encoded together."""

    def __init__(self, encoder: Encoder) -> None:
        self.spec = encoder.spec
        self._encoder = encoder
        self._vectors: OrderedDict[tuple[str, str], Array] = OrderedDict()
        self._lock = threading.Lock()
        self._batchers: dict[Role, Batcher[Input, Array]] = {
            role: Batcher(_A_BATCH) for role in get_args(Role)
        }

    def encode(self, inputs: Sequence[Input], role: Role) -> Array:
        return np.stack([self._vector(item, role) for item in inputs])

    def _vector(self, item: Input, role: Role) -> Array:
        key = (role, content_hash(item))
        vector = self._vectors.get(key)
        if vector is None:
            vector = self._batchers[role](item, partial(self._encode_distinct, role))
        with self._lock:
            self._vectors[key] = vector
            self._vectors.move_to_end(key)
            if len(self._vectors) > _REMEMBERED_QUERIES:
                self._vectors.popitem(last=False)
        return vector

    def _encode_distinct(self, role: Role, items: list[Input]) -> list[Array]:
        keys = list(map(content_hash, items))
        distinct = dict(zip(keys, items, strict=True))
        vectors = dict(zip(distinct, self._encoder.encode(list(distinct.values()), role), strict=True))
        return [vectors[key] for key in keys]
