"""CLIP-family models, through transformers or open_clip."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import torch
from PIL import Image

from ...common.canonical import digest
from ...common.errors import StillwebError
from ...corpus.tables import Array
from .base import Input, Precision, Role
from .hub import fetch, image_settings
from .preprocess import Preprocessing
from .tensors import placement


class _TwoTowers:
    _preprocessing: Preprocessing

    def __init__(self, precision: Precision) -> None:
        self._device, self._dtype = placement(precision)

    def embed(self, inputs: Sequence[Input], role: Role) -> Array:
        with torch.inference_mode():
            if role == "image":
                pixels = torch.from_numpy(self._preprocessing.batch(cast(Sequence[Image.Image], inputs)))
                vectors = self._see(pixels.to(self._device, self._dtype))
            else:
                vectors = self._read(cast(list[str], list(inputs)))
        return cast(Array, vectors.cpu().numpy())

    def _see(self, pixels: torch.Tensor) -> Any:
        raise NotImplementedError

    def _read(self, texts: list[str]) -> Any:
        raise NotImplementedError


class TransformersNetwork(_TwoTowers):
    def __init__(self, name: str, revision: str | None, precision: Precision) -> None:
        from transformers import AutoModel, AutoTokenizer

        super().__init__(precision)
        folder, self.revision = fetch(name, revision)
        # The eager kind of attention drops to float32.
        model = AutoModel.from_pretrained(folder, dtype=self._dtype, attn_implementation="sdpa")
        if not (hasattr(model, "get_image_features") and hasattr(model, "get_text_features")):
            raise StillwebError(f"{name} is not a CLIP-family model: it must encode both pictures and text.")
        self.model = model.to(self._device).eval()
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._preprocessing = Preprocessing.of(image_settings(folder), model.config.vision_config.image_size)

    def _see(self, pixels: torch.Tensor) -> Any:
        return self.model.get_image_features(pixel_values=pixels).pooler_output

    def _read(self, texts: list[str]) -> Any:
        # These models were trained on lower case, padded to their full length.
        tokens = self._tokenizer(
            [text.lower() for text in texts],
            padding="max_length",
            truncation=True,
            max_length=self.model.config.text_config.max_position_embeddings,
            return_tensors="pt",
        )
        return self.model.get_text_features(input_ids=tokens["input_ids"].to(self._device)).pooler_output


class OpenClipNetwork(_TwoTowers):
    """`name` is ARCHITECTURE/TAG, hf-hub:REPOSITORY or local-dir:FOLDER."""

    def __init__(self, name: str, revision: str | None, precision: Precision) -> None:
        import open_clip

        super().__init__(precision)
        located = name.startswith(("hf-hub:", "local-dir:"))
        architecture, _, tag = (name, "", "") if located else name.partition("/")
        if not (located or tag):
            raise StillwebError(f"Name the weights too, as in open_clip:{name}/laion2b_s34b_b79k.")
        create = partial(open_clip.create_model, architecture, tag or None, require_pretrained=True)
        # OpenAI's weights, among others, need an activation that the plain architecture's name does not give.
        is_misnamed = bool(
            tag
            and open_clip.get_pretrained_cfg(architecture, tag).get("quick_gelu")
            and not open_clip.get_model_config(architecture).get("quick_gelu")
        )
        model = create(force_quick_gelu=is_misnamed)
        self.revision = _weights_hash(model)
        if is_misnamed and revision == self.revision:
            # The snapshot was built with the architecture's own activation, and its queries must match.
            model = create()
        elif is_misnamed:
            self.revision = digest([self.revision, "quick_gelu"])
        self.model = model.to(self._device, self._dtype).eval()
        self._tokenizer = open_clip.get_tokenizer(architecture)
        self._preprocessing = Preprocessing.of_open_clip(open_clip.get_model_preprocess_cfg(model))

    def _see(self, pixels: torch.Tensor) -> Any:
        return self.model.encode_image(pixels)

    def _read(self, texts: list[str]) -> Any:
        return self.model.encode_text(self._tokenizer(texts).to(self._device))


def _weights_hash(model: Any) -> str:
    weights = hashlib.sha256()
    for key, tensor in sorted(model.state_dict().items()):
        weights.update(key.encode() + tensor.numpy().tobytes())
    return weights.hexdigest()
