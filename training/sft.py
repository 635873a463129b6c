"""`train sft`: TRL's SFT trainer on trajectories, with a loss on the agent's own turns alone."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import datasets
import torch
from torch.nn.utils.rnn import pad_sequence
from trl import SFTConfig, SFTTrainer

from ..agents.models.base import Turn
from ..agents.models.local.chat import Chat
from ..common.errors import StillwebError
from ..common.files import check_format, file_sha256
from .session import Session
from .trajectories import SIDES, SUMMARY, TRAJECTORIES_FORMAT

IGNORED = -100
_DEFAULTS = {
    "learning_rate": 3e-4,
    "lr_scheduler_type": "cosine",
    "warmup_steps": 0.05,
    "num_train_epochs": 1,
    "per_device_train_batch_size": 1,
    "per_device_eval_batch_size": 1,
    "max_length": None,
    "remove_unused_columns": False,
    "prediction_loss_only": True,
}


def _turns(row: Mapping[str, Any]) -> list[Turn]:
    images = iter(row["images"])
    return [
        Turn(
            message["role"],
            "".join(part["text"] for part in message["content"] if part["type"] == "text"),
            tuple(next(images) for part in message["content"] if part["type"] == "image"),
        )
        for message in row["messages"]
    ]


class Collator:
    """TRL's own masks need a marked-up chat template, which few VLMs have."""

    def __init__(self, chat: Chat) -> None:
        self._chat = chat

    def _labelled(self, turns: Sequence[Turn]) -> dict[str, Any]:
        inputs = dict(self._chat.inputs(turns))
        tokens = inputs["input_ids"][0]
        labels = torch.full_like(tokens, IGNORED)
        for place in (place for place, turn in enumerate(turns) if turn.role == "assistant"):
            asked, answered = (self._chat.inputs(turns[:end])["input_ids"][0] for end in (place, place + 1))
            if not all(torch.equal(each, tokens[: len(each)]) for each in (asked, answered)):
                raise StillwebError(
                    "This model's chat template rewrites earlier turns, so they cannot be masked."
                )
            labels[len(asked) : len(answered)] = tokens[len(asked) : len(answered)]
        return inputs | {"labels": labels[None]}

    def __call__(self, rows: list[Mapping[str, Any]]) -> dict[str, Any]:
        examples, batch = [self._labelled(_turns(row)) for row in rows], {}
        padding = {"labels": IGNORED, "input_ids": self._chat.processor.tokenizer.pad_token_id}
        is_nested = any(each["pixel_values"].ndim == 5 for each in examples if "pixel_values" in each)
        for name in dict.fromkeys(name for each in examples for name in each):
            values = [each[name] for each in examples if name in each]
            if name.startswith(("pixel", "image")):
                # Some models keep each example's pictures on an axis of their own, and flatten them anyway.
                batch[name] = torch.cat(values, dim=int(is_nested))
            else:
                batch[name] = pad_sequence([each[0] for each in values], True, padding.get(name) or 0)
        return batch


def train_sft(
    data: Path, out: Path, model: str | None, profile: str | None, rank: int, options: Mapping[str, Any]
) -> dict[str, Any]:
    try:
        summary = json.loads((data / SUMMARY).read_bytes())
        check_format(f"The folder {data}", summary["format"], TRAJECTORIES_FORMAT)
        files = {side: data / "data" / f"{side}.parquet" for side in SIDES if summary["rows"][side]}
        plan = {"method": "sft", "data": file_sha256(files["train"]), "options": options}
    except (OSError, ValueError, KeyError, TypeError):
        raise StillwebError(
            f"{data} holds no training rows. Make them with `stillweb trajectories`."
        ) from None
    session = Session(out, model, profile, rank, plan)
    rows = datasets.load_dataset("parquet", data_files={side: str(path) for side, path in files.items()})
    trainer = SFTTrainer(
        session.model,
        session.arguments(SFTConfig, _DEFAULTS, options),
        data_collator=Collator(session.chat),
        train_dataset=rows["train"],
        eval_dataset=rows.get("test"),
        processing_class=session.processor,
        peft_config=session.lora,
    )
    result = {"held_out_loss_before": trainer.evaluate()["eval_loss"]} if "test" in rows else {}
    session.train(trainer)
    result |= {"held_out_loss_after": trainer.evaluate()["eval_loss"]} if "test" in rows else {}
    return session.finish(trainer, result | {"steps": trainer.state.global_step})
