"""Where a model in this process runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch


def repeatable_device() -> str:
    """CUDA where there is one, switched to its deterministic algorithms."""
    if not torch.cuda.is_available():
        return "cpu"
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    # torch puts cuDNN's attention first on an H100, and with warn_only keeps it though it does not repeat.
    torch.backends.cuda.enable_cudnn_sdp(False)
    torch.backends.cudnn.benchmark = False
    return "cuda"


def free_gpu_memory() -> int:
    """What this process holds counts as free, so that the answer is the same once its models are loaded."""
    try:
        return torch.cuda.mem_get_info(0)[0] + torch.cuda.memory_reserved(0)
    except (RuntimeError, AssertionError):  # Loading a model will then say what is wrong with the card.
        return int(torch.cuda.get_device_properties(0).total_memory)


def is_out_of_memory(error: BaseException) -> bool:
    """torch has a type for it on a GPU, and only words on a CPU."""
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or "DefaultCPUAllocator" in str(error)


@contextmanager
def seeded(device: torch.device, seed: int) -> Iterator[None]:
    """Seed one device for a while. torch's `fork_rng` and `manual_seed` would reach for every card."""
    generator = (
        torch.cuda.default_generators[device.index] if device.type == "cuda" else torch.default_generator
    )
    before = generator.get_state()
    generator.manual_seed(seed)
    try:
        yield
    finally:
        generator.set_state(before)
