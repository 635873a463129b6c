"""Read a CLIP ViT as open_clip stores it."""

from pathlib import Path
from typing import Any

from ..preprocess import Preprocessing
from .layers import Tower
from .model import Model, Wording
from .published import BlockNames, NotCovered, Weights, gate_of, rounded, settings_in
from .vocabularies import clip_tokenizer

_BLOCK: BlockNames = (("attn.in_proj_",), "attn.out_proj", "ln_1", "mlp.c_fc", "mlp.c_proj", "ln_2")
_EPSILON = 1e-5
_SIZES = "embed_dim layers width heads head_width mlp_ratio patch_size image_size context_length vocab_size"
_UNDERSTOOD = {*_SIZES.split(), "quick_gelu", "patch_dropout", "init_logit_scale", "init_logit_bias"}
_OPENAI_COLOURS = {"mean": (0.48145466, 0.4578275, 0.40821073), "std": (0.26862954, 0.26130258, 0.27577711)}
_FILES = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")


def convert(folder: Path) -> tuple[Model, bytes]:
    stored = settings_in(folder / "open_clip_config.json")
    if "model_cfg" not in stored:
        raise ValueError("it has no open_clip_config.json")
    config = dict(stored["model_cfg"])
    vision, text = config.pop("vision_cfg"), config.pop("text_cfg")
    for name, value in (*config.items(), *vision.items(), *text.items()):
        if (value and name not in _UNDERSTOOD) or (name == "layers" and not isinstance(value, int)):
            raise NotCovered(f"open_clip's setting {name} = {value}")
    tokenizer = clip_tokenizer(folder)
    weights = Weights([folder / name for name in _FILES if (folder / name).exists()][:1])
    gate = gate_of("quick_gelu" if config.get("quick_gelu") else "gelu")
    reading = Tower(
        weights.blocks("transformer.resblocks", _BLOCK, _EPSILON),
        *(text.get("heads", 8), gate, weights["positional_embedding"], "last"),
        words=weights.words("token_embedding"),
        exit_norm=weights.norm("ln_final", _EPSILON),
        head=rounded(weights["text_projection"].T),
        is_causal=True,
    )
    heads = vision.get("width", 768) // vision.get("head_width", 64)
    seeing = Tower(
        weights.blocks("visual.transformer.resblocks", _BLOCK, _EPSILON),
        *(heads, gate, weights["visual.positional_embedding"], "first"),
        patches=weights.patches("visual.conv1"),
        class_token=weights["visual.class_embedding"],
        entry_norm=weights.norm("visual.ln_pre", _EPSILON),
        exit_norm=weights.norm("visual.ln_post", _EPSILON),
        head=rounded(weights["visual.proj"].T),
    )
    colours: dict[str, Any] = _OPENAI_COLOURS | stored.get("preprocess_cfg", {})
    preprocessing = Preprocessing.of_open_clip(colours | {"size": vision.get("image_size", 224)})
    return Model(
        reading, Wording(lower_case=True), seeing, preprocessing, vision.get("patch_size", 16)
    ), tokenizer
