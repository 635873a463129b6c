"""Read a BERT-type model as sentence-transformers stores it."""

import re
from pathlib import Path
from typing import Any

from ..hub import weight_files
from . import rules
from .layers import Tower
from .model import Model, Wording
from .published import BlockNames, NotCovered, Weights, gate_of, settings_in
from .vocabularies import published_tokenizer

_BERT: BlockNames = (
    ("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT: BlockNames = (
    ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    *("attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
)
_FAMILIES = dict.fromkeys(("bert", "roberta", "xlm-roberta"), ("encoder.layer", _BERT)) | {
    "distilbert": ("transformer.layer", _DISTILBERT)
}
_POOLINGS = {
    **dict.fromkeys(("cls", "cls_token"), "first"),
    **dict.fromkeys(("mean", "mean_tokens", "mean_sqrt_len_tokens"), "mean"),
    **dict.fromkeys(("max", "max_tokens"), "max"),
}


def convert(root: Path) -> tuple[Model, bytes]:
    modules = {
        each["type"].rpartition(".")[2]: root / each["path"] for each in settings_in(root / "modules.json")
    }
    if others := sorted(modules.keys() - {"Transformer", "Pooling", "Normalize"}):
        raise NotCovered(f"sentence-transformers' {others[0]} module")
    folder = modules.get("Transformer", root)
    config = settings_in(folder / "config.json")
    if (family := config.get("model_type")) not in _FAMILIES:
        raise NotCovered(f"the architecture {family} for text")
    if config.get("position_embedding_type") not in (None, "absolute") or config.get("is_decoder"):
        raise NotCovered("relative positions, or a decoder")
    pooling = _pooling(settings_in(modules["Pooling"] / "config.json")) if "Pooling" in modules else "mean"
    tokenizer, weights = published_tokenizer(folder), Weights(weight_files(folder))
    weights.rename(_plain_name)
    positions = weights["embeddings.position_embeddings.weight"]
    if "roberta" in family:
        positions = positions[config.get("pad_token_id", 1) + 1 :]
    if family != "distilbert":
        positions = positions + weights["embeddings.token_type_embeddings.weight"][0]
    own = settings_in(folder / "sentence_bert_config.json")
    length = own.get("max_seq_length") or settings_in(folder / "tokenizer_config.json").get(
        "model_max_length"
    )
    epsilon = config.get("layer_norm_eps", 1e-12)
    stem, names = _FAMILIES[family]
    tower = Tower(
        weights.blocks(stem, names, epsilon),
        config.get("n_heads") or config.get("num_attention_heads", 12),
        gate_of(config.get("activation") or config.get("hidden_act", "gelu")),
        positions[: int(min(length or rules.MOST_TOKENS, rules.MOST_TOKENS))],
        pooling,
        words=weights.words("embeddings.word_embeddings"),
        entry_norm=weights.norm("embeddings.LayerNorm", epsilon),
        norms_first=False,
    )
    prompts = settings_in(root / "config_sentence_transformers.json").get("prompts") or {}
    query, document = (prompts.get(role) or "" for role in ("query", "document"))
    return Model(tower, Wording(bool(own.get("do_lower_case")), "", query, document)), tokenizer


def _plain_name(name: str) -> str:
    """Some checkpoints keep the prefix of a model with a head, or TensorFlow's names for a norm's parts."""
    name = re.sub(r"^(bert|roberta|distilbert)\.", "", name)
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def _pooling(config: dict[str, Any]) -> str:
    flags = [
        name.removeprefix("pooling_mode_") for name, is_on in config.items() if is_on and "mode_" in name
    ]
    modes = config.get("pooling_mode") or flags
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in _POOLINGS or not config.get("include_prompt", True):
        raise NotCovered(f"pooling by {mode}" if mode not in _POOLINGS else "pooling without the prompt")
    return _POOLINGS[mode]
