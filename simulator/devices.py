"""Where a model in this process runs."""

import os

import torch


def repeatable_device() -> str:
    """CUDA where there is one, switched to its deterministic algorithms."""
    if not torch.cuda.is_available():
        return "cpu"
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    return "cuda"
