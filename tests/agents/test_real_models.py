import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from PIL import Image

from helpers import environment, pennant, quay, write_rows
from stillweb.agents import Model, Question, open_model
from stillweb.agents.interlv import InterLV, Settings
from stillweb.agents.models.local.profiles import MODELS, SEGMENTERS, load_segmenter
from stillweb.agents.models.opening import load_backend
from stillweb.agents.models.tape import Tape
from stillweb.agents.pixel_searcher import Hypothesis, PixelSearcher, prompts
from stillweb.agents.pixel_searcher import Settings as PixelSettings
from stillweb.agents.pixel_searcher.inquiry import Inquiry
from stillweb.corpus import StillwebError
from stillweb.evaluation import RunSettings, replay, run
from stillweb.tasks.generation.coco import read_coco
from tiny_models import save_tiny_qwen3_vl, save_tiny_sam3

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


def test_qwen3_vl_at_tiny_size_gives_valid_actions(tmp_path, harbour):
    save_tiny_qwen3_vl(tmp_path / "qwen")
    backend = load_backend("gpu", str(tmp_path / "qwen"), None, threads=1)
    assert backend.identity["name"] == "qwen"
    assert all(call.valid for call in whole_prompt_calls(backend, harbour))
    assert Model(backend, Tape()).ask("?", [Image.new("RGB", (1000, 2))], choices=["a", "b"]) in "ab"


def test_the_full_method_on_qwen3_vl_and_sam_3_at_tiny_size(tmp_path, harbour):
    save_tiny_qwen3_vl(tmp_path / "qwen", terse=True)
    save_tiny_sam3(tmp_path / "sam")
    model = open_model(model=str(tmp_path / "qwen"), segmenter=str(tmp_path / "sam"))
    question = Question("1", "Where is the Heron?", "segment", (harbour.upload(quay()),), "mask")
    settings = PixelSettings(proposals="sam", sam_grid=2, candidates=2, references=1)
    answer = PixelSearcher(settings).bind(Hypothesis("Heron"), question, harbour, model)
    assert model._boxes == "thousandths" and answer.mask.size == (200, 150)
    assert answer.box in [tuple(each["box"]) for each in model.steps[-1].calls[0].output["candidates"]]
    for stage in (each for each in vars(prompts).values() if isinstance(each, prompts.Stage)):
        opening = stage._replace(template="?", max_tokens=4)
        assert Inquiry(harbour, model, settings).ask(opening, frame=model.frame(quay())).said.startswith('{"')


def test_sam_masks_a_box_as_its_own_processor_has_it_do(data):
    import torch
    from transformers import Sam2Processor

    sam, coco = load_segmenter("laptop", None, threads=2), read_coco(data / "scenes/instances.json")
    photograph = Image.open(data / "scenes/images" / coco.images[0].file_name).convert("RGB")
    thing = next(each for each in coco.annotations if each.image_id == coco.images[0].id and each.is_clear)
    truth = thing.as_object(photograph.size, "")
    processor = Sam2Processor.from_pretrained(SEGMENTERS["laptop"], revision=sam.identity["revision"])
    inputs = processor(images=photograph, input_boxes=[[list(truth.box)]], return_tensors="pt")
    with torch.inference_mode():
        output = sam._model(**inputs)
    masks = processor.post_process_masks(output.pred_masks, inputs["original_sizes"])[0][0]
    ours = sam.mask(photograph, truth.box).array()
    for other, least in ((masks[output.iou_scores.argmax()].numpy(), 0.97), (truth.mask.array(), 0.6)):
        assert (ours & other).sum() / (ours | other).sum() > least


def test_gated_sam_3_says_what_to_do(monkeypatch):
    def refuse(name, revision):
        raise OSError("401: access to this model is restricted")

    monkeypatch.setattr("stillweb.agents.models.local.sam.fetch", refuse)
    with pytest.raises(StillwebError, match=r"(?s)401.*huggingface\.co/facebook/sam3.*sam2\.1-hiera-large"):
        load_segmenter("gpu", None, None)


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
