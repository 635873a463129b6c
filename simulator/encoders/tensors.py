"""Where, and in which type, encoders compute."""

import torch

from .base import Precision
from .devices import repeatable_device


def placement(precision: Precision) -> tuple[torch.device, torch.dtype]:
    # Apple's GPU has no float64, so encoders stay off it.
    device = torch.device(repeatable_device())
    return device, torch.float64 if precision == "exact" else torch.float32
