import json
import socket
import sys
from types import SimpleNamespace

import pytest
from fake_cuda import GB, fake_cards

from helpers import python, write, write_harbour
from stillweb.agents.models.local.profiles import MODELS, PINNED_REVISIONS, SEGMENTERS
from stillweb.cli.main import main
from stillweb.simulator import build
from tiny_models import save_seeded_siglip, save_tiny_qwen3_vl

WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys("torch torchvision transformers llguidance huggingface_hub".split()))
from stillweb.agents.models.local import machine
machine._free_ram = lambda: 10**11
from stillweb.cli.main import main
print(main(["doctor", *sys.argv[1:]]))
"""


def room(monkeypatch, ram=64, disk=500):
    monkeypatch.setattr("stillweb.agents.models.local.machine._free_ram", lambda: ram * GB)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=disk * GB))


@pytest.fixture(autouse=True)
def new_machine(tmp_path, monkeypatch):
    """It has no models, no token and no network."""
    for name in "HF_HUB_CACHE HF_TOKEN HF_TOKEN_PATH HF_HUB_OFFLINE LOCAL_RANK".split():
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: pytest.fail(f"It looked up {host}"))
    room(monkeypatch)


@pytest.fixture
def doctor(capsys):
    def found(*arguments):
        status = main(["doctor", "--json", *map(str, arguments)])
        report = json.loads(capsys.readouterr().out)
        assert status == bool(report["problems"])
        return SimpleNamespace(**report)

    return found


def test_on_the_base_install():
    said = python(WITHOUT_EXTRAS)
    assert f"{MODELS['laptop']}: 0.5 GB to download" in said and "without torch" in said
    assert 'pip install ".[models]"' in said and said.endswith("1 problem found.\n1")
    said = python(WITHOUT_EXTRAS, "--model", "m", "--endpoint", "http://127.0.0.1:9/v1")
    assert "m at http://127.0.0.1:9/v1" in said and said.endswith("No problem found.\n0")


def test_a_remote_models_problems_are_listed(doctor):
    found = doctor("--endpoint", "http://127.0.0.1:9/v1")
    assert found.models == [] and len(found.problems) == 1 and "name" in found.problems[0]


@pytest.mark.parametrize("arguments", ["--profile large", "--ranker best", "nowhere", "fiction:seed=x"])
def test_bad_input(arguments, capsys):
    assert main(["doctor", *arguments.split()]) == 2 and capsys.readouterr().err.startswith("stillweb: ")


@pytest.mark.models
def test_a_new_laptop_is_well_and_nothing_is_fetched(doctor, tmp_path, monkeypatch):
    found = doctor()
    assert (found.device, found.profile, found.problems) == ("cpu", "laptop", [])
    assert [each["downloaded"] for each in found.models] == [False] * 3 and not (tmp_path / "hf").exists()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert ["HF_HUB_OFFLINE" in each for each in doctor().problems] == [True] * 3


@pytest.mark.models
def test_a_model_is_downloaded_once_all_its_weights_are(doctor, tmp_path):
    name = MODELS["gpu"]
    folder = tmp_path / "hf/hub" / f"models--{name.replace('/', '--')}/snapshots" / PINNED_REVISIONS[name]
    save_tiny_qwen3_vl(folder)
    weights = (folder / "model.safetensors").rename(folder / "one.safetensors")
    shards = {"weight_map": {"a": "one.safetensors", "b": "two.safetensors"}}
    write(folder / "model.safetensors.index.json", json.dumps(shards))
    assert doctor("--model", name).models[0]["downloaded"] is False
    write(folder / "two.safetensors", weights.read_bytes())
    assert doctor("--model", name).models[0]["downloaded"] is True


@pytest.mark.models
def test_folders_and_a_snapshots_encoder(doctor, tmp_path):
    save_tiny_qwen3_vl(tmp_path / "qwen")
    save_seeded_siglip(tmp_path / "siglip")
    build(write_harbour(tmp_path / "in"), tmp_path / "world", image_encoder=str(tmp_path / "siglip"))
    weights, command = (
        tmp_path / "qwen/model.safetensors",
        ["--model", tmp_path / "qwen", "--profile", "laptop"],
    )
    found = doctor(tmp_path / "world", *command)
    model, _, encoder = found.models
    assert found.problems == [] and encoder["name"].endswith("/siglip") and encoder["downloaded"]
    assert model["memory"] > model["disk"] == weights.stat().st_size
    for without_encoder in ([tmp_path / "world", "--image-ranker", "basic"], ["fiction:seed=7"]):
        assert [each["role"] for each in doctor(*without_encoder).models] == ["model", "segmenter"]
    for content, cause in (
        (weights.read_bytes()[:-9], "is cut short"),
        (b"version https", "holds no weights"),
    ):
        weights.write_bytes(content)
        assert [cause in each for each in doctor(*command).problems] == [True]
    weights.unlink()
    assert "weights are missing" in doctor(*command).problems[0]
    assert "no model folder" in doctor("--model", tmp_path / "absent").problems[0]


@pytest.mark.models
def test_a_large_card_needs_a_token_for_sam_3(doctor, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "linux")
    fake_cards(monkeypatch, 85)
    found = doctor()
    assert (found.device, found.profile, found.machine["card"]["name"]) == ("cuda", "gpu", "Test card")
    assert ["hf auth login" in each for each in found.problems] == [True]
    assert doctor("--segmenter", SEGMENTERS["laptop"]).problems == []
    write(tmp_path / "hf/token", "made up")
    assert doctor().problems == []


@pytest.mark.models
def test_too_little_memory_or_disk(doctor, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made up")
    room(monkeypatch, ram=16, disk=10)
    ram, disk = doctor("--profile", "gpu").problems
    assert "of RAM, and 16.0 GB is free" in ram and "take 22.5 GB" in disk and "HF_HOME" in disk
    fake_cards(monkeypatch, 25.4)
    assert "28.7 GB of GPU memory, and 25.4 GB is free" in doctor("--profile", "gpu").problems[0]
    found = doctor()
    assert (found.profile, found.problems) == ("laptop", []) and "28.7 GB" in found.notes[0]


@pytest.mark.models
def test_several_cards_are_a_problem_only_for_training(doctor, monkeypatch):
    fake_cards(monkeypatch, 12, count=2)
    assert doctor().problems == [] and doctor("--train").problems == doctor().notes[-1:]
    assert "2 GPUs are visible" in doctor("--train").problems[0]


@pytest.mark.models
def test_a_card_that_torch_cannot_use(doctor, monkeypatch):
    import torch

    def start():
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 12020).")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "init", start)
    assert doctor().problems == []
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    found = doctor()
    assert found.device == "cpu" and "12020" in found.problems[0] and "update the NVIDIA" in found.problems[0]
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr("shutil.which", lambda program: program)
    assert "built without CUDA" in doctor().problems[0]
    fake_cards(monkeypatch, 16, capability=(7, 0))
    assert "no code for a card as old" in doctor().problems[0]


@pytest.mark.models
@pytest.mark.parametrize("package", ["torch", "torchvision"])
def test_a_package_that_cannot_be_imported(doctor, monkeypatch, tmp_path, package):
    write(tmp_path / f"{package}.py", "raise RuntimeError('operator torchvision::nms does not exist')")
    __import__("torch")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, package, raising=False)
    (problem,) = doctor().problems
    assert problem.startswith(package) and "nms does not exist" in problem and "pip install" in problem
