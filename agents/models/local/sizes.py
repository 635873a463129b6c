"""How much disk and memory a model takes: known for the usual ones, and read from the files of others."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....simulator.encoders.hub import weight_files

# Five pictures of 2,048 pixels a side, at 4,096 tokens each, and as much text and thought as two more.
LARGE_CALL_TOKENS = 7 * 4096
ENCODER_WIDTH, SEGMENTER_WIDTH, HALF_WIDTH, FULL_WIDTH = 8, 4, 2, 4
"""The bytes of each number: queries are encoded in float64, and a VLM on a GPU runs in bfloat16."""
_LONGEST_HEADER = 10**8


@dataclass(frozen=True)
class Size:
    disk: int
    parameters: int
    working: int = 0
    """How many numbers a VLM holds beside its weights during a large call."""

    def memory(self, width: int) -> int:
        return width * (self.parameters + self.working)


def _working(layers: int, cached_width: int, intermediate: int, context: int) -> int:
    """Each token has a key and a value in every layer, and three vectors in the layer at work."""
    return min(context, LARGE_CALL_TOKENS) * (2 * layers * cached_width + 3 * intermediate)


KNOWN_SIZES = {
    "HuggingFaceTB/SmolVLM-256M-Instruct": Size(518_000_000, 256_484_928, _working(30, 192, 1536, 8192)),
    "Qwen/Qwen3-VL-8B-Instruct": Size(17_540_000_000, 8_767_123_696, _working(36, 1024, 12288, 262_144)),
    "facebook/sam2.1-hiera-tiny": Size(156_000_000, 38_963_010),
    "facebook/sam3": Size(3_445_000_000, 458_260_369),  # Only its tracker is loaded.
    "google/siglip2-base-patch16-224": Size(1_540_000_000, 375_187_970),
    "sentence-transformers/all-MiniLM-L6-v2": Size(92_000_000, 22_713_216),
}


def size_in(folder: Path) -> Size:
    """Raises OSError or ValueError where a file is damaged."""
    files = weight_files(folder)
    config = json.loads((folder / "config.json").read_bytes())
    try:
        parameters = sum(_parameters(path, config) for path in files)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("its weights have no valid header") from error
    return Size(sum(path.stat().st_size for path in files), parameters, _working_in(config))


def _parameters(path: Path, config: dict[str, Any]) -> int:
    size = path.stat().st_size
    if path.suffix == ".bin":
        is_half = "16" in str(config.get("dtype") or config.get("torch_dtype"))
        return size // (HALF_WIDTH if is_half else FULL_WIDTH)
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if length > min(size, _LONGEST_HEADER):
            raise ValueError(f"{path.name} holds no weights")
        tensors = [each for name, each in json.loads(file.read(length)).items() if name != "__metadata__"]
    if any(8 + length + each["data_offsets"][1] > size for each in tensors):
        raise ValueError(f"{path.name} is cut short")
    return sum(math.prod(each["shape"]) for each in tensors)


def _working_in(config: dict[str, Any]) -> int:
    try:
        text = config.get("text_config") or config
        heads = text["num_attention_heads"]
        cached = (text.get("num_key_value_heads") or heads) * (
            text.get("head_dim") or text["hidden_size"] // heads
        )
        context = text.get("max_position_embeddings") or LARGE_CALL_TOKENS
        return _working(text["num_hidden_layers"], cached, text["intermediate_size"], context)
    except (KeyError, TypeError, AttributeError):
        return 0  # It is no VLM, or it names its sizes in a way of its own.


def gigabytes(count: int) -> str:
    return f"{count / 10**9:,.1f} GB"
