"""A VLM in this process, through transformers: one sequence at a time, on a fixed number of threads."""

import threading
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor, LogitsProcessorList

from ...corpus.errors import Unavailable
from ...simulator.devices import repeatable_device
from ...simulator.hub import fetch, loading
from .base import Request, public_name
from .chat import TILING_FAMILIES, Chat
from .constraint import Constraints
from .vision_cache import remember_pictures


class LocalBackend:
    def __init__(self, name: str, revision: str | None, threads: int) -> None:
        device = repeatable_device()
        dtype = torch.bfloat16 if device == "cuda" and torch.cuda.is_bf16_supported() else torch.float32
        with loading(name):
            folder, revision = fetch(name, revision)
            self._processor: Any = AutoProcessor.from_pretrained(folder)
            model: Any = AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype)
            self._model = model.to(device).eval()
        self._chat = Chat(self._processor, model.config.model_type)
        if model.config.model_type in TILING_FAMILIES:
            remember_pictures(model.model.vision_model)
        self._constraints = Constraints(self._processor.tokenizer, model.generation_config.eos_token_id)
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
            inputs = self._chat.inputs(request.turns()).to(self._model.device, self._model.dtype)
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
