"""Choose a profile, and load its models into this process."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from ...corpus.errors import Unavailable, require, unknown
from ...simulator.hub import model_name
from .base import Backend, Segmenter
from .options import ModelOptions

MODELS = {"laptop": "HuggingFaceTB/SmolVLM-256M-Instruct", "gpu": "Qwen/Qwen3-VL-8B-Instruct"}
SEGMENTERS = {"laptop": "facebook/sam2.1-hiera-tiny", "gpu": "facebook/sam3"}
PINNED_REVISIONS = {
    MODELS["laptop"]: "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    SEGMENTERS["laptop"]: "de431c4043854a71d8101e17995dfe596bf101a5",
}
_GATED = (
    "SAM 3 is gated: ask for access at https://huggingface.co/facebook/sam3 and run `hf auth login`, "
    "or give --segmenter facebook/sam2.1-hiera-large."
)
_LARGE_GPU_BYTES = 23 * 10**9  # Cards sold as 24 GB report a little less.
_MOST_THREADS = 8


def choose_profile(profile: str | None, model: str | None) -> str:
    """A named model decides, since only the smallest ones need the laptop's way of asking."""
    if profile is not None:
        if profile not in MODELS:
            raise unknown("profile", profile, MODELS)
        return profile
    if model is not None:
        config = Path(model).expanduser() / "config.json"
        is_trained = os.path.isfile(config) and b'"stillweb_profile": "laptop"' in config.read_bytes()  # noqa: PTH113
        return "laptop" if is_trained or "smolvlm" in model.lower() else "gpu"
    if sys.platform == "darwin" or find_spec("torch") is None:
        return "laptop"
    import torch

    is_large = (
        torch.cuda.is_available() and torch.cuda.get_device_properties(0).total_memory >= _LARGE_GPU_BYTES
    )
    return "gpu" if is_large else "laptop"


def load_local(profile: str, model: str | None, threads: int | None, options: ModelOptions) -> Backend:
    options.check_for("in this process")
    name = model_name(model or MODELS[profile])
    modules = ("torch", "torchvision", "transformers", "llguidance")
    require("models", f"The model {name}", *modules, otherwise=", or name a server with --endpoint")
    from .local import LocalBackend

    return LocalBackend(name, PINNED_REVISIONS.get(name), thread_count(threads), options)


def load_segmenter(profile: str, segmenter: str | None, threads: int | None) -> Segmenter:
    name = model_name(segmenter or SEGMENTERS[profile])
    require("models", f"The segmenter {name}", "torch", "transformers")
    from .sam import Sam

    try:
        return Sam(name, PINNED_REVISIONS.get(name), thread_count(threads))
    except Unavailable as error:
        if name != SEGMENTERS["gpu"]:
            raise
        raise Unavailable(f"{error}\n{_GATED}") from error


def thread_count(threads: int | None) -> int:
    return threads or min(os.cpu_count() or 1, _MOST_THREADS)
