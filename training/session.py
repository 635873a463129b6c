"""What SFT and GRPO share: the model with its LoRA, checkpoints to resume from, and the merged result."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from peft import LoraConfig
from transformers import AutoModelForImageTextToText, AutoProcessor, set_seed
from transformers.trainer_utils import get_last_checkpoint

from ..agents.models.base import public_name
from ..agents.models.local.chat import TILING_FAMILIES, Chat
from ..agents.models.local.machine import several_cards_problem
from ..agents.models.local.profiles import MODELS, PINNED_REVISIONS, choose_profile
from ..agents.models.local.vision_cache import remember_pictures
from ..common.errors import StillwebError, check_count, unknown
from ..common.files import check_ours, write_json
from ..simulator.encoders.devices import repeatable_device
from ..simulator.encoders.hub import fetch, loading, model_name

RECORD = "training.json"
_PROJECTIONS = r".*(language_model|text_model).*\.(q|k|v|o|gate|up|down)_proj"


class Session:
    def __init__(
        self, out: Path, model: str | None, profile: str | None, rank: int, plan: Mapping[str, Any]
    ) -> None:
        """`plan` says what is trained on, and how. Only the same plan may go on in the same folder."""
        check_count("The rank", rank, 1)
        check_ours(out, "folder of a trained model", RECORD)
        self.profile, self._out, self._checkpoints = choose_profile(profile, model), out, out / "checkpoints"
        name = model_name(model or MODELS[self.profile])
        self._on_gpu = not plan.get("options", {}).get("use_cpu") and repeatable_device() == "cuda"
        if self._on_gpu and (problem := several_cards_problem(torch.cuda.device_count())):
            raise StillwebError(problem)
        self._is_bf16 = self._on_gpu and torch.cuda.is_bf16_supported()
        with loading(name):
            folder, revision = fetch(name, PINNED_REVISIONS.get(name))
            base = {"model": public_name(name), "revision": revision, "rank": rank}
            self._record = json.loads(json.dumps({"format": 1, "plan": {**plan, **base}}))
            self._check_same_plan()
            self.processor: Any = AutoProcessor.from_pretrained(folder)
            dtype = torch.bfloat16 if self._is_bf16 else torch.float32
            self.model: Any = AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype)
        self._template = self.processor.chat_template
        self.chat = Chat(self.processor, self.model.config.model_type)
        self.is_tiling = self.model.config.model_type in TILING_FAMILIES
        if self.is_tiling:
            remember_pictures(self.model.model.vision_model)
        self.lora = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=_PROJECTIONS)

    def _check_same_plan(self) -> None:
        if not (self._out / RECORD).exists():
            return
        before = json.loads((self._out / RECORD).read_bytes())
        if "result" in before:
            raise StillwebError(f"{self._out} holds a trained model. Choose another folder.")
        if before.get("plan") != self._record["plan"]:
            raise StillwebError(
                f"{self._out} holds another training: see its {RECORD}. Choose another folder."
            )

    def arguments(self, config: Any, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> Any:
        """A TRL configuration, of which `given` may set any field."""
        names = [each.name for each in fields(config)]
        for name in given.keys() - set(names):
            raise unknown("option", name, get_close_matches(name, names, 5, 0))
        shared = {
            "output_dir": str(self._checkpoints),
            "use_cpu": not self._on_gpu,
            "bf16": self._is_bf16,
            # Its older name is an alias, which this one would overrule.
            "activation_checkpointing": given.get("gradient_checkpointing", self._on_gpu),
            "ddp_find_unused_parameters": False,
            "report_to": "none",
            "save_steps": 25,
            "save_total_limit": 1,
            "seed": 0,
        }
        try:
            arguments = config(**{**shared, **defaults, **given})
        except (ValueError, TypeError) as error:
            raise StillwebError(f"TRL refuses these options: {error}") from error
        set_seed(arguments.seed)  # Before the adapter is made.
        return arguments

    def train(self, trainer: Any) -> None:
        if trainer.is_world_process_zero():
            write_json(self._out / RECORD, self._record)
        last = get_last_checkpoint(str(self._checkpoints)) if self._checkpoints.is_dir() else None
        # A checkpoint that a kill cut short has no state.
        trainer.train(
            resume_from_checkpoint=last if last and Path(last, "trainer_state.json").exists() else None
        )

    def finish(self, trainer: Any, result: dict[str, Any]) -> dict[str, Any]:
        """Merge the adapter, so that the folder loads like any other model."""
        PartialState().wait_for_everyone()
        if trainer.is_world_process_zero():
            merged = trainer.accelerator.unwrap_model(trainer.model).merge_and_unload()
            merged.config.stillweb_profile = self.profile
            self.processor.chat_template = self._template
            merged.save_pretrained(self._out)
            self.processor.save_pretrained(self._out)
            write_json(
                self._out / RECORD, self._record | {"result": result, "log": trainer.state.log_history}
            )
            shutil.rmtree(self._checkpoints, ignore_errors=True)
        return result
