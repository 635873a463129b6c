"""Remember a vision tower's features: it takes most of a small VLM's time, and agents repeat pictures."""

from collections import OrderedDict
from typing import Any

import torch
from transformers.modeling_outputs import BaseModelOutput

from ....common.canonical import sha256

_REMEMBERED = 32


def remember_pictures(tower: Any) -> None:
    """For a tower whose weights do not change: no gradient reaches it."""
    forward = tower.forward
    features: OrderedDict[str, torch.Tensor] = OrderedDict()

    # A graph that was remembered with the features would be walked backwards twice.
    @torch.no_grad()
    def one_picture(pixels: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        key = sha256(pixels.float().cpu().numpy().tobytes() + mask.cpu().numpy().tobytes())
        if key not in features:
            # Always alone, so that what is remembered equals what would be computed.
            features[key] = forward(
                pixel_values=pixels[None], patch_attention_mask=mask[None]
            ).last_hidden_state
        features.move_to_end(key)
        if len(features) > _REMEMBERED:
            features.popitem(last=False)
        return features[key]

    def remembering(
        pixel_values: torch.Tensor, patch_attention_mask: torch.Tensor, **_: Any
    ) -> BaseModelOutput:
        states: Any = torch.cat(list(map(one_picture, pixel_values, patch_attention_mask)))
        return BaseModelOutput(last_hidden_state=states)

    tower.forward = remembering
