import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from PIL import Image

from helpers import environment, pennant, write_rows
from stillweb.agents import Model, Question
from stillweb.agents.interlv import InterLV, Settings
from stillweb.agents.models.profiles import MODELS, load_backend
from stillweb.agents.tape import Tape
from stillweb.evaluation import RunSettings, replay, run

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def smolvlm():
    return load_backend("laptop", None, None, threads=2)


def test_the_laptop_vlm_sees_and_keeps_to_a_pattern(smolvlm):
    model, red = Model(smolvlm, Tape()), Image.new("RGB", (64, 64), "red")
    assert (
        model.ask(
            "What colour is this? Answer with one word.", [red], choices=["Green", "Red", "Blue (dark)"]
        )
        == "Red"
    )
    assert re.fullmatch(
        "[0-9]{3}é", model.ask("<image> <end_of_utterance> Say hello.", [red], pattern="[0-9]{3}é")
    )


def test_sampling_follows_the_seed_and_not_earlier_calls(smolvlm):
    def story(seed):
        return Model(smolvlm, Tape(), seed, temperature=1.0).ask(
            "Describe this.", [pennant("blue")], max_tokens=12
        )

    first, other, again = story(1), story(2), story(1)
    assert first == again != other


def whole_prompt_calls(backend, web):
    model = Model(backend, Tape())
    question = Question(
        "1", "Which ferry flies this pennant?", "level3", (web.upload(pennant("green", (64, 64))),)
    )
    InterLV(Settings(max_iters=1, memory=False))(question, web, model)
    reply = model.steps[0]
    assert reply.calls or "<done>" in reply.reply
    return reply.calls


def test_under_the_whole_prompt_it_still_gives_a_valid_action(smolvlm, harbour):
    assert all(call.valid for call in whole_prompt_calls(smolvlm, harbour))


def save_tiny_qwen3_vl(folder):
    import torch
    import transformers
    from tokenizers import pre_tokenizers

    vocabulary = {letter: number for number, letter in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    tokenizer = transformers.Qwen2Tokenizer(vocab=vocabulary, merges=[], eos_token="<|im_end|>")
    markers = {name: f"<|{name}|>" for name in ("image_pad", "video_pad", "vision_start", "vision_end")}
    tokenizer.add_special_tokens({"additional_special_tokens": list(markers.values())})
    template = (
        "{% for part in messages[0].content %}"
        "{{ '<|vision_start|><|image_pad|><|vision_end|>' if part.type == 'image' else part.text }}"
        "{% endfor %}"
    )
    pictures = transformers.Qwen2VLImageProcessor(
        patch_size=16, size={"shortest_edge": 1024, "longest_edge": 4096}
    )
    transformers.Qwen3VLProcessor(
        pictures, tokenizer, transformers.Qwen3VLVideoProcessor(), chat_template=template
    ).save_pretrained(folder)
    size = {"hidden_size": 32, "intermediate_size": 32}
    config = transformers.Qwen3VLConfig(
        text_config=size
        | {
            "vocab_size": len(tokenizer) + 7,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "num_key_value_heads": 2,
            "head_dim": 16,
        }
        | {"rope_parameters": {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}},
        vision_config=size
        | {"depth": 1, "num_heads": 2, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
        **{
            f"{name.removesuffix('_pad')}_token_id": tokenizer.convert_tokens_to_ids(text)
            for name, text in markers.items()
        },
    )
    torch.manual_seed(0)
    model = transformers.Qwen3VLForConditionalGeneration(config)
    model.generation_config.eos_token_id = tokenizer.eos_token_id
    model.save_pretrained(folder)


def test_qwen3_vl_at_tiny_size_gives_valid_actions(tmp_path, harbour):
    save_tiny_qwen3_vl(tmp_path / "qwen")
    backend = load_backend("gpu", str(tmp_path / "qwen"), None, threads=1)
    assert backend.identity["name"] == "qwen"
    assert all(call.valid for call in whole_prompt_calls(backend, harbour))
    assert Model(backend, Tape()).ask("?", [Image.new("RGB", (1000, 2))], choices=["a", "b"]) in "ab"


@pytest.fixture
def served(smolvlm, tmp_path):
    """`transformers serve`, with the laptop VLM saved so that it does not tile pictures."""
    pytest.importorskip("fastapi")
    folder = tmp_path / Path(MODELS["laptop"]).name
    smolvlm._model.save_pretrained(folder)
    smolvlm._processor.save_pretrained(folder)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "transformers.cli.transformers",
        "serve",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with subprocess.Popen(command, env=environment(HF_HUB_OFFLINE=1)) as server:
        try:
            for _ in range(240):
                assert server.poll() is None
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health")
                    break
                except httpx.TransportError:
                    time.sleep(0.5)
            yield str(folder), f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_a_run_against_a_real_server_replays(served, harbour_folder, tmp_path):
    tasks = write_rows(tmp_path / "tasks.jsonl", [{"question": "What is the lighthouse of Orvik called?"}])
    settings = RunSettings(model=served[0], endpoint=served[1], image_ranker="basic")
    steps = []
    result = run(
        harbour_folder, tasks, tmp_path / "run", settings, on_step=lambda question, step: steps.append(step)
    )
    assert result.failed == {} and steps[0].calls[0].valid and "Long Anna" in steps[-1].reply
    assert replay(tmp_path / "run") == result
    assert tmp_path.name not in (tmp_path / "run/run.json").read_text()
