"""What training meets only on a GPU, brought about on the CPU."""

import json

import pytest
from fake_cuda import fake_cards

from helpers import pennant
from stillweb.agents.models.base import Turn
from stillweb.corpus import StillwebError
from tiny_models import save_tiny_qwen3_vl, save_tiny_smolvlm

pytestmark = pytest.mark.models


def rows(reply):
    import datasets

    messages = [
        {"role": "user", "content": [{"type": "image", "text": None}, {"type": "text", "text": "?"}]},
        {"role": "assistant", "content": [{"type": "text", "text": reply}]},
    ]
    return datasets.Dataset.from_list([{"messages": messages, "images": [pennant("red")]}] * 3)


@pytest.mark.parametrize("option", ["gradient_checkpointing", "activation_checkpointing"])
def test_a_repeated_picture_trains_with_checkpointing(tmp_path, option):
    from stillweb.training.sft import SUMMARY, train_sft

    save_tiny_smolvlm(tmp_path / "tiny")
    rows("Red").to_parquet(tmp_path / "taught/data/train.parquet")
    (tmp_path / "taught" / SUMMARY).write_text(json.dumps({"format": 1, "rows": {"train": 3, "test": 0}}))
    losses = []
    for is_on in (True, False):
        out, options = tmp_path / str(is_on), {option: is_on, "logging_steps": 1, "learning_rate": 0.05}
        assert train_sft(tmp_path / "taught", out, str(tmp_path / "tiny"), None, 2, options) == {"steps": 3}
        log = json.loads((out / "training.json").read_bytes())["log"]
        losses.append([entry["loss"] for entry in log if "loss" in entry])
    assert losses[0] == pytest.approx(losses[1]) and losses[0][-1] < losses[0][0]


@pytest.mark.parametrize("thinking", [False, True])
def test_training_and_the_pattern_agree_on_the_tags_tokens(tmp_path, thinking):
    from transformers import AutoProcessor

    from stillweb.agents.models.local.chat import Chat
    from stillweb.training.sft import IGNORED, Collator

    tokenizer = save_tiny_qwen3_vl(tmp_path, thinking=thinking)
    turns = [Turn("system", "Go."), Turn("user", "?")]
    turns += [Turn("assistant", "<think>a</think>\n<tool_call>\n{}\n</tool_call>")]
    turns += [Turn("user", "<tool_response>\nb\n</tool_response>"), Turn("assistant", "<think>c</think>\nd")]
    labels = Collator(Chat(AutoProcessor.from_pretrained(tmp_path), "qwen3_vl"))._labelled(turns)["labels"]
    tags = [each for each in tokenizer.convert_ids_to_tokens(labels[labels != IGNORED]) if len(each) > 1]
    opening, ending = ["<think>"] * (not thinking) + ["</think>"], ["<|im_end|>"]
    assert tags == [*opening, "<tool_call>", "</tool_call>", *ending, *opening, *ending]


def test_several_visible_gpus_are_refused_before_the_model_is_fetched(tmp_path, monkeypatch):
    from stillweb.training.session import Session

    def start(**options):
        Session(tmp_path / "out", str(tmp_path / "absent"), "gpu", 2, {"options": options})

    fake_cards(monkeypatch, 85, count=4)
    monkeypatch.delenv("LOCAL_RANK", raising=False)
    with pytest.raises(StillwebError, match=r"4 GPUs are visible.*CUDA_VISIBLE_DEVICES=0.*accelerate launch"):
        start()
    with pytest.raises(StillwebError, match="no model folder"):
        start(use_cpu=True)
    monkeypatch.setenv("LOCAL_RANK", "0")
    with pytest.raises(StillwebError, match="no model folder"):
        start()
