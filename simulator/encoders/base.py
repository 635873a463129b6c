"""What an encoder is, and how its floats become the same integers everywhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from PIL import Image

from ...common.canonical import sha256
from ...common.errors import Unavailable
from ...corpus.pictures import pixel_hash
from ...corpus.tables import Array

Role = Literal["image", "query", "document"]
Precision = Literal["exact", "fast"]
Input = str | Image.Image
Modality = Literal["image", "text"]


@dataclass(frozen=True)
class EncoderSpec:
    name: str
    revision: str
    """The model's commit on the hub, or a hash of its weights."""
    dimensions: int
    scale: int
    """The length of its vectors before rounding."""

    @classmethod
    def of(cls, name: str, revision: str, dimensions: int) -> "EncoderSpec":
        # SigLIP 2's largest component is about 0.6, so at this scale almost nothing clips at 127.
        return cls(name, revision, dimensions, 192 if dimensions >= 256 else 127)


class Encoder(Protocol):
    @property
    def spec(self) -> EncoderSpec: ...

    def encode(self, inputs: Sequence[Input], role: Role) -> Array:
        """One int8 row for each input."""
        ...


class Network(Protocol):
    """A loaded model."""

    revision: str

    def embed(self, inputs: Sequence[Input], role: Role) -> Array: ...


def content_hash(item: Input) -> str:
    return sha256(item.encode()) if isinstance(item, str) else pixel_hash(item)


def quantise(vectors: Array, scale: int) -> Array:
    wide = vectors.astype(np.float64)
    if not np.isfinite(wide).all():
        raise Unavailable("The encoder gave a vector that is not a number; its weights may be damaged.")
    lengths = np.maximum(np.linalg.norm(wide, axis=1, keepdims=True), 1e-30)
    return np.asarray(np.rint(wide / lengths * scale).clip(-127, 127), np.int8)
