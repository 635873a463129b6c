"""Choose a profile, and load its models into this process."""

import logging
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from ....common.errors import Unavailable, require, unknown
from ....simulator.encoders.hub import model_name
from ....simulator.encoders.lazy import SIGLIP2
from ..base import Backend, Segmenter
from ..options import ModelOptions
from .sizes import ENCODER_WIDTH, HALF_WIDTH, KNOWN_SIZES, SEGMENTER_WIDTH, gigabytes

MODELS = {"laptop": "HuggingFaceTB/SmolVLM-256M-Instruct", "gpu": "Qwen/Qwen3-VL-8B-Instruct"}
SEGMENTERS = {"laptop": "facebook/sam2.1-hiera-tiny", "gpu": "facebook/sam3"}
PINNED_REVISIONS = {
    MODELS["laptop"]: "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    SEGMENTERS["laptop"]: "de431c4043854a71d8101e17995dfe596bf101a5",
    MODELS["gpu"]: "0c351dd01ed87e9c1b53cbc748cba10e6187ff3b",
    SEGMENTERS["gpu"]: "3c879f39826c281e95690f02c7821c4de09afae7",
}
VLM_MODULES = ("torch", "torchvision", "transformers", "llguidance")
GATED = (
    "SAM 3 is gated: ask for access at https://huggingface.co/facebook/sam3 and run `hf auth login`, "
    "or give --segmenter facebook/sam2.1-hiera-large."
)
_MOST_THREADS = 8
_log = logging.getLogger("stillweb")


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

    from ....simulator.encoders.devices import free_gpu_memory

    needed = gpu_profile_bytes()
    if not torch.cuda.is_available() or torch.cuda.get_device_properties(0).total_memory < needed:
        return "laptop"
    if (free := free_gpu_memory()) < needed:
        _log.warning(
            "The gpu profile needs %s of GPU memory, and other programs leave %s, so this is the laptop "
            "profile. Give --profile to choose.",
            gigabytes(needed),
            gigabytes(free),
        )
        return "laptop"
    return "gpu"


def gpu_profile_bytes() -> int:
    """Its VLM in a large call, its segmenter, and the usual encoder of pictures."""
    widths = {MODELS["gpu"]: HALF_WIDTH, SEGMENTERS["gpu"]: SEGMENTER_WIDTH, SIGLIP2.name: ENCODER_WIDTH}
    return sum(KNOWN_SIZES[name].memory(width) for name, width in widths.items())


def load_local(profile: str, model: str | None, threads: int | None, options: ModelOptions) -> Backend:
    options.check_for("in this process")
    name = model_name(model or MODELS[profile])
    require("models", f"The model {name}", *VLM_MODULES, otherwise=", or name a server with --endpoint")
    from .backend import LocalBackend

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
        raise Unavailable(f"{error}\n{GATED}") from error


def thread_count(threads: int | None) -> int:
    return threads or min(os.cpu_count() or 1, _MOST_THREADS)
