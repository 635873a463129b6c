"""The encoder of a snapshot, loaded when it is first needed."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from ...common.errors import Unavailable, require
from ...corpus.tables import Array
from .base import EncoderSpec, Input, Modality, Network, Precision, Role, quantise
from .hub import explained, loading
from .names import INT8_MODULES, INT8_PREFIX, OPEN_CLIP_PREFIX, encoder_name

SIGLIP2 = EncoderSpec.of("google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2", 768)
MINILM = EncoderSpec.of(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 384
)


def _rounded(spec: EncoderSpec, weights_hash: str) -> EncoderSpec:
    return replace(spec, name=INT8_PREFIX + spec.name, revision=f"{weights_hash}@{spec.revision}")


INT8_SIGLIP2, INT8_MINILM = (
    _rounded(SIGLIP2, "2ead3970b5f61265f0b173b9cd665829"),
    _rounded(MINILM, "1b92457182057cc4d5cd178b80bead07"),
)
_PINNED = {"image": (SIGLIP2, INT8_SIGLIP2), "text": (MINILM, INT8_MINILM)}


class LazyEncoder:
    def __init__(
        self,
        spec: EncoderSpec,
        modality: Modality,
        precision: Precision = "exact",
        network: Network | None = None,
    ) -> None:
        self.spec = spec
        self._modality = modality
        self._precision = precision
        self._network = network
        self._lock = threading.Lock()

    @classmethod
    def named(cls, name: str, modality: Modality, precision: Precision) -> "LazyEncoder":
        """Any model but the pinned ones is loaded now, to learn its revision."""
        for pinned in _PINNED[modality]:
            if name == pinned.name:
                return cls(pinned, modality, precision)
        name = encoder_name(name)
        network = _load(name, None, modality, precision)
        spec = EncoderSpec.of(name, network.revision, network.embed(["a"], "query").shape[1])
        return cls(spec, modality, precision, network)

    def encode(self, inputs: Sequence[Input], role: Role) -> Array:
        network = self.network()
        with self._lock:
            return quantise(network.embed(inputs, role), self.spec.scale)

    def network(self) -> Network:
        with self._lock:
            if self._network is None:
                network = _load(self.spec.name, self.spec.revision, self._modality, self._precision)
                if network.revision != self.spec.revision:
                    raise Unavailable(
                        f"The weights of {self.spec.name} are not those that the snapshot was built with "
                        f"({network.revision[:12]}, not {self.spec.revision[:12]}). Restore them, or rebuild."
                    )
                self._network = network
            return self._network


def _load(name: str, revision: str | None, modality: Modality, precision: Precision) -> Network:
    if name.startswith(INT8_PREFIX):
        require("int8", f"The encoder {name}", *INT8_MODULES)
        from .integer.network import IntegerNetwork

        with explained(name):
            return IntegerNetwork(name, revision, modality)
    if modality == "text":
        require("models", f"The text encoder {name}", "torch", "sentence_transformers")
        from .sentences import SentenceNetwork

        with loading(name):
            return SentenceNetwork(name, revision, precision)
    is_open_clip = name.startswith(OPEN_CLIP_PREFIX)
    require(
        "models",
        f"The image encoder {name}",
        "torch",
        "open_clip" if is_open_clip else "transformers",
        otherwise=", or do without: build with --image-encoder none, search with --image-ranker basic",
    )
    from .clip import OpenClipNetwork, TransformersNetwork

    with loading(name):
        if is_open_clip:
            return OpenClipNetwork(name.removeprefix(OPEN_CLIP_PREFIX), revision, precision)
        return TransformersNetwork(name, revision, precision)
