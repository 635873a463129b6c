"""Choose a profile and load its model."""

import os
import sys
from importlib.util import find_spec

from ...corpus.errors import StillwebError, require, unknown
from ...simulator.hub import model_name
from ..model import Model
from ..tape import Tape
from .base import Backend

MODELS = {"laptop": "HuggingFaceTB/SmolVLM-256M-Instruct", "gpu": "Qwen/Qwen3-VL-8B-Instruct"}
_PINNED_REVISIONS = {MODELS["laptop"]: "d039ab0d4b9311b617e8ffec1d06c8464364aeb3"}
_LARGE_GPU_BYTES = 23 * 10**9  # Cards sold as 24 GB report a little less.
_MOST_THREADS = 8


def choose_profile(profile: str | None, model: str | None) -> str:
    """A named model decides, since only the smallest ones need the laptop's way of asking."""
    if profile is not None:
        if profile not in MODELS:
            raise unknown("profile", profile, MODELS)
        return profile
    if model is not None:
        return "laptop" if "smolvlm" in model.lower() else "gpu"
    if sys.platform == "darwin" or find_spec("torch") is None:
        return "laptop"
    import torch

    is_large = (
        torch.cuda.is_available() and torch.cuda.get_device_properties(0).total_memory >= _LARGE_GPU_BYTES
    )
    return "gpu" if is_large else "laptop"


def load_backend(profile: str, model: str | None, endpoint: str | None, threads: int | None) -> Backend:
    if endpoint is not None:
        if model is None:
            raise StillwebError("With an endpoint, also give the name by which the server knows the model.")
        from .endpoint import EndpointBackend

        return EndpointBackend(model, endpoint)
    name = model_name(model or MODELS[profile])
    modules = ("torch", "torchvision", "transformers", "llguidance")
    require("models", f"The model {name}", *modules, otherwise=", or name a server with --endpoint")
    from .local import LocalBackend

    return LocalBackend(name, _PINNED_REVISIONS.get(name), threads or min(os.cpu_count() or 1, _MOST_THREADS))


def open_model(
    *, profile: str | None = None, model: str | None = None, endpoint: str | None = None, seed: int = 0
) -> Model:
    """A `Model` for use outside a run. Its calls are not stored."""
    return Model(load_backend(choose_profile(profile, model), model, endpoint, None), Tape(), seed)
