"""Read SigLIP and CLIP as transformers stores them. A setting that is left out has its default there."""

from math import fsum
from pathlib import Path
from typing import Any

import numpy as np

from ..hub import image_settings, weight_files
from ..preprocess import Preprocessing
from .layers import Block, Tower
from .model import Model, Wording
from .published import BlockNames, NotCovered, Weights, gate_of, rounded, settings_in
from .vocabularies import published_tokenizer

_BLOCK: BlockNames = (
    ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    *("self_attn.out_proj", "layer_norm1", "mlp.fc1", "mlp.fc2", "layer_norm2"),
)
_DEFAULTS: dict[str, Any] = {
    "siglip": {"hidden_act": "gelu_pytorch_tanh", "layer_norm_eps": 1e-6, "image_size": 224},
    "clip": {"hidden_act": "quick_gelu", "layer_norm_eps": 1e-5, "image_size": 224},
}


def convert(folder: Path) -> tuple[Model, bytes]:
    config = settings_in(folder / "config.json")
    if (family := config.get("model_type")) not in _DEFAULTS:
        raise NotCovered(f"the architecture {family} for pictures")
    text, vision = (
        _DEFAULTS[family]
        | {"num_attention_heads": 8 if (family, side) == ("clip", "text") else 12}
        | (config.get(f"{side}_config") or {})
        | (config.get(f"{side}_config_dict") or {})
        for side in ("text", "vision")
    )
    tokenizer, weights = published_tokenizer(folder), Weights(weight_files(folder))
    reading: dict[str, Any] = _common(weights, "text_model", text) | {
        "words": weights.words("text_model.embeddings.token_embedding"),
        "exit_norm": weights.norm("text_model.final_layer_norm", text["layer_norm_eps"]),
        "pooling": "last",
    }
    seeing: dict[str, Any] = _common(weights, "vision_model", vision) | {
        "patches": weights.patches("vision_model.embeddings.patch_embedding"),
        "exit_norm": weights.norm("vision_model.post_layernorm", vision["layer_norm_eps"]),
    }
    if family == "siglip":
        pad = settings_in(folder / "tokenizer_config.json")["pad_token"]
        wording = Wording(lower_case=True, pad_token=pad["content"] if isinstance(pad, dict) else pad)
        reading["head"] = weights.linear("text_model.head")
        seeing |= {"pooling": "pooler", "pooler": _pooler(weights, vision["layer_norm_eps"])}
    else:
        wording = Wording(lower_case=True)
        reading |= {"head": weights.linear("text_projection"), "is_causal": True}
        seeing |= {
            "pooling": "first",
            "class_token": weights["vision_model.embeddings.class_embedding"],
            "entry_norm": weights.norm("vision_model.pre_layrnorm", vision["layer_norm_eps"]),
            "head": weights.linear("visual_projection"),
        }
    preprocessing = Preprocessing.of(image_settings(str(folder)), vision["image_size"])
    patch_size = weights["vision_model.embeddings.patch_embedding.weight"].shape[-1]
    return Model(Tower(**reading), wording, Tower(**seeing), preprocessing, patch_size), tokenizer


def _common(weights: Weights, stem: str, config: dict[str, Any]) -> dict[str, Any]:
    return {
        "gate": gate_of(config["hidden_act"]),
        "blocks": weights.blocks(f"{stem}.encoder.layers", _BLOCK, config["layer_norm_eps"]),
        "heads": config["num_attention_heads"],
        "positions": weights[f"{stem}.embeddings.position_embedding.weight"],
    }


def _pooler(weights: Weights, epsilon: float) -> Block:
    stem = "vision_model.head."
    probe = weights[stem + "probe"].ravel().astype(np.float64)
    mix, bias = (weights[f"{stem}attention.in_proj_{each}"].copy() for each in ("weight", "bias"))
    # fsum rounds only once, so the query is the same everywhere.
    bias[: len(probe)] += np.array([fsum(row * probe) for row in mix[: len(probe)]], np.float32)
    mix[: len(probe)] = 0
    merge, widen, narrow = (
        weights.linear(stem + each) for each in ("attention.out_proj", "mlp.fc1", "mlp.fc2")
    )
    return Block(rounded(mix, bias), merge, None, widen, narrow, weights.norm(stem + "layernorm", epsilon))
