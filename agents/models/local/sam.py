"""SAM 2.1 and SAM 3 through transformers: a mask for a box, and a scene's objects from a grid of points."""

import threading
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from ....common.errors import StillwebError
from ....corpus.pictures import pixel_hash
from ....simulator.encoders.devices import repeatable_device
from ....simulator.encoders.hub import fetch, image_settings, loading
from ....simulator.images.boxes import Box
from ...geometry.masks import Mask, bounds
from ..base import public_name

# SAM 3's checkpoint holds a detector and a tracker. The tracker is the part that takes boxes and points.
_CLASSES = {
    "sam2": "Sam2Model",
    "sam2_video": "Sam2Model",
    "sam3_tracker": "Sam3TrackerModel",
    "sam3_video": "Sam3TrackerModel",
}
_POINTS_AT_ONCE = 4


class Sam:
    def __init__(self, name: str, revision: str | None, threads: int) -> None:
        with loading(name):
            folder, revision = fetch(name, revision)
            family = transformers.AutoConfig.from_pretrained(folder).model_type
            if family not in _CLASSES:
                raise StillwebError(f"The segmenter {name} is a {family} model, not SAM 2 or SAM 3.")
            model, loaded = getattr(transformers, _CLASSES[family]).from_pretrained(
                folder, dtype=torch.float32, output_loading_info=True
            )
            if missing := sorted(loaded["missing_keys"]):
                raise StillwebError(
                    f"The segmenter {name} lacks {len(missing)} weights, such as {missing[0]}."
                )
            self._model: Any = model.to(repeatable_device()).eval()
            self._settings = image_settings(folder)
        self._side = int(self._settings["size"]["height"])
        self._threads = threads
        self._lock = threading.Lock()
        self._last: tuple[str, Any] = ("", None)
        self.identity = {"name": public_name(name), "revision": revision}

    def mask(self, image: Image.Image, box: Box) -> Mask:
        corners = [edge * self._side / extent for edge, extent in zip(box, image.size * 2, strict=True)]
        with self._lock, torch.inference_mode():
            logits, scores = self._decode(image, input_boxes=self._tensor([[corners]]))
            best = logits[scores.argmax()][None, None]
            large = torch.nn.functional.interpolate(best, image.size[::-1], mode="bilinear")
            return Mask.of(large[0, 0].cpu().numpy())

    def objects(self, image: Image.Image, grid: int) -> list[tuple[Box, int]]:
        """All three masks of every point count: the usual score filters lose most flat objects."""
        places = [(step + 0.5) * self._side / grid for step in range(grid)]
        points = self._tensor([[[x, y]] for y in places for x in places])
        found = []
        with self._lock, torch.inference_mode():
            for batch in points.split(_POINTS_AT_ONCE):
                logits, scores = self._decode(image, input_points=batch[None])
                for on, score in zip((logits > 0).cpu().numpy(), scores.tolist(), strict=True):
                    if box := _enlarged(bounds(on), len(on), image.size):
                        found.append((box, round(1000 * score)))
        return found

    def _tensor(self, values: list[Any]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._model.device)

    def _decode(self, image: Image.Image, **prompt: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        torch.set_num_threads(self._threads)
        if self._last[0] != pixel_hash(image):
            square = np.asarray(image.resize((self._side, self._side), Image.Resampling.BILINEAR)) / 255
            normal = (square - self._settings["image_mean"]) / self._settings["image_std"]
            pixels = torch.from_numpy(normal).permute(2, 0, 1)[None].to(self._model.device, torch.float32)
            self._last = pixel_hash(image), self._model.get_image_embeddings(pixels)
        output = self._model(image_embeddings=self._last[1], multimask_output=True, **prompt)
        return output.pred_masks.flatten(0, 2), output.iou_scores.flatten()


def _enlarged(box: Box | None, side: int, size: tuple[int, int]) -> Box | None:
    if box is None:
        return None
    width, height = size
    left, top, right, bottom = box
    return left * width // side, top * height // side, -(-right * width // side), -(-bottom * height // side)
