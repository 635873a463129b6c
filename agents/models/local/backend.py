"""A VLM in this process, through transformers: one sequence at a time, unless a batch is asked for."""

import threading
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor, LogitsProcessorList, StoppingCriteriaList

from ....common.errors import StillwebError, Unavailable
from ....simulator.encoders.devices import is_out_of_memory, repeatable_device, seeded
from ....simulator.encoders.hub import fetch, loading
from ..base import BY_REPLAY, LIVE, Completion, Request, TooLong, public_name
from ..options import ModelOptions
from .batching import Batching
from .chat import TILING_FAMILIES, Chat
from .constraint import Constraints
from .decoding import can_decode_together
from .reply import Reply
from .vision_cache import remember_pictures


class LocalBackend:
    def __init__(
        self, name: str, revision: str | None, threads: int, options: ModelOptions | None = None
    ) -> None:
        self._options = options or ModelOptions()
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
        ends = model.generation_config.eos_token_id
        ends = self._processor.tokenizer.eos_token_id if ends is None else ends
        self._end_tokens = [ends] if isinstance(ends, int) else list(ends or ())
        self._constraints = Constraints(self._processor.tokenizer, self._end_tokens)
        self._threads = threads
        self._lock = threading.Lock()
        self.identity = {"name": public_name(name), "revision": revision} | self._options.identity()
        self.details = {
            "architecture": model.config.model_type,
            "runs": f"on {self._model.device.type} in {str(dtype).removeprefix('torch.')}",
            "threads": threads,
            "repeatable": LIVE,
        }
        self._batching: Batching | None = None
        if (batch := self._options.batch) > 1:
            if not can_decode_together(model):
                raise StillwebError(
                    f"The model {name} has layers that cannot be batched in this process. "
                    "Leave out the option batch, or serve the model with vLLM or SGLang."
                )
            self._batching = Batching(model, batch, threads)
            # Rounding depends on a batch's shape, and that on which calls happen to meet.
            self.details |= {"repeatable": BY_REPLAY, "concurrent": True, "batch": batch}

    def generate(self, request: Request) -> Completion:
        if request.tools:
            raise StillwebError("Native tool calling needs an endpoint. A model in this process writes tags.")
        try:
            if self._batching is None:
                return self._answer_alone(request)
            return self._batching.generate(request, self._prepare)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        # Raised out here, so that it keeps none of the failed call's tensors alive.
        raise Unavailable(
            f"The model ran out of memory on {self._model.device.type}. `stillweb doctor` says what it needs."
        )

    def _answer_alone(self, request: Request) -> Completion:
        with self._lock, torch.inference_mode(), seeded(self._model.device, request.seed):
            torch.set_num_threads(self._threads)
            reply, arguments = self._prepare(request)

            def is_over(tokens: Any, *_: Any, **__: Any) -> Any:
                reply.take(int(tokens[0, -1]))
                return torch.tensor([reply.is_over], device=tokens.device)

            self._model.generate(**arguments, stopping_criteria=StoppingCriteriaList([is_over]))
            return reply.completion()

    def _prepare(self, request: Request) -> tuple[Reply, dict[str, Any]]:
        """The empty reply, and the arguments of transformers' `generate` that fill it."""
        inputs = self._chat.inputs(request.turns())
        prompt = inputs["input_ids"][0].tolist()
        context = self._model.config.get_text_config().max_position_embeddings
        if len(prompt) >= context:
            raise TooLong(f"The prompt has {len(prompt):,} tokens, and the model reads at most {context:,}.")
        reply = Reply(
            request,
            prompt,
            self._chat,
            self._constraints,
            self._end_tokens,
            context,
            self._options.max_reply_tokens,
        )
        sampling = {"temperature": request.temperature} if request.temperature else {}
        return reply, {
            **inputs.to(self._model.device, self._model.dtype),
            **sampling,
            "do_sample": bool(sampling),
            "num_beams": 1,
            "use_cache": True,
            "max_new_tokens": reply.most_tokens,
            "logits_processor": LogitsProcessorList([lambda _, scores: reply.masked(scores)]),
        }
