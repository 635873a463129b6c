"""A VLM in this process, through transformers: one sequence at a time, on a fixed number of threads."""

import re
import threading
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor, LogitsProcessorList

from ...corpus.errors import Unavailable
from ...simulator.hub import fetch, loading
from .base import Request, public_name
from .constraint import Constraints
from .devices import repeatable_device
from .vision_cache import remember_pictures

_TILING_FAMILIES = ("idefics3", "smolvlm")


class LocalBackend:
    def __init__(self, name: str, revision: str | None, threads: int) -> None:
        device = repeatable_device()
        dtype = torch.bfloat16 if device == "cuda" and torch.cuda.is_bf16_supported() else torch.float32
        with loading(name):
            folder, revision = fetch(name, revision)
            self._processor: Any = AutoProcessor.from_pretrained(folder)
            model: Any = AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype)
            self._model = model.to(device).eval()
        if model.config.model_type in _TILING_FAMILIES:
            # Tiles cost up to 17 passes of the vision tower for each picture.
            self._processor.image_processor.do_image_splitting = False
            remember_pictures(model.model.vision_model)
        tokenizer = self._processor.tokenizer
        self._constraints = Constraints(tokenizer, model.generation_config.eos_token_id)
        markers = {*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}
        self._markers = re.compile(
            "|".join(re.escape(each) for each in sorted(markers) if each.startswith("<"))
        )
        self._threads = threads
        self._lock = threading.Lock()
        self.identity = {"name": public_name(name), "revision": revision}
        self.details = {
            "architecture": model.config.model_type,
            "runs": f"on {self._model.device.type} in {str(dtype).removeprefix('torch.')}",
            "threads": threads,
            "repeatable": "live",
        }

    def generate(self, request: Request) -> str:
        with self._lock, torch.inference_mode(), torch.random.fork_rng():
            torch.set_num_threads(self._threads)
            torch.manual_seed(request.seed)
            inputs = self._inputs(request)
            length = inputs["input_ids"].shape[1]
            limit = self._model.config.get_text_config().max_position_embeddings
            if length >= limit:
                raise Unavailable(f"The prompt has {length:,} tokens, and the model reads at most {limit:,}.")
            constraint = [self._constraints.processor(request.pattern)] if request.pattern else []
            sampling = {"do_sample": True, "temperature": request.temperature} if request.temperature else {}
            tokens = self._model.generate(
                **inputs,
                **({"do_sample": False} | sampling),
                max_new_tokens=request.max_tokens,
                logits_processor=LogitsProcessorList(constraint),
            )
            return str(
                self._processor.tokenizer.decode(
                    tokens[0, length:], skip_special_tokens=True, clean_up_tokenization_spaces=False
                )
            )

    def _inputs(self, request: Request) -> Any:
        # A page that spells out <image> or the end of a turn must stay text.
        prompt = self._markers.sub(lambda marker: f"< {marker[0][1:]}", request.prompt)
        content = [*({"type": "image"} for _ in request.images), {"type": "text", "text": prompt}]
        text = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
        )
        images = [list(request.images)] if request.images else None
        inputs = self._processor(text=[text], images=images, return_tensors="pt")
        return inputs.to(self._model.device, self._model.dtype)
